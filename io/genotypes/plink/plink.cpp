#include "io/genotypes/concatenation.hpp"
#include "io/genotypes/plink/bed_file.hpp"
#include "io/genotypes/plink/pgen_file.hpp"
#include "io/genotypes/plink/tables.hpp"
#include "io/genotypes/reading.hpp"

namespace bitkin::io {
namespace {

FileContents read_file_set(FileSet const& set, std::size_t number, Reading const& reading, VariantTable& variants) {
  FileContents contents{set.variants};
  contents.samples_name = set.samples;
  contents.samples = (set.is_pgen ? read_psam : read_fam)(set.samples, contents.warnings);
  auto const samples = static_cast<Index>(contents.samples.size());
  Indices multiallelic;
  Index const records = read_bim(set.variants, variants, set.is_pgen ? &multiallelic : nullptr);

  BinaryFile file(set.genotypes, stays_open(number));
  // A .pgen may hold the bytes of a .bed.
  if (set.is_pgen && storage_mode(file) != 0 && storage_mode(file) != 1) {
    PgenSources const pgen =
        open_pgen(set, std::move(file), samples, records, multiallelic, reading.input.hard_call_threshold);
    contents.genotypes = pgen.genotypes;
    contents.phases = pgen.phases;
  } else {
    auto const bed = std::make_shared<BedFile const>(set, std::move(file), samples, records, reading.scratch);
    if (std::string warning = bed->check_padding(set.samples); !warning.empty())
      contents.warnings.push_back(std::move(warning));
    contents.genotypes = {samples, records, nullptr, false,
                          [bed](Range some, std::uint8_t* rows) { bed->read(some, rows); }};
  }
  contents.leave_out(multiallelic);
  return contents;
}

}  // namespace

Dataset read_file_sets(Reading const& reading) {
  std::vector<FileSet> const sets = file_sets_of(reading.input);
  Concatenation all(reading.input.autosomes, false);
  bool has_warned = false;
  for (std::size_t number = 0; number < sets.size(); ++number) {
    FileContents contents = read_file_set(sets[number], number, reading.shared_by(sets.size()), all.variants());
    // The sets have the same samples, so later warnings would repeat the first.
    if (has_warned) contents.warnings.clear();
    has_warned = has_warned || !contents.warnings.empty();
    all.append(std::move(contents));
  }
  return std::move(all).finish(reading.threads);
}

Dataset open_plink(std::vector<std::string> const& prefixes, int autosomes, Scratch const& scratch, int threads) {
  return open_genotypes({InputFormat::bed, prefixes, "", autosomes}, threads, scratch);
}

PlinkData read_plink(std::string const& prefix, int autosomes) {
  return apply_filters(open_plink({prefix}, autosomes), {}, FrequencyRules{false, false});
}

}  // namespace bitkin::io
