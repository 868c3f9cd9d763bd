#include <bitkin/core/grm_options.hpp>
#include <bitkin/io/dataset.hpp>
#include <bitkin/io/text_lines.hpp>

namespace bitkin::io {

VariantTable::VariantTable(int autosomes) : autosomes_(autosomes) {
  if (autosomes < 1 || autosomes > most_autosomes) {
    throw InputError(concat("a species with ", autosomes, " autosomes; expected 1 to ", most_autosomes));
  }
}

std::string VariantTable::add(Variant const& variant) {
  if (size() == grm_max_variants) return concat("the limit is ", grm_max_variants, " variants");
  int chromosome = entries_.empty() ? -1 : entries_.back().chromosome;
  if (chromosome < 0 || chromosomes_[chromosome] != variant.chromosome) {
    Chromosome const kind = classify_chromosome(variant.chromosome, autosomes_);
    if (kind == Chromosome::malformed) return quoted_text(variant.chromosome) + " is not a chromosome code";
    if (kind == Chromosome::beyond_set) {
      return concat("chromosome ", quoted_text(variant.chromosome), " lies beyond a set of ", autosomes_,
                    " autosomes; give the species' number of autosomes with --chr-set, or give a contig a name that "
                    "is not a number");
    }
    auto const [entry, is_new] = chromosome_numbers_.emplace(variant.chromosome, static_cast<int>(chromosomes_.size()));
    if (is_new) chromosomes_.emplace_back(variant.chromosome);
    chromosome = entry->second;
  }
  text_.append(variant.id).append(1, '\t').append(variant.counted_allele).append(1, '\t').append(variant.other_allele);
  entries_.push_back({static_cast<Index>(text_.size()), chromosome, variant.has_negative_position});
  return "";
}

Variant VariantTable::operator[](Index variant) const {
  Entry const& entry = entries_[variant];
  Index const begin = variant == 0 ? 0 : entries_[variant - 1].text_end;
  std::string_view text = std::string_view(text_).substr(begin, entry.text_end - begin);
  auto const is_tab = [](char c) { return c == '\t'; };
  std::string_view const id = take_until(text, is_tab);
  std::string_view const counted = take_until(text, is_tab);
  return {chromosomes_[entry.chromosome], id, counted, text, entry.has_negative_position};
}

VariantFinder::VariantFinder(VariantTable const& variants) : variants_(variants) {
  std::vector<std::pair<std::size_t, std::int32_t>> sorted(variants.size());
  for (std::int32_t v = 0; v < variants.size(); ++v) sorted[v] = {std::hash<std::string_view>()(variants[v].id), v};
  std::sort(sorted.begin(), sorted.end(), [&](auto const& a, auto const& b) {
    if (a.first != b.first) return a.first < b.first;
    return std::pair(variants[a.second].id, a.second) < std::pair(variants[b.second].id, b.second);
  });
  for (auto const& [hash, variant] : sorted) {
    hashes_.push_back(hash);
    order_.push_back(variant);
  }
}

VariantFinder::Found VariantFinder::find(std::string_view id) const {
  auto const [low, high] = std::equal_range(hashes_.begin(), hashes_.end(), std::hash<std::string_view>()(id));
  std::int32_t const* const end = order_.data() + (high - hashes_.begin());
  auto const* const first =
      std::partition_point(end - (high - low), end, [&](Index v) { return variants_[v].id < id; });
  return {first, std::partition_point(first, end, [&](Index v) { return variants_[v].id == id; })};
}

}  // namespace bitkin::io
