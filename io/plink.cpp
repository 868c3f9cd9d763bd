#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/bed_file.hpp>
#include <bitkin/io/plink.hpp>
#include <bitkin/io/plink_tables.hpp>
#include <bitkin/io/text_lines.hpp>

#include <filesystem>
#include <unordered_set>

namespace bitkin::io {
namespace {

void require_same_samples(std::string const& path, std::string const& first_path, std::vector<Sample> const& expected) {
  std::vector<std::string> repeated_warnings;
  std::vector<Sample> const samples = read_fam(path, repeated_warnings);
  auto const [own, other] = std::mismatch(samples.begin(), samples.end(), expected.begin(), expected.end(),
                                          [](Sample const& a, Sample const& b) { return a.id.name() == b.id.name(); });
  if (own == samples.end() && other == expected.end()) return;
  throw InputError(concat("sample ", own - samples.begin() + 1, " is ",
                          own == samples.end() ? "absent" : quoted_text(own->id.name()), " in ", path, " but ",
                          other == expected.end() ? "absent" : quoted_text(other->id.name()), " in ", first_path,
                          "; all file sets need the same samples in the same order"));
}

/// Overlapping sets would count a variant twice. `ends` are those of each set's variants.
void warn_of_overlap(Dataset& data, std::vector<std::string> const& prefixes, std::vector<Index> const& ends) {
  auto const set_of = [&](Index variant) { return std::upper_bound(ends.begin(), ends.end(), variant) - ends.begin(); };
  VariantFinder const finder(data.variants);
  Index repeats = 0;
  std::string first;
  for (Index v = 0; v < data.variants.size(); ++v) {
    std::string_view const id = data.variants[v].id;
    Index const earliest = *finder.find(id).begin();
    if (id == "." || set_of(earliest) == set_of(v) ||
        data.variants.chromosome_of(earliest) != data.variants.chromosome_of(v))
      continue;
    if (repeats++ == 0)
      first = concat(quoted_text(id), " in ", prefixes[set_of(earliest)], " and ", prefixes[set_of(v)]);
  }
  if (repeats > 0) {
    data.warnings.push_back(concat(repeats,
                                   " variants have the ID and chromosome of one in an earlier file set, the first ",
                                   first, "; each counts as often as it occurs"));
  }
}

GenotypeSource open_bed(std::string const& prefix, Index samples, Index variants, Scratch const& scratch,
                        std::vector<std::string>& warnings) {
  auto const bed = std::make_shared<BedFile const>(prefix, samples, variants, scratch);
  if (bed->has_stray_bits()) {
    warnings.push_back(concat(prefix, ".bed has bits set after the last sample, which are ignored; check that ", prefix,
                              ".fam has not lost a line"));
  }
  if (bed->last_sample_looks_like_padding()) {
    warnings.push_back(
        concat("the last sample has two copies of A1 at every variant, as the padding of a .bed would; check that ",
               prefix, ".fam has no header or other extra line"));
  }
  return {samples, variants, nullptr, false, [bed](Range wanted, std::uint8_t* rows) { bed->read(wanted, rows); }};
}

}  // namespace

Dataset open_plink(std::vector<std::string> const& prefixes, int autosomes, Scratch const& scratch) {
  if (prefixes.empty()) throw InputError("open_plink: there is no prefix");
  std::string const& first = prefixes.front();
  Dataset data{first + (prefixes.size() == 1 ? ".bim" : ".bim, with the other file sets,"), VariantTable(autosomes)};
  data.samples = read_fam(first + ".fam", data.warnings);
  std::vector<GenotypeSource> parts;
  std::vector<Index> ends;
  bool share_a_chromosome = false;
  Scratch const each{scratch.beside, scratch.memory / static_cast<Index>(prefixes.size())};
  for (std::string const& prefix : prefixes) {
    if (&prefix != &first) require_same_samples(prefix + ".fam", first + ".fam", data.samples);
    auto const earlier_chromosomes = static_cast<int>(data.variants.chromosomes().size());
    Index const variants = read_bim(prefix + ".bim", data.variants);
    ends.push_back(data.variants.size());
    for (Index v = ends.back() - variants; v < ends.back(); ++v) {
      share_a_chromosome = share_a_chromosome || data.variants.chromosome_of(v) < earlier_chromosomes;
    }
    parts.push_back(open_bed(prefix, static_cast<Index>(data.samples.size()), variants, each, data.warnings));
  }
  if (share_a_chromosome) warn_of_overlap(data, prefixes, ends);
  data.genotypes = joined(std::move(parts));
  return data;
}

std::vector<std::string> read_prefix_list(std::string const& path) {
  TextLines lines(path);
  std::vector<std::string> prefixes;
  std::unordered_set<std::string> seen;
  while (std::optional<std::string_view> const line = lines.next_line()) {
    std::string prefix(unquoted(*line));
    if (prefix.rfind('#', 0) == 0) continue;
    std::error_code ignored;
    // As from `ls *.bed`.
    if (!std::filesystem::exists(prefix + ".fam", ignored) && std::filesystem::path(prefix).extension() == ".bed") {
      prefix.resize(prefix.rfind('.'));
    }
    if (!std::filesystem::exists(prefix + ".fam", ignored)) {
      throw lines.error("there is no ", quoted_text(prefix + ".fam"),
                        "; a line is one prefix, relative to the current folder");
    }
    if (!seen.insert(std::filesystem::weakly_canonical(prefix + ".bed", ignored).string()).second) {
      throw lines.error(quoted_text(prefix), " is listed twice");
    }
    prefixes.push_back(prefix);
  }
  if (prefixes.empty()) throw InputError(path + " lists no file sets");
  return prefixes;
}

PlinkData read_plink(std::string const& prefix, int autosomes) {
  return apply_filters(open_plink({prefix}, autosomes), {}, GrmMethod::raw);
}

}  // namespace bitkin::io
