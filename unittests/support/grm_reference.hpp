#pragma once

// Random cohorts, and a slow, direct reference implementation of each method.

#include "unittests/support/refusals.hpp"

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/grm/output.hpp>

#include <vector>

namespace bitkin::test {

class Cohort {
 public:
  /// Frequencies range from very rare to fixed, for either allele. The padding of the rows is random.
  Cohort(Index samples, Index variants, double missing_rate, unsigned seed);

  Index samples() const { return samples_; }
  Index variants() const { return variants_; }
  int call(Index sample, Index variant) const { return calls_[sample * variants_ + variant]; }
  void set(Index sample, Index variant, int call);

  Index missing_calls() const;
  Index bytes() const { return variants_ * row_pitch(samples_); }
  GenotypeSource in_memory() const;
  GenotypeSource streamed() const;

  /// The square matrix, in float64 from the formula. `frequencies` has the same meaning as in GrmOptions.
  std::vector<double> reference(GrmMethod method, std::vector<double> const& frequencies = {}) const;
  /// The square matrix of N.
  std::vector<std::int32_t> counts(GrmMethod method, std::vector<double> const& frequencies = {}) const;
  /// The entry and its counts, from the definition of KING-robust kinship.
  GrmPair kinship(Index i, Index j) const;
  double variance_sum() const;

 private:
  struct alignas(32) Sector {
    std::uint8_t bytes[32];
  };

  std::vector<double> means(std::vector<double> const& frequencies = {}) const;

  Index samples_;
  Index variants_;
  std::vector<std::int8_t> calls_;
  std::vector<Sector> rows_;
};

inline constexpr GrmMethod all_methods[] = {GrmMethod::raw,  GrmMethod::centered, GrmMethod::vanraden,
                                            GrmMethod::gcta, GrmMethod::plink,    GrmMethod::king};

/// `raw` and `king` must be exact. `gcta` and `plink` must be within the documented 1e-6, as must `vanraden` if it has
/// missing calls and enough variants for rounds. All else must be within 1e-9.
testing::AssertionResult agrees(Cohort const& cohort, GrmMethod method, std::vector<double> const& square,
                                std::vector<double> const& frequencies = {});

/// Unlike ==, this treats identical NaNs as equal.
bool same_bytes(std::vector<double> const& a, std::vector<double> const& b);

GrmOutput into_square(std::vector<double>& square, Index samples);

/// Runs grm on the default execution space, into a square that is first filled with wrong values.
std::vector<double> square_of(GenotypeSource const& source, GrmOptions const& options, GrmSummary* summary = nullptr);

GrmOptions options_for(GrmMethod method, GrmKernel kernel);

/// Runs a test once for each kernel, and skips the kernels that this machine cannot run.
class Kernel : public testing::TestWithParam<GrmKernelInfo> {
 protected:
  void SetUp() override;
  static GrmOptions options(GrmMethod method) { return options_for(method, GetParam().kernel); }
  /// Checks the values, N and the summary against the reference.
  static void expect_method(Cohort const& cohort, GrmMethod method, std::vector<double> const& frequencies = {});
  static void expect_every_method(Cohort const& cohort);
};

}  // namespace bitkin::test
