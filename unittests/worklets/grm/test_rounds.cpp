// The ways of computing a chunk, and the rounds that carry the weights.

#include "unittests/support/grm_reference.hpp"
#include "worklets/grm/engine.hpp"

#include <bitkin/core/any_space.hpp>

#include <array>
#include <cmath>
#include <functional>
#include <random>

namespace bitkin::test {
namespace {

using namespace grm_detail;

std::vector<Strategy> every_strategy() {
  std::vector<Strategy> all;
  for (bool const multiplies_missing : {false, true}) {
    all.push_back({multiplies_missing});
    all.push_back({multiplies_missing, no_homozygotes, true});
    all.push_back({multiplies_missing, few_homozygotes, false});
    all.push_back({multiplies_missing, common, false});
    all.push_back({multiplies_missing, common, true});
  }
  return all;
}

TEST_P(Kernel, GivesTheSameBytesWithEveryStrategy) {
  // With this many samples, every kernel has variants of each Rarity. Some variants are complete, and some are fixed.
  bool const is_gpu_kernel = uses_tensor_cores(GetParam().kernel);
  Cohort cohort(is_gpu_kernel ? 1290 : 290, is_gpu_kernel ? 3100 : 1100, 0.1, 130);
  for (Index v = 0; v < cohort.variants(); v += 5) {
    for (Index s = 0; s < cohort.samples(); ++s) {
      if (cohort.call(s, v) == missing_call) cohort.set(s, v, v % 3 == 2 ? 2 : 0);
    }
  }
  // Some have a given frequency, and of those some have no call at all.
  std::vector<double> frequencies(cohort.variants(), std::nan(""));
  for (Index v = 3; v < cohort.variants(); v += 20) {
    frequencies[v] = 0.05 + 0.1 * static_cast<double>(v % 9);
    for (Index s = 0; s < cohort.samples() && v % 3 == 0; ++s) cohort.set(s, v, missing_call);
  }
  for (GrmMethod const method : {GrmMethod::centered, GrmMethod::vanraden, GrmMethod::gcta}) {
    GrmOptions chosen = options(method);
    chosen.frequencies = frequencies;
    GrmSummary summary;
    std::vector<double> const expected = square_of(cohort.in_memory(), chosen, &summary);
    EXPECT_TRUE(agrees(cohort, method, expected, frequencies));
    int number = 0;
    for (Strategy const& strategy : every_strategy()) {
      GenotypeSource const source = cohort.in_memory();
      std::vector<double> square;
      GrmOutput const output = into_square(square, cohort.samples());
      Task task{source, output, chosen, summary.plan, strategy};
      if (++number % 2 == 0) task.plan.panel_rows = block_side;
      compute(Kokkos::DefaultExecutionSpace(), task);
      EXPECT_TRUE(same_bytes(square, expected)) << "method " << static_cast<int>(method) << ", strategy " << number;
    }
  }
}

/// Keeps weights without genotypes, and passes each round to `use`.
class ListEngine final : public RoundEngine {
 public:
  /// The frequencies go down to `lowest`, and this share of each variant's calls is missing.
  ListEngine(Index count, double lowest, double missing_rate, KernelCosts const& costs, unsigned seed)
      : weights(count), factors(count), limits{costs, round_up(count + 1, step_variants), 1 << 21} {
    std::mt19937 random(seed);
    constexpr int samples = 100000;
    facts = {samples, count, {}, true, weighted_fraction_bits};
    for (Index v = 0; v < count; ++v) {
      double const p = 0.5 * std::pow(2 * lowest, std::ldexp(static_cast<double>(random()), -32));
      int const missing = static_cast<int>(missing_rate * samples);
      int const heterozygous = static_cast<int>(2 * p * (1 - p) * (samples - missing));
      int const homozygous = static_cast<int>(p * p * (samples - missing));
      VariantStatistics const own = Weighting{GrmMethod::gcta, weighted_fraction_bits, samples, &p, true, 500, 300}.of(
          0, {heterozygous + 2 * homozygous, missing, heterozygous});
      weights[v] = own.weights;
      factors[v] = own.factor;
      facts.totals.add(own.totals, [](Fixed& total, Fixed more) { total += more; });
      facts.totals.missing_calls += missing;
    }
    chunk_.weights = weights.data();
    chunk_.factors = factors.data();
  }

