// gcta and plink: their accuracy on hard data, given frequencies, and the range of their sums.

#include "unittests/support/grm_reference.hpp"
#include "worklets/grm/engine.hpp"

#include <random>

namespace bitkin::test {
namespace {

using namespace grm_detail;

TEST_P(Kernel, WeightsFewVariantsAccurately) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Cohort cohort(90, 1 + seed % 4, seed % 3 == 0 ? 0.45 : 0, 100 + seed);
    cohort.set(0, 0, 2);
    cohort.set(1, 0, 0);
    for (GrmMethod const method : {GrmMethod::gcta, GrmMethod::plink}) expect_method(cohort, method);
  }
}

TEST_P(Kernel, WeightsDuplicatedVariantsAccurately) {
  // With identical variants the rounding errors of the weights do not average out, and one run holds all variants.
  for (unsigned seed = 0; seed < 3; ++seed) {
    Cohort cohort(37, 150000, 0, 110 + seed);
    for (Index v = 0; v < cohort.variants(); ++v) {
      for (Index s = 0; s < 37; ++s)
        cohort.set(s, v, s == 36 ? missing_call : s < 1 + 6 * seed ? 0 : s % 17 == 9 ? 1 : 2);
    }
    expect_method(cohort, GrmMethod::gcta);
  }
}

TEST_P(Kernel, TakesGivenFrequenciesAcrossChunks) {
  Cohort const cohort(19, 70000, 0.05, 120);
  std::mt19937 random(121);
  std::vector<double> frequencies(cohort.variants());
  for (double& p : frequencies) {
    double const minor =
        0.5 * std::pow(random() % 100 == 0 ? 4e-8 : 1e-2, std::ldexp(static_cast<double>(random()), -32));
    p = random() % 5 == 0 ? std::nan("") : random() % 2 == 0 ? minor : 1 - minor;
  }
  for (GrmMethod const method : all_methods) expect_method(cohort, method, frequencies);

  frequencies[7] = 0;
  frequencies[69999] = 1;
  expect_method(cohort, GrmMethod::gcta, frequencies);
}

TEST_P(Kernel, RefusesUnusableFrequencies) {
  Cohort cohort(4, 9000, 0, 122);
  cohort.set(0, 1, 1);
  auto const with = [&](GrmMethod method, double of_second, double of_rest) {
    GrmOptions given = options(method);
    given.frequencies.assign(9000, of_rest);
    given.frequencies[1] = of_second;
    square_of(cohort.in_memory(), given);
  };
  EXPECT_TRUE(refuses("at 1 of the variants", [&] { with(GrmMethod::plink, 0, 0.5); }));
  EXPECT_TRUE(refuses("at 1 of the variants", [&] { with(GrmMethod::plink, 1, 0.5); }));
  EXPECT_TRUE(refuses("variant 1 is 1.5", [&] { with(GrmMethod::vanraden, 1.5, 0.5); }));
  EXPECT_TRUE(refuses("variant 1 is 1e-09", [&] { with(GrmMethod::gcta, 1e-9, 0.5); }));
  GrmOptions short_list = options(GrmMethod::gcta);
  short_list.frequencies = {0.5};
  EXPECT_TRUE(refuses("1 frequencies for 9000", [&] { square_of(cohort.in_memory(), short_list); }));
}

/// Each variant has one carrier, and a given frequency that makes its weight 2.5e7.
Cohort with_singletons(Index variants, Index carriers) {
  Cohort cohort(40, variants, 0, 123);
  for (Index v = 0; v < variants; ++v) {
    for (Index s = 0; s < 40; ++s)
      cohort.set(s, v, s == 39 - v % carriers ? 1 : s == v % 7 ? missing_call : v % 2 == 0 ? 0 : 2);
  }
  return cohort;
}

std::vector<double> singleton_frequencies(Index variants) {
  std::vector<double> frequencies(variants, 2e-8);
  for (Index v = 1; v < variants; v += 2) frequencies[v] = 1 - 2e-8;
  return frequencies;
}

TEST_P(Kernel, TakesWeightsWhoseSumIsFarBeyondItsFixedPoint) {
  // The weights add up to 3.5e12, as do those of 35 million singletons among 100,000 samples.
  expect_method(with_singletons(140000, 30), GrmMethod::gcta, singleton_frequencies(140000));
}

TEST_P(Kernel, RefusesASampleWhoseOwnSumWouldOverflow) {
  GrmOptions given = options(GrmMethod::gcta);
  given.frequencies = singleton_frequencies(24000);
  EXPECT_TRUE(refuses("sample number 40 has too many rare alleles",
                      [&] { square_of(with_singletons(24000, 1).in_memory(), given); }));
  expect_method(with_singletons(10000, 1), GrmMethod::gcta, singleton_frequencies(10000));
}

TEST(Weighting, RoundsEachTermWithinItsBound) {
  std::mt19937 random(124);
  for (int trial = 0; trial < 40000; ++trial) {
    bool const weighted = trial % 2 == 0;
    int const bits = weighted ? weighted_fraction_bits : 32 + static_cast<int>(random() % 10);
    double const minor = 0.5 * std::pow(4e-8, std::pow(std::ldexp(static_cast<double>(random()), -32), 2));
    double const p = random() % 2 == 0 ? minor : 1 - minor;
    VariantStatistics const rounded =
        Weighting{weighted ? GrmMethod::gcta : GrmMethod::vanraden, bits, 100, &p, true}.of(
            0, {50, static_cast<int>(random() % 2), 50});
    long double const f = 2 * (rounded.is_flipped ? 1.0L - p : p);
    long double const w = std::ldexp(weighted ? 2 / (f * (2 - f)) : 1, bits);
    double const bound = weighted ? std::ldexp(9e-7, bits) : static_cast<double>(rounded.totals.rounding);
    for (int pair = 0; pair < 9; ++pair) {
      int const x = pair / 3;
      int const y = pair % 3;
      auto const term = static_cast<Index>(Fixed{rounded.factor.weight} * x * y - rounded.weights.mean * (x + y) +
                                           2 * rounded.weights.half_square);
      ASSERT_LE(std::abs(term - w * (x - f) * (y - f)), bound) << "p = " << p << ", trial " << trial;
    }
  }
}

}  // namespace
}  // namespace bitkin::test
