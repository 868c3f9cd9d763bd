// gcta and plink: their accuracy on hard data, given frequencies, and the rounds that carry the weights.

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
  EXPECT_TRUE(refuses("too many and too rare", [&] { with(GrmMethod::gcta, 0.5, 2e-8); }));
  GrmOptions short_list = options(GrmMethod::gcta);
  short_list.frequencies = {0.5};
  EXPECT_TRUE(refuses("1 frequencies for 9000", [&] { square_of(cohort.in_memory(), short_list); }));
}

TEST(Rounds, AddUpToEachWeightWithinTheirLimits) {
  std::mt19937_64 random(7);
  for (int trial = 0; trial < 24; ++trial) {
    Index const count = trial < 20 ? static_cast<Index>(random() % 3000) : 1200000;
    RoundShape const shape{trial % 2 == 0 ? 1024 : 2, trial % 4 < 2 ? 400 : 1, trial < 20 ? 2048 : 1 << 21};
    std::vector<VariantFactor> factors(count);
    for (VariantFactor& factor : factors) {
      Fixed const top = Fixed{1} << (23 + (trial % 3 == 0 ? 0 : random() % 24));
      factor = {random() % 10 == 0 ? 0 : (top + random() % top) | 1, random() % 2};
    }
    std::vector<Index> sums(count);
    std::vector<Fixed> counted(count);
    for_each_round(factors.data(), count, shape, trial % 3, [&](Round const& round) {
      ASSERT_LE(round.size(), shape.capacity);
      Index position = 0;
      Index factor_sum = 0;
      for (auto const* run = round.runs; run != round.runs + round.num_runs; ++run) {
        ASSERT_GT(run->end, position);
        ASSERT_EQ(run->end % shape.granule, 0);
        ASSERT_EQ(run->inverse * run->factor, 1U);
        for (; position < run->end; ++position, factor_sum += std::abs(run->factor)) {
          Index const v = round.variants[position];
          if (v != no_variant && round.shift == 0) counted[v] += run->factor;
          if (v != no_variant && round.shift != 0) sums[v] += run->factor * (Index{1} << round.shift);
        }
      }
      ASSERT_LE(factor_sum, max_factor_sum);
    });
    for (Index v = 0; v < count; ++v) {
      ASSERT_EQ(static_cast<Fixed>(sums[v]),
                Fixed{factors[v].weight} << (weighted_fraction_bits - weight_fraction_bits));
      ASSERT_EQ(counted[v], Fixed{factors[v].incomplete});
    }
  }
}

TEST(Rounds, StayFewForAnyPatternOfZeroWeights) {
  auto const rounds_for = [](auto const& has_weight) {
    std::mt19937_64 random(9);
    std::vector<VariantFactor> factors(32768);
    for (Index v = 0; v < 32768; ++v) factors[v] = {has_weight(v) ? ((1 << 23) + random() % (1 << 23)) | 1 : 0, 0};
    int rounds = 0;
    for_each_round(factors.data(), 32768, {64, 16, 1 << 20}, 1, [&](Round const&) { ++rounds; });
    return rounds;
  };
  for (Index phase = 0; phase < 8; ++phase) {
    EXPECT_EQ(rounds_for([&](Index v) { return v % 8 != phase; }), 3) << phase;
    EXPECT_EQ(rounds_for([&](Index v) { return v == phase; }), 3) << phase;
  }
}

/// An arbitrary stand-in for the popcount of one granule of one term.
BITKIN_INLINE Index popcounts(Index term, Index granule) { return (term * 331 + granule * 97) % 257; }

/// Simulates a kernel that has a single accumulator.
struct OneAccumulator {
  struct Scale {
    OneAccumulator* one;
    BITKIN_INLINE void operator()(std::uint32_t factor) const { one->sum *= factor; }
  };
  struct Add {
    OneAccumulator* one;
    BITKIN_INLINE void operator()(int count) const {
      for (Index const size = one->granules.size(); count > 0; --count, ++one->done) {
        one->sum += popcounts(one->done / size, one->granules.begin + one->done % size);
      }
    }
  };

  Range granules;
  Index done = 0;
  std::uint32_t sum = 0;
};

template <int Granule>
void check_one_accumulator() {
  constexpr Index per_step = step_variants / Granule;
  std::mt19937_64 random(8);
  std::vector<VariantFactor> factors(40000);
  for (VariantFactor& factor : factors) factor = {((Fixed{1} << 24) + random() % (1 << 26)) | 1, 1};
  for_each_round(factors.data(), 40000, {Granule, 0, 1 << 20}, 1, [&](Round const& round) {
    ProductJob job;
    job.set_round(round, round.runs);
    Index const steps = ceil_div(round.size(), step_variants);
    auto const begin = static_cast<Index>(random() % steps);
    for (Index const end : {begin + 1 + static_cast<Index>(random() % (steps - begin)), steps}) {
      Range const granules{begin * per_step, end * per_step};
      Index expected = 0;
      for (Index g = granules.begin, run = 0; g < granules.end; ++g) {
        while (run + 1 < round.num_runs && round.runs[run].end <= g * Granule) ++run;
        Index const plain =
            round.shift == 0 ? popcounts(0, g) : 2 * (popcounts(0, g) + popcounts(1, g)) - popcounts(2, g);
        expected += round.runs[run].factor * plain;
      }
      OneAccumulator one{granules};
      job.walk<Granule>({begin, end}, OneAccumulator::Scale{&one}, OneAccumulator::Add{&one});
      EXPECT_EQ(static_cast<std::int32_t>(one.sum), expected);
    }
  });
}

TEST(Rounds, OneAccumulatorAppliesTheFactorOfEveryRun) {
  check_one_accumulator<step_variants>();
  check_one_accumulator<256>();
}

}  // namespace
}  // namespace bitkin::test