  std::vector<std::int32_t> count_groups(Grouping const& grouping) override {
    std::vector<std::int32_t> sizes(grouping.num_groups());
    for (Index v = 0; v < facts.num_variants; ++v) grouping.visit(chunk_, v, [&](int g, int) { ++sizes.at(g); });
    return sizes;
  }
  void sort(Grouping const& grouping, std::vector<std::int32_t> const& begins) override {
    EXPECT_LE(begins.back(), limits.list_entries());
    list.assign(begins.back(), no_variant);
    std::vector<std::int32_t> ends = begins;
    for (Index v = 0; v < facts.num_variants; ++v)
      grouping.visit(chunk_, v, [&](int group, std::int32_t entry) { list.at(ends[group]++) = entry; });
  }
  void multiply_round(Round const& round) override { use_(round); }
  void add_carrier_terms(CarrierTerms const& /*terms*/, Index /*count*/) override {}

  void run(Strategy const& strategy, std::function<void(Round const&)> use) {
    use_ = std::move(use);
    ChunkSteps const steps = choose_steps(*this, limits, facts, strategy);
    run_steps(*this, limits, steps, grm_detail::count_groups(*this, steps));
  }

  std::vector<VariantWeights> weights;
  std::vector<VariantFactor> factors;
  std::vector<std::int32_t> list;
  RoundLimits limits;
  ChunkFacts facts;

 private:
  WeightedChunk chunk_;
  std::function<void(Round const&)> use_;
};

TEST(Rounds, AddUpToEachWeightWithinTheirLimits) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 22; ++trial) {
    Index const count = trial < 20 ? static_cast<Index>(random() % 3000) : 700000;
    bool const multiplies_missing = trial % 2 == 0;
    ListEngine engine(count, trial % 3 == 0 ? 0.4 : 2e-8, trial % 5 == 4 ? 0 : 0.1,
                      costs_of(trial % 4 < 2 ? GrmKernel::mma : GrmKernel::avx2), random());
    if (trial < 20) engine.limits.round_variants = 2048;
    // The weights of x x', y y', m m' and N.
    std::vector<std::array<Index, 4>> sums(count);
    engine.run({multiplies_missing}, [&](Round const& round) {
      ASSERT_LE(round.size(), engine.limits.round_variants);
      Index position = 0;
      Index factor_sum = 0;
      for (auto const* run = round.runs; run != round.runs + round.num_runs; ++run) {
        ASSERT_GT(run->end, position);
        ASSERT_EQ(run->end % engine.limits.costs.granule, 0);
        ASSERT_EQ(run->inverse * run->factor, 1U);
        for (; position < run->end; ++position, factor_sum += std::abs(run->factor)) {
          Index const entry = engine.list.at(round.first + position);
          int const square = round.plane == called_plane    ? 3
                             : round.plane == missing_plane ? 2
                                                            : int{is_imputed(entry)};
          if (entry != no_variant) sums[variant_of(entry)][square] += run->factor * (Index{1} << round.shift);
        }
      }
      ASSERT_LE(factor_sum, max_factor_sum);
    });
    for (Index v = 0; v < count; ++v) {
      bool const is_split = multiplies_missing && engine.factors[v].incomplete != 0;
      auto const mean = static_cast<Index>(is_split ? engine.weights[v].mean : 0);
      auto const square = static_cast<Index>(is_split ? 2 * engine.weights[v].half_square : 0);
      std::array<Index, 4> const expected{static_cast<Index>(engine.factors[v].weight) - mean, mean, square - mean,
                                          static_cast<Index>(engine.factors[v].incomplete)};
      ASSERT_EQ(sums[v], expected) << "trial " << trial;
    }
  }
}

TEST(Strategy, FollowsTheMissingRateAndTheSpectrum) {
  auto const steps_for = [](double lowest, double missing_rate) {
    ListEngine engine(400000, lowest, missing_rate, costs_of(GrmKernel::wgmma), 9);
    return choose_steps(engine, engine.limits, engine.facts);
  };
  EXPECT_FALSE(steps_for(0.2, 0.001).expansion.multiplies_missing);
  EXPECT_TRUE(steps_for(0.2, 0.05).expansion.multiplies_missing);
  EXPECT_EQ(steps_for(0.2, 0).products.size(), 3U);
  EXPECT_TRUE(steps_for(0.2, 0).gathers.empty());
  ChunkSteps const sequence = steps_for(1e-5, 0);
  ASSERT_FALSE(sequence.gathers.empty());
  EXPECT_EQ(sequence.gathers.back().plane, carrier_plane);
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
  ListEngine engine(40000, 0.01, 0.1, {Granule, 3, 0, 0, 10000, 1000}, 8);
  engine.run({}, [&](Round const& round) {
    ProductJob job;
    job.set_round(round, GrmKernel::wgmma, round.runs);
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
