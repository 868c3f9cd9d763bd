#include "io/genotypes/chromosomes/classify.hpp"
#include "io/genotypes/plink/bed_file.hpp"
#include "io/genotypes/plink/tables.hpp"
#include "io/text/lines.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/plink.hpp>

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
  throw InputError("sample {} is {} in {} but {} in {}; all file sets need the same samples in the same order",
                   own - samples.begin() + 1, own == samples.end() ? "absent" : quoted_text(own->id.name()), path,
                   other == expected.end() ? "absent" : quoted_text(other->id.name()), first_path);
}

/// Overlapping sets would count a variant twice. `ends` holds the end index of each set's variants.
void require_no_overlap(Dataset const& data, std::vector<std::string> const& prefixes, std::vector<Index> const& ends) {
  VariantTable const& variants = data.variants;
  auto const set_of = [&](Index variant) { return std::upper_bound(ends.begin(), ends.end(), variant) - ends.begin(); };
  std::vector<std::string> keys;
  for (std::string const& code : variants.chromosomes()) keys.push_back(data.chromosomes.numbering.key_of(code));
  // Only chromosomes that occur in several sets can overlap, and usually there are none.
  std::unordered_map<std::string_view, Index> first_set;
  std::unordered_set<std::string_view> shared;
  for (Index v = 0, set = 0; v < variants.size(); ++v) {
    bool const begins_set = v == ends[set];
    set += begins_set ? 1 : 0;
    if (v > 0 && !begins_set && variants.chromosome_of(v) == variants.chromosome_of(v - 1)) continue;
    std::string_view const key = keys[variants.chromosome_of(v)];
    if (first_set.emplace(key, set).first->second != set) shared.insert(key);
  }
  if (shared.empty()) return;

  for (bool const by_id : {true, false}) {
    auto const identity = [&](Index v) {
      Variant const variant = variants[v];
      std::string alleles[] = {lower_case(variant.counted_allele), lower_case(variant.other_allele)};
      std::sort(std::begin(alleles), std::end(alleles));
      return keys[variants.chromosome_of(v)] + ' ' + alleles[0] + ' ' + alleles[1] + ' ' +
             (by_id ? std::string(variant.id) : std::to_string(variant.position));
    };
    std::vector<std::pair<std::size_t, Index>> hashes;
    for (Index v = 0; v < variants.size(); ++v) {
      bool const is_identified =
          by_id ? !is_placeholder(variants.id_of(v)) && variants.id_of(v) != "NA" : variants.position_of(v) > 0;
      if (is_identified && variants.position_of(v) >= 0 && shared.count(keys[variants.chromosome_of(v)]) != 0)
        hashes.emplace_back(std::hash<std::string>()(identity(v)), v);
    }
    std::sort(hashes.begin(), hashes.end());
    std::optional<std::pair<Index, Index>> first;
    for (std::size_t i = 1; i < hashes.size(); ++i) {
      std::pair const both(hashes[i - 1].second, hashes[i].second);
      if (hashes[i - 1].first == hashes[i].first && set_of(both.first) != set_of(both.second) &&
          (!first || both < *first) && identity(both.first) == identity(both.second))
        first = both;
    }
    if (!first) continue;
    Variant const variant = variants[first->first];
    throw InputError(
        "variant {} at {}:{} is in both {}.bim and {}.bim, and would count twice; list only file sets that do not "
        "overlap",
        quoted_text(variant.id), variant.chromosome, variant.position, prefixes[set_of(first->first)],
        prefixes[set_of(first->second)]);
  }
}

}  // namespace

Dataset open_plink(std::vector<std::string> const& prefixes, int autosomes, Scratch const& scratch, int threads) {
  if (prefixes.empty()) throw InputError("open_plink: there is no prefix");
  std::string const& first = prefixes.front();
  Dataset data{first + (prefixes.size() == 1 ? ".bim" : ".bim, with the other file sets,"), VariantTable(autosomes)};
  data.samples = read_fam(first + ".fam", data.warnings);
  auto const samples = static_cast<Index>(data.samples.size());
  std::vector<GenotypeSource> parts;
  std::vector<Index> ends;
  std::string padding_warning;
  Scratch const each{scratch.beside, scratch.memory / static_cast<Index>(prefixes.size())};
  for (std::string const& prefix : prefixes) {
    if (&prefix != &first) require_same_samples(prefix + ".fam", first + ".fam", data.samples);
    Index const variants = read_bim(prefix + ".bim", data.variants);
    ends.push_back(data.variants.size());
    // The usual limit is 1,024 open files per process.
    auto const bed = std::make_shared<BedFile const>(prefix, samples, variants, each, parts.size() < 128);
    if (std::string warning = bed->check_padding(prefix + ".fam"); padding_warning.empty())
      padding_warning = std::move(warning);
    parts.push_back(
        {samples, variants, nullptr, false, [bed](Range some, std::uint8_t* rows) { bed->read(some, rows); }});
  }
  if (!padding_warning.empty()) data.warnings.push_back(padding_warning);
  data.genotypes = joined(std::move(parts));
  classify_chromosomes(data, {}, threads);
  if (prefixes.size() > 1) require_no_overlap(data, prefixes, ends);
  return data;
}

std::vector<std::string> read_prefix_list(std::string const& path) {
  TextLines lines(path);
  std::vector<std::string> prefixes;
  std::unordered_set<std::string> seen;
  while (std::optional<std::string_view> const line = lines.next_line()) {
    std::string prefix(unquoted(*line));
    if (starts_with(prefix, "#")) continue;
    std::error_code ignored;
    // Accept the output of `ls *.bed`.
    if (!std::filesystem::exists(prefix + ".fam", ignored) && std::filesystem::path(prefix).extension() == ".bed") {
      prefix.resize(prefix.rfind('.'));
    }
    if (!std::filesystem::exists(prefix + ".fam", ignored)) {
      throw lines.error("there is no {}; a line is one prefix, relative to the current folder",
                        quoted_text(prefix + ".fam"));
    }
    if (!seen.insert(std::filesystem::weakly_canonical(prefix + ".bed", ignored).string()).second) {
      throw lines.error("{} is listed twice", quoted_text(prefix));
    }
    prefixes.push_back(prefix);
  }
  if (prefixes.empty()) throw InputError(path + " lists no file sets");
  return prefixes;
}

PlinkData read_plink(std::string const& prefix, int autosomes) {
  return apply_filters(open_plink({prefix}, autosomes), {}, FrequencyRules{false, false});
}

}  // namespace bitkin::io
