// A search for pairs must give the same list and survey with screening as without.

#include "unittests/support/grm_reference.hpp"
#include "worklets/grm/engine.hpp"

#include <bitkin/worklets/grm.hpp>

#include <array>
#include <cmath>
#include <cstring>
#include <random>
#include <set>

namespace bitkin::test {
namespace {

using namespace grm_detail;

struct Search {
  /// Each pair's fields, with the bits of its value so that NaN compares equal.
  std::vector<std::array<std::int64_t, 6>> pairs;
  GrmSurvey survey;
};

Search search(GenotypeSource const& source, GrmOptions const& options, double cutoff, bool forces_screening = false,
              std::optional<Strategy> const& strategy = {}) {
  Search found;
  GrmOutput output = grm_pairs(cutoff, [&](GrmPair const* pairs, Index count) {
    for (GrmPair const* pair = pairs; pair != pairs + count; ++pair) {
      std::int64_t bits = 0;
      std::memcpy(&bits, &pair->value, sizeof bits);
      found.pairs.push_back(
          {pair->row, pair->column, bits, pair->count, pair->both_heterozygous, pair->opposite_homozygous});
    }
  });
  output.pairs->keeps_nan = true;
  Kokkos::DefaultExecutionSpace const space;
  Task task{source, output, options, plan_grm(space, source, output, options), strategy, forces_screening};
  if (forces_screening) {
    task.plan.panel_rows = block_side;
    task.plan.chunk_variants = step_variants;
  }
  found.survey = compute(space, task).survey;
  return found;
}

void expect_same(Search const& screened, Search const& full) {
  EXPECT_TRUE(screened.pairs == full.pairs) << screened.pairs.size() << " pairs instead of " << full.pairs.size();
  EXPECT_TRUE(same_bytes(screened.survey.diagonal, full.survey.diagonal));
  EXPECT_EQ(screened.survey.calls, full.survey.calls);
  EXPECT_EQ(screened.survey.pairs_kept, full.survey.pairs_kept);
  EXPECT_EQ(screened.survey.pairs_without_shared_calls, full.survey.pairs_without_shared_calls);
  EXPECT_EQ(screened.survey.most, full.survey.most);
}

/// Each of the samples from `first` on copies a random share of an earlier one's calls.
void add_relatives(Cohort& cohort, Index first, Index step, Index founders) {
  std::mt19937 random(141);
  for (Index s = first; s < cohort.samples(); s += step) {
    auto const other = static_cast<Index>(random() % founders);
    auto const share = random() % 100;
    for (Index v = 0; v < cohort.variants(); ++v) {
      if (random() % 100 < share) cohort.set(s, v, cohort.call(other, v));
    }
  }
}

TEST_P(Kernel, ScreeningFindsExactlyTheSamePairs) {
  if (uses_simd(GetParam().kernel)) GTEST_SKIP() << "the SIMD kernels do not screen";
  Cohort cohort(291, 2100, 0.02, 140);
  add_relatives(cohort, 20, 2, 20);
  // Of the variants that will have given frequencies, half have no call.
  for (Index i = 0; i < 50 * cohort.samples(); ++i) cohort.set(i / 50, i % 50, missing_call);
  // Two samples share no call, one has none at all, and two are never heterozygous.
  for (Index v = 0; v < cohort.variants(); ++v) {
    cohort.set(v % 2 == 0 ? 3 : 271, v, missing_call);
    cohort.set(101, v, missing_call);
    for (Index const s : {7, 281}) cohort.set(s, v, v < 50 ? missing_call : v % 3 == 2 ? 2 : 0);
  }
  for (GrmMethod const method : {GrmMethod::gcta, GrmMethod::plink, GrmMethod::king}) {
    SCOPED_TRACE(static_cast<int>(method));
    GrmOptions chosen = options(method);
    chosen.frequencies.assign(cohort.variants(), std::nan(""));
    std::fill_n(chosen.frequencies.begin(), 100, 0.6);
    // The cutoff is an entry, so that the bounds are tested without any margin.
    double cutoff = 1;
    for (double const value : square_of(cohort.in_memory(), chosen))
      cutoff = value > 0.06 ? std::min(cutoff, value) : cutoff;
    Search const full = search(cohort.in_memory(), chosen, cutoff);
    EXPECT_GT(full.survey.pairs_kept, 100);
    for (Strategy const& strategy : {Strategy{}, Strategy{true}, Strategy{true, common, true}}) {
      Search const screened = search(cohort.streamed(), chosen, cutoff, true, strategy);
      expect_same(screened, full);
      EXPECT_TRUE(std::isnan(screened.survey.least));
      if (method != GrmMethod::gcta) break;
    }
  }
}

TEST(Screening, RoundsEveryWeightUpToFewValues) {
  std::mt19937 random(142);
  VariantWeights weights;
  VariantFactor factor{};
  WeightedChunk const chunk{{}, &weights, &factor};
  std::array<std::set<int>, 3> groups;
  for (int trial = 0; trial < 50000; ++trial) {
    double const p = 0.5 * std::pow(4e-8, std::pow(std::ldexp(static_cast<double>(random()), -32), 3));
    VariantStatistics const exact =
        Weighting{GrmMethod::gcta, weighted_fraction_bits, 100, &p, true}.of(0, {50, trial % 2, 50});
    weights = exact.weights;
    factor = exact.factor;
    Expansion::Weights const bound = Expansion{true, true}.weights_of(chunk, 0);
    auto const whole = static_cast<Index>(factor.weight);
    ASSERT_GE(bound.of_dosages + bound.of_imputed, whole);
    ASSERT_LE(bound.of_dosages + bound.of_imputed, whole + whole / 7 + (Index{4} << bound_low_bit));
    if (factor.incomplete != 0) {
      ASSERT_GE(bound.of_imputed, max(static_cast<Index>(weights.mean), static_cast<Index>(2 * weights.half_square)));
    }
    for (int digit = 0; digit < 3; ++digit) {
      Grouping const grouping{
          {true, true}, squares_between(common, missing_square), Grouping::digit, bound_low_bit, 10 * digit, 10};
      grouping.visit(chunk, 0, [&](int group, int) { groups[digit].insert(group); });
    }
  }
  for (std::set<int> const& of_digit : groups) EXPECT_LE(of_digit.size(), std::size_t{max_bound_groups});
}

TEST(Screening, PaysOnAGpuUnlessManyPairsPass) {
  if (std::string const why = why_unavailable(GrmKernel::mma); !why.empty()) GTEST_SKIP() << why;
  Cohort cohort(16500, 16400, 0.002, 143);
  for (bool const is_herd : {false, true}) {
    is_herd ? add_relatives(cohort, 4, 1, 4) : add_relatives(cohort, 8000, 50, 8000);
    for (GrmMethod const method : {GrmMethod::gcta, GrmMethod::king}) {
      GrmOptions options(method);
      double const cutoff = !is_herd ? 0.1 : method == GrmMethod::king ? 0.3 : 0.4;
      Search const screened = search(cohort.in_memory(), options, cutoff);
      options.survey = true;
      expect_same(screened, search(cohort.in_memory(), options, cutoff));
      EXPECT_EQ(std::isnan(screened.survey.least), !is_herd);
    }
  }
}

}  // namespace
}  // namespace bitkin::test
