#include "io/text/lines.hpp"

#include <bitkin/io/variant_matching.hpp>

#include <unordered_map>
#include <unordered_set>

namespace bitkin::io {
namespace {

bool has_no_alleles(Variant const& variant) {
  return is_placeholder(variant.counted_allele) && is_placeholder(variant.other_allele);
}

/// Whether the two count the same allele, or with `flipped` opposite ones. A placeholder may be any allele but the
/// other, since a file has one where it saw no second allele, and a .raw names only the counted one.
bool fits(Variant const& own, Variant const& reference, bool flipped) {
  auto const same = [](std::string_view a, std::string_view b) {
    return !is_placeholder(a) && equal_ignoring_case(a, b);
  };
  auto const may_be = [&](std::string_view a, std::string_view b) {
    return same(a, b) || is_placeholder(a) || is_placeholder(b);
  };
  std::string_view const first = flipped ? own.other_allele : own.counted_allele;
  std::string_view const second = flipped ? own.counted_allele : own.other_allele;
  return may_be(first, reference.counted_allele) && may_be(second, reference.other_allele) &&
         !same(first, reference.other_allele) && !same(second, reference.counted_allele);
}

bool fits_other_strand(Variant own, Variant const& reference) {
  for (std::string_view* const allele : {&own.counted_allele, &own.other_allele}) {
    std::size_t const base = allele->size() == 1 ? std::string_view("ACGTacgt").find(*allele) : std::string_view::npos;
    if (base == std::string_view::npos) return false;
    *allele = std::string_view("TGCA").substr(base % 4, 1);
  }
  return fits(own, reference, false) || fits(own, reference, true);
}

std::string place_of(Variant const& variant) {
  return fmt::format("{}:{}", Numbering().key_of(variant.chromosome), variant.position);
}

bool has_id(Variant const& variant) { return !is_placeholder(variant.id) && variant.id != "NA"; }

}  // namespace

MatchedVariants match_to_reference(VariantTable const& variants, VariantTable const& reference) {
  // The first character of a key tells an ID, the place of a variant without one, and the place of any that no ID
  // claims.
  std::unordered_set<std::string_view> own_ids;
  bool lacks_ids = false;
  for (Index v = 0; v < variants.size(); ++v) lacks_ids = lacks_ids || !has_id(variants[v]);
  for (Index v = 0; v < variants.size() && lacks_ids; ++v) {
    if (has_id(variants[v])) own_ids.insert(variants.id_of(v));
  }
  std::unordered_map<std::string, Indices> by_key(reference.size());
  for (std::int32_t r = 0; r < reference.size(); ++r) {
    by_key[has_id(reference[r]) ? 'i' + std::string(reference.id_of(r)) : 'n' + place_of(reference[r])].push_back(r);
    if (lacks_ids && own_ids.count(reference.id_of(r)) == 0) by_key['a' + place_of(reference[r])].push_back(r);
  }

  MatchedVariants matched;
  std::vector<bool> is_taken(reference.size());
  std::vector<VariantMatch> candidates;
  for (Index v = 0; v < variants.size(); ++v) {
    Variant const own = variants[v];
    auto found = by_key.find(has_id(own) ? 'i' + std::string(own.id) : 'a' + place_of(own));
    if (found == by_key.end()) found = by_key.find('n' + place_of(own));
    if (found == by_key.end()) continue;
    // An ID that very many variants share identifies none of them.
    if (found->second.size() > 64) {
      ++matched.ambiguous;
      continue;
    }
    candidates.clear();
    for (Index const r : found->second) {
      bool const in_order = fits(own, reference[r], false);
      if (in_order || fits(own, reference[r], true)) candidates.push_back({r, !in_order});
    }
    if (candidates.empty()) {
      ++matched.with_other_alleles;
      matched.on_other_strand += fits_other_strand(own, reference[found->second[0]]) ? 1 : 0;
      continue;
    }
    auto const is_elsewhere = [&](VariantMatch const& match) {
      return place_of(reference[match.reference]) != place_of(own);
    };
    if (candidates.size() > 1)
      candidates.erase(std::remove_if(candidates.begin(), candidates.end(), is_elsewhere), candidates.end());
    if (candidates.size() != 1 || is_taken[candidates[0].reference]) {
      ++matched.ambiguous;
      continue;
    }
    is_taken[candidates[0].reference] = true;
    matched.by_id_alone += has_no_alleles(own) || has_no_alleles(reference[candidates[0].reference]) ? 1 : 0;
    matched.variants.push_back(static_cast<std::int32_t>(v));
    matched.matches.push_back(candidates[0]);
  }
  return matched;
}

}  // namespace bitkin::io
