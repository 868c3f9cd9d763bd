#include "worklets/grm/dosages/engines.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_subsets.hpp>

#include <algorithm>
#include <cmath>

namespace bitkin::grm_detail {

void DosageReader::read(Range variants, float* rows, DosageWeights* weights) {
  task_.source.read_dosages(variants, rows);
  Totals own;
  for (Index v = 0; v < variants.size(); ++v)
    weights[v] = weigh(variants.begin + v, rows + v * task_.source.num_samples, own);
  std::lock_guard const lock(mutex_);
  totals_.add(own, [](Fixed& total, Fixed more) { total += more; });
}

DosageWeights DosageReader::weigh(Index variant, float const* row, Totals& totals) const {
  Index const samples = task_.source.num_samples;
  DosageSum const sum = sum_dosages(row, samples);
  if (!(sum.alleles >= 0 && sum.other_alleles() >= 0))
    throw InputError("grm: variant {} has dosages outside 0 to 2", variant);
  Index const missing = samples - sum.calls;
  if (missing > 0)
    totals.missing_calls += missing - std::count_if(row + panel_end_, row + samples, DosageWeights::is_missing);
  if (!task_.centered()) return {0, 1};

  double const* const given = task_.frequencies({variant, variant + 1});
  double const p = given != nullptr && *given >= 0 ? *given : sum.calls == 0 ? 0 : sum.frequency();
  double const variance = 2 * p * (1 - p);
  totals.variances += std::llround(std::ldexp(variance, task_.fraction_bits()));
  totals.polymorphic += variance > 0 ? 1 : 0;
  totals.rounding += variance > 0 && task_.options.method == GrmMethod::vanraden ? 1 : 0;
  if (!task_.weighted()) return {2 * p, 1};

  bool const is_used = sum.calls > 0 && (variance > 0 || task_.options.method != GrmMethod::gcta);
  if (is_used) ++(missing > 0 ? totals.incomplete : totals.complete);
  if (variance == 0 && (p == 0 ? sum.alleles : sum.other_alleles()) > 0) ++totals.with_unseen_allele;
  return {2 * p, variance > 0 ? 1 / std::sqrt(variance) : 0, is_used && missing > 0};
}

}  // namespace bitkin::grm_detail
