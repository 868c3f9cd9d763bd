#include "io/text/lines.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/checks.hpp>

#include <cmath>

namespace bitkin::io {

namespace {

/// Without alleles, only the frequencies can show that the two sides count different ones.
void check_counted_alleles(FilteredData const& data, MatchedVariants const& matched,
                           std::vector<double> const& frequencies, std::string const& path, int threads) {
  std::vector<VariantCounts> const counts = count_by_variant(with_variants(data.genotypes, matched.variants),
                                                             std::vector<bool>(data.samples.size(), true), threads);
  Index telling = 0;
  Index opposite = 0;
  for (std::size_t v = 0; v < counts.size(); ++v) {
    double const p = frequencies[matched.matches[v].reference];
    if (counts[v].all.calls == 0 || std::abs(p - 0.5) < 0.4) continue;
    ++telling;
    opposite += std::abs((matched.matches[v].is_flipped ? 1 - p : p) - counts[v].all.frequency()) > 0.8 ? 1 : 0;
  }
  if (opposite < 10 || 4 * opposite < telling) return;
  throw InputError(
      "at {} of the {} rare variants of {}, the genotypes seem to count the other allele; give them in a format that "
      "names the alleles",
      opposite, telling, path);
}

}  // namespace

MatchedVariants match_and_report(Messages& messages, FilteredData const& data, VariantTable const& reference,
                                 std::vector<double> const& frequencies, std::string const& path,
                                 MatchesNeeded const& needed, int threads) {
  MatchedVariants matched = match_to_reference(data.variants, reference);
  auto const count = static_cast<Index>(matched.variants.size());
  std::string summary =
      fmt::format("{} of the {} variants of {} are among the genotypes", count, reference.size(), path);
  if (matched.with_other_alleles > 0)
    summary += fmt::format("; {} more have other alleles there", matched.with_other_alleles);
  if (matched.ambiguous > 0) summary += fmt::format("; {} were left out for a repeated ID", matched.ambiguous);
  // The A/T and C/G variants on that strand would pass for swapped ones.
  if (100 * matched.on_other_strand > count) {
    throw InputError(
        "{} variants are on the other strand than in {}, so its A/T and C/G variants cannot be matched; flip them "
        "first, as with plink's --flip",
        matched.on_other_strand, path);
  }
  if (count < needed.fewest) {
    throw InputError(
        "only {}. It takes at least {}; variants are matched by ID, such as {} there and {} here, and by their "
        "alleles{}",
        summary, needed.fewest, quoted_text(reference.id_of(0)), quoted_text(data.variants.id_of(0)), needed.advice);
  }
  bool const are_few = static_cast<double>(count) < needed.usual_share * static_cast<double>(reference.size());
  are_few ? messages.warn("only " + summary + '.') : messages.note(summary + '.');
  if (matched.by_id_alone == 0) return matched;
  messages.note("{} variants have no alleles, and are assumed to count the same allele on both sides.",
                matched.by_id_alone);
  check_counted_alleles(data, matched, frequencies, path, threads);
  return matched;
}

}  // namespace bitkin::io
