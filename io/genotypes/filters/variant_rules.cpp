#include "io/genotypes/filters/variant_rules.hpp"

#include <random>

namespace bitkin::io {

double hardy_weinberg_p_value(CallCounts const& counts, bool midp) {
  Index const calls = counts.calls;
  Index const rare = min(counts.alleles, 2 * calls - counts.alleles);
  Index const common = 2 * calls - rare;
  // Given the allele counts, the number of heterozygotes changes in steps of two. These are the ratios of
  // probabilities.
  auto const ratio = [&](Index hets, Index step) {
    auto const lower = static_cast<double>(min(hets, hets + step));
    double const up =
        (static_cast<double>(rare) - lower) * (static_cast<double>(common) - lower) / ((lower + 1) * (lower + 2));
    return step > 0 ? up : 1 / up;
  };

  // Probabilities are relative to that of the expected number, so that none overflows.
  Index centre = calls == 0 ? 0 : rare * common / (2 * calls);
  centre += (rare - centre) % 2;
  double observed = 1;
  Index const towards = counts.heterozygous > centre ? 2 : -2;
  for (Index hets = centre; hets != counts.heterozygous; hets += towards) {
    observed *= ratio(hets, towards);
    if (observed < 1e-290) return 0;
  }

  double total = 0;
  double tail = 0;
  auto const add = [&](double probability) {
    constexpr double tie = 1e-11;
    total += probability;
    if (probability <= observed * (1 + tie))
      tail += midp && probability >= observed * (1 - tie) ? probability / 2 : probability;
  };
  add(1);
  for (Index const step : {2, -2}) {
    double probability = 1;
    for (Index hets = centre; hets + step >= 0 && hets + step <= rare && probability > 1e-17 * observed; hets += step)
      add(probability *= ratio(hets, step));
  }
  return tail / total;
}

bool passes(HardyWeinbergFilter const& filter, CallCounts const& counts) {
  Index const hets = counts.heterozygous;
  Index const homozygous = (counts.alleles - hets) / 2;
  if (filter.keep_fewhet && hets * hets <= 4 * homozygous * (counts.calls - hets - homozygous)) return true;
  // A p-value that equals the threshold passes regardless of rounding.
  return counts.calls == 0 || hardy_weinberg_p_value(counts, filter.midp) >= filter.min_p_value * (1 - 1e-11);
}

bool passes(SnpsOnly filter, Variant const& variant) {
  auto const is_allowed = [&](std::string_view allele) {
    if (allele.size() != 1) return false;
    return filter != SnpsOnly::just_acgt || is_placeholder(allele) || allele.find_first_of("ACGTacgt") == 0;
  };
  return filter == SnpsOnly::off || (is_allowed(variant.counted_allele) && is_allowed(variant.other_allele));
}

std::vector<bool> choose_at_random(Index wanted, Index count, std::uint64_t seed) {
  // The standard fixes this generator's output, but not that of its distributions. The remainder's bias is below 2^-35.
  std::mt19937_64 random(seed);
  std::vector<bool> chosen(count);
  for (Index i = 0; i < count; ++i) {
    chosen[i] = static_cast<Index>(random() % static_cast<std::uint64_t>(count - i)) < wanted;
    wanted -= chosen[i] ? 1 : 0;
  }
  return chosen;
}

}  // namespace bitkin::io
