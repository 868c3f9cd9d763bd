#include "io/genotypes/filters/variant_rules.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace bitkin::io {
namespace {

/// From the closed form of each outcome's probability.
double reference_p_value(CallCounts const& counts, bool midp) {
  auto const log_factorial = [](long double n) { return std::lgamma(n + 1); };
  long double const calls = counts.calls;
  long double const alleles = counts.alleles;
  auto const probability = [&](long double hets) {
    return std::exp(hets * std::log(2.0L) + log_factorial(calls) + log_factorial(alleles) +
                    log_factorial(2 * calls - alleles) - log_factorial(hets) - log_factorial((alleles - hets) / 2) -
                    log_factorial(calls - (alleles + hets) / 2) - log_factorial(2 * calls));
  };
  long double const observed = probability(counts.heterozygous);
  long double sum = 0;
  for (int hets = counts.alleles % 2; hets <= std::min(counts.alleles, 2 * counts.calls - counts.alleles); hets += 2) {
    long double const own = probability(hets);
    if (own <= observed * (1 + 1e-11L)) sum += midp && own >= observed * (1 - 1e-11L) ? own / 2 : own;
  }
  return static_cast<double>(sum);
}

TEST(HardyWeinberg, MatchesTheClosedForm) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    unsigned const limit = trial % 50 == 0 ? 3000 : trial % 2 == 0 ? 60 : 5;
    auto const draw = [&] { return static_cast<int>(random() % limit); };
    int const hets = draw();
    int const homozygous = draw();
    CallCounts const counts{hets + 2 * homozygous, hets + homozygous + draw(), hets};
    for (bool const midp : {false, true}) {
      double const expected = reference_p_value(counts, midp);
      ASSERT_NEAR(hardy_weinberg_p_value(counts, midp), expected, 1e-9 * expected + 1e-285)
          << counts.alleles << " alleles in " << counts.calls << " calls, " << hets << " heterozygous";
    }
  }
}

TEST(Thinning, ChoosesEachVariantEquallyOften) {
  std::vector<int> times(10);
  for (std::uint64_t seed = 0; seed < 4000; ++seed) {
    std::vector<bool> const chosen = choose_at_random(3, 10, seed);
    ASSERT_EQ(std::count(chosen.begin(), chosen.end(), true), 3);
    for (int i = 0; i < 10; ++i) times[i] += chosen[i] ? 1 : 0;
  }
  // The standard deviation is 29.
  for (int const count : times) EXPECT_NEAR(count, 1200, 130);
}

}  // namespace
}  // namespace bitkin::io
