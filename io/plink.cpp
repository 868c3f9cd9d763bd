#include <bitkin/io/bed_file.hpp>
#include <bitkin/io/plink.hpp>
#include <bitkin/io/text_records.hpp>
#include <bitkin/worklets/grm/types.hpp>

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace bitkin::io {
namespace {

/// Usable variants that follow one another in the file.
struct Run {
  Range kept;
  Index first_in_file;
};

/// One too many samples may not change the size of the .bed, so a header must never pass for a sample.
bool is_fam_header(std::vector<std::string_view> const& fields) {
  bool const numbered = fields[3] == "3" && fields[4] == "4" && fields[5] == "5";
  return numbered || equal_ignoring_case(fields[1], "iid") || equal_ignoring_case(fields[4], "sex") ||
         equal_ignoring_case(fields[4], "gender") || equal_ignoring_case(fields[4], "v5");
}

void read_fam(std::string const& path, PlinkData& data) {
  TextRecords fam(path, 6, "family, individual, father, mother, sex and phenotype");
  std::unordered_map<std::string, Index> line_of;
  Index repeats = 0;
  std::string first_repeat;
  while (fam.next()) {
    if (fam.is_first() && is_fam_header(fam.fields())) continue;
    if (static_cast<Index>(data.samples.size()) == grm_max_samples)
      throw fam.error("the limit is ", grm_max_samples, " samples");
    if (fam.fields()[1] == "0")
      throw fam.error("the individual ID is 0, which means none; is the family column missing?");
    SampleId const& id =
        data.samples.emplace_back(SampleId{std::string(fam.fields()[0]), std::string(fam.fields()[1])});
    auto const [earlier, is_new] = line_of.emplace(id.family + ' ' + id.individual, fam.line_number());
    if (!is_new && repeats++ == 0) {
      first_repeat = concat(quoted_text(earlier->first), " on lines ", earlier->second, " and ", fam.line_number());
    }
  }
  if (data.samples.empty()) throw InputError(path + " lists no samples");
  if (repeats > 0) {
    data.warnings.push_back(concat(path, " has ", repeats, " duplicate sample ID",
                                   repeats == 1 ? ": " : "s, the first ", first_repeat,
                                   "; every line keeps its own row in the matrix"));
  }
}

bool has_negative_position(TextRecords const& bim) {
  std::string_view const text = bim.fields()[bim.fields().size() == 5 ? 2 : 3];
  double position = 0;
  auto const parsed = fast_float::from_chars(text.data(), text.data() + text.size(), position);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size() || !std::isfinite(position)) {
    throw bim.error("the position ", quoted_text(text), " is not a number",
                    bim.is_first() ? "; if this is a header, remove it" : "");
  }
  return position < 0;
}

std::vector<Run> read_bim(std::string const& path, int autosomes, PlinkData& data) {
  TextRecords bim(path, 5, "chromosome, ID, centimorgans (optional), position and two alleles");
  std::vector<Run> runs;
  Index& kept = data.genotypes.num_variants;
  for (Index& variant = data.variants_in_file; bim.next(); ++variant) {
    if (bim.fields().size() > 6) throw bim.error("found ", bim.fields().size(), " fields; a .bim has six, or five");
    std::string_view const code = bim.fields()[0];
    Chromosome const chromosome = classify_chromosome(code, autosomes);
    if (chromosome == Chromosome::malformed) throw bim.error(quoted_text(code), " is not a chromosome code");
    if (chromosome == Chromosome::beyond_set) {
      throw bim.error("chromosome ", quoted_text(code), " lies beyond a set of ", autosomes,
                      " autosomes; give the species' number of autosomes with --chr-set, or give a contig a name that "
                      "is not a number");
    }
    if (has_negative_position(bim)) {
      ++data.with_negative_position;
    } else if (chromosome == Chromosome::x_y_or_mt) {
      ++data.on_x_y_or_mt;
    } else {
      if (kept == grm_max_variants) throw bim.error("the limit is ", grm_max_variants, " variants");
      if (runs.empty() || runs.back().first_in_file + runs.back().kept.size() != variant)
        runs.push_back({{kept, kept}, variant});
      runs.back().kept.end = ++kept;
    }
  }
  if (data.variants_in_file == 0) throw InputError(path + " lists no variants");
  if (kept == 0) {
    throw InputError(concat(path, " has no usable variant: ", data.on_x_y_or_mt, " are on X, Y or MT and ",
                            data.with_negative_position, " have a negative position; if the species has more than ",
                            autosomes, " autosomes, say so with --chr-set"));
  }
  return runs;
}

}  // namespace

PlinkData read_plink(std::string const& prefix, int autosomes) {
  if (autosomes < 1 || autosomes > most_autosomes) {
    throw InputError(concat("read_plink: ", autosomes, " autosomes; expected 1 to ", most_autosomes));
  }
  PlinkData data;
  read_fam(prefix + ".fam", data);
  auto const runs = std::make_shared<std::vector<Run> const>(read_bim(prefix + ".bim", autosomes, data));
  data.genotypes.num_samples = static_cast<Index>(data.samples.size());
  auto const bed = std::make_shared<BedFile const>(prefix, data.genotypes.num_samples, data.variants_in_file);
  if (bed->has_stray_bits()) {
    data.warnings.push_back(concat(prefix, ".bed has bits set after the last sample, which are ignored; check that ",
                                   prefix, ".fam has not lost a line"));
  }
  if (bed->last_sample_looks_like_padding()) {
    data.warnings.push_back(
        concat("the last sample has two copies of A1 at every variant, as the padding of a .bed would; "
               "check that ",
               prefix, ".fam has no header or other extra line"));
  }

  data.genotypes.read = [runs, bed, pitch = data.genotypes.pitch()](Range wanted, std::uint8_t* rows) {
    auto run =
        std::partition_point(runs->begin(), runs->end(), [&](Run const& r) { return r.kept.end <= wanted.begin; });
    for (; run != runs->end() && run->kept.begin < wanted.end; ++run) {
      Range const part{larger(run->kept.begin, wanted.begin), smaller(run->kept.end, wanted.end)};
      Index const shift = run->first_in_file - run->kept.begin;
      bed->read({part.begin + shift, part.end + shift}, rows + (part.begin - wanted.begin) * pitch);
    }
  };
  return data;
}

}  // namespace bitkin::io
