#pragma once

// Random cohorts, and the slow, obvious form of each method.

#include "refusals.hpp"

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/grm/types.hpp>

#include <vector>

namespace bitkin::test {

class Cohort {
 public:
  /// Frequencies run from very rare to fixed, for either allele. The rows' padding is random.
  Cohort(Index samples, Index variants, double missing_rate, unsigned seed);

  Index samples() const { return samples_; }
  Index variants() const { return variants_; }
  int call(Index sample, Index variant) const { return calls_[sample * variants_ + variant]; }
  void set(Index sample, Index variant, int call);

  Index missing_calls() const;
  Index bytes() const { return variants_ * row_pitch(samples_); }
  GenotypeSource in_memory() const;
  GenotypeSource streamed() const;

  /// The square, in float64 from the formula.
  std::vector<double> reference(GrmMethod method) const;
  double variance_sum() const;

 private:
  struct alignas(32) Sector {
    std::uint8_t bytes[32];
  };

  std::vector<double> means() const;

  Index samples_;
  Index variants_;
  std::vector<std::int8_t> calls_;
  std::vector<Sector> rows_;
};

/// `raw` must be exact; the others a thousand times closer than the 1e-6 that bitkin promises.
testing::AssertionResult agrees(Cohort const& cohort, GrmMethod method, std::vector<double> const& square);

GrmOutput into_square(std::vector<double>& square, Index samples);

/// grm on the default execution space, into a square that starts as NaN.
std::vector<double> square_of(GenotypeSource const& source, GrmOptions const& options, GrmSummary* summary = nullptr);

GrmOptions options_for(GrmMethod method, GrmKernel kernel);

}  // namespace bitkin::test
