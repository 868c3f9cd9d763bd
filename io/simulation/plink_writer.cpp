#include "io/simulation/plink_writer.hpp"

#include "io/simulation/table_writer.hpp"

#include <bitkin/core/genotype_codes.hpp>

#include <cstring>

namespace bitkin::io {
namespace {

constexpr std::string_view bed_magic = "\x6C\x1B\x01";

}  // namespace

PlinkWriter::PlinkWriter(OutputFiles& files, std::string const& prefix, Index num_samples, Index num_variants)
    : num_samples_(num_samples),
      bed_(files.add(prefix + ".bed")),
      bim_(files.add(prefix + ".bim")),
      fam_(files.add(prefix + ".fam")),
      phen_(files.add(prefix + ".phen")) {
  bed_.reserve(Index{bed_magic.size()} + num_variants * bed_bytes(num_samples));
  bed_.append(bed_magic);
}

void PlinkWriter::write_markers(MarkerMap const& markers) const {
  TableWriter bim(bim_);
  markers.for_each([&](Variant const& marker, double centimorgans) {
    bim.add({marker.chromosome, marker.id, table_number(centimorgans), std::to_string(marker.position),
             marker.counted_allele, marker.other_allele});
  });
  bim.flush();
}

void PlinkWriter::append_samples(std::vector<PedigreeRow> const& rows) const {
  TableWriter fam(fam_);
  TableWriter phen(phen_);
  for (PedigreeRow const& row : rows) {
    std::string const phenotype = table_number(row.phenotype);
    fam.add({row.family, row.individual, row.father, row.mother, std::to_string(row.sex), phenotype});
    phen.add({row.family, row.individual, phenotype, table_number(row.genetic_value)});
  }
  fam.flush();
  phen.flush();
}

void PlinkWriter::write_genotypes(Range variants, std::uint8_t* rows) const {
  Index const bytes = bed_bytes(num_samples_);
  auto const samples_of_last_byte = static_cast<std::uint8_t>(0xFF >> 2 * (4 * bytes - num_samples_));
  for (Index row = 0; row < variants.size(); ++row) {
    std::memmove(rows + row * bytes, rows + row * row_pitch(num_samples_), bytes);
    rows[(row + 1) * bytes - 1] &= samples_of_last_byte;
  }
  bed_.write_at(Index{bed_magic.size()} + variants.begin * bytes, rows, variants.size() * bytes);
}

}  // namespace bitkin::io
