// The pairs that reach a cutoff and the survey, both of which are computed on the device that holds the result.

#include "unittests/support/grm_reference.hpp"

#include <bitkin/worklets/sparse_grm.hpp>

#include <algorithm>

namespace bitkin::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;

std::vector<GrmPair> pairs_of(Cohort const& cohort, GrmOptions const& options, double cutoff, bool keeps_nan,
                              GrmSummary& summary) {
  std::vector<GrmPair> all;
  GrmOutput output =
      grm_pairs(cutoff, [&](GrmPair const* pairs, Index count) { all.insert(all.end(), pairs, pairs + count); });
  output.pairs->keeps_nan = keeps_nan;
  summary = grm(Space(), cohort.streamed(), output, options);
  return all;
}

/// Sample 3 has no calls; samples 5 and 8 have none in common with 11; sample 2 is never heterozygous.
Cohort with_gaps(Index samples, Index variants, unsigned seed) {
  Cohort cohort(samples, variants, 0.02, seed);
  for (Index v = 0; v < variants; ++v) {
    cohort.set(3, v, missing_call);
    for (Index const s : v % 2 == 0 ? std::vector<Index>{5, 8} : std::vector<Index>{11}) cohort.set(s, v, missing_call);
    if (cohort.call(2, v) == 1) cohort.set(2, v, 0);
  }
  return cohort;
}

TEST_P(Kernel, GivesUndefinedEntriesAsEachMethodDefinesThem) {
  Cohort const cohort = with_gaps(20, 300, 200);
  expect_every_method(cohort);
  EXPECT_EQ(square_of(cohort.in_memory(), options(GrmMethod::gcta))[5 * 20 + 11], 0);
  EXPECT_TRUE(std::isnan(square_of(cohort.in_memory(), options(GrmMethod::plink))[5 * 20 + 11]));
  EXPECT_EQ(square_of(cohort.in_memory(), options(GrmMethod::king))[2], -HUGE_VAL);
}

TEST_P(Kernel, SelectsThePairsOfTheDenseResultInOrder) {
  // This gives more pairs than one batch holds.
  Index const n = 777;
  Cohort const cohort = with_gaps(n, 130, 201);
  for (GrmMethod const method : {GrmMethod::raw, GrmMethod::plink, GrmMethod::king}) {
    std::vector<double> const square = square_of(cohort.in_memory(), options(method));
    std::vector<std::int32_t> const counts = cohort.counts(method);
    GrmOptions chosen = options(method);
    // The second cutoff equals an entry, which must be kept.
    for (double const cutoff : {-HUGE_VAL, square[n], 1e9}) {
      bool const keeps_nan = method == GrmMethod::king;
      GrmSummary summary;
      std::vector<GrmPair> const pairs = pairs_of(cohort, chosen, cutoff, keeps_nan, summary);
      std::size_t next = 0;
      Index off_diagonal = 0;
      for (Index i = 0; i < n; ++i) {
        for (Index j = 0; j <= i; ++j) {
          double const value = square[i * n + j];
          if (!(value >= cutoff || (keeps_nan && std::isnan(value)))) continue;
          ASSERT_LT(next, pairs.size());
          GrmPair const& pair = pairs[next++];
          GrmPair const king = method == GrmMethod::king ? cohort.kinship(i, j) : GrmPair{};
          ASSERT_TRUE(pair.row == i && pair.column == j && same_bytes({pair.value}, {value}) &&
                      pair.count == counts[i * n + j] && pair.both_heterozygous == king.both_heterozygous &&
                      pair.opposite_homozygous == king.opposite_homozygous)
              << i << ' ' << j;
          off_diagonal += i != j ? 1 : 0;
        }
      }
      EXPECT_EQ(next, pairs.size());
      EXPECT_EQ(summary.survey.pairs_kept, off_diagonal);
      Index& limit = summary.plan.on_device ? chosen.device_memory : chosen.host_memory;
      EXPECT_EQ(summary.plan.panel_rows < n, limit != 0);
      // Lower the memory limit, so that the later cutoffs need several panels.
      if (limit == 0) limit = summary.plan.working_bytes - (3 << 19);
    }
  }
}

TEST_P(Kernel, SelectsPairsFromRowsOfSeveralSegments) {
  Cohort cohort(8300, 2, 0, 202);
  std::vector<std::int32_t> carriers;
  for (Index s = 0; s < cohort.samples(); ++s) {
    bool const carries = s % 97 == 0 || (s > 8188 && s < 8196);
    cohort.set(s, 0, carries ? 2 : 0);
    cohort.set(s, 1, 1);
    if (carries) carriers.push_back(static_cast<std::int32_t>(s));
  }
  GrmSummary summary;
  std::vector<GrmPair> const pairs = pairs_of(cohort, options(GrmMethod::raw), 2, false, summary);
  ASSERT_EQ(pairs.size(), triangle_size(static_cast<Index>(carriers.size())));
  auto pair = pairs.begin();
  for (std::size_t i = 0; i < carriers.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j, ++pair) {
      ASSERT_TRUE(pair->row == carriers[i] && pair->column == carriers[j] && pair->value == 5) << i << ' ' << j;
    }
  }
  EXPECT_EQ(std::count(summary.survey.diagonal.begin(), summary.survey.diagonal.end(), 5.0), carriers.size());
  EXPECT_EQ(summary.survey.diagonal[8195], 5);
  EXPECT_EQ(summary.survey.least, 1);
}

TEST_P(Kernel, SurveysTheResult) {
  Index const n = 300;
  Cohort const cohort = with_gaps(n, 400, 203);
  for (GrmMethod const method : {GrmMethod::gcta, GrmMethod::plink, GrmMethod::king}) {
    GrmOptions chosen = options(method);
    chosen.survey = true;
    GrmSummary summary;
    std::vector<double> const square = square_of(cohort.in_memory(), chosen, &summary);
    std::vector<std::int32_t> const counts = cohort.counts(method);
    GrmSurvey expected;
    for (Index i = 0; i < n; ++i) {
      expected.diagonal.push_back(square[i * n + i]);
      expected.calls.push_back(counts[i * n + i]);
      for (Index j = 0; j < i; ++j) {
        expected.least = std::fmin(expected.least, square[i * n + j]);
        expected.most = std::fmax(expected.most, square[i * n + j]);
      }
    }
    GrmSurvey const& survey = summary.survey;
    EXPECT_TRUE(same_bytes(survey.diagonal, expected.diagonal));
    EXPECT_EQ(survey.calls, expected.calls);
    EXPECT_EQ(survey.least, expected.least);
    EXPECT_EQ(survey.most, expected.most);
    EXPECT_EQ(survey.pairs_without_shared_calls, 2);
    ASSERT_EQ(survey.examples_without_shared_calls.size(), 2U);
    EXPECT_EQ(survey.examples_without_shared_calls[0].column, 5);
    EXPECT_EQ(survey.examples_without_shared_calls[1].column, 8);
    EXPECT_EQ(survey.examples_without_shared_calls[1].row, 11);
  }
}

TEST_P(Kernel, AssemblesASymmetricSparseMatrix) {
  Index const n = 777;
  Cohort const cohort = with_gaps(n, 90, 204);
  std::vector<double> const square = square_of(cohort.in_memory(), options(GrmMethod::plink));
  // The cutoffs give several batches, some empty rows, and an empty matrix.
  for (double const cutoff : {-5.0, 0.9, 1e9}) {
    auto const matrix = sparse_grm(Space(), cohort.in_memory(), cutoff, options(GrmMethod::plink));
    auto const on_host = [](auto const& view) {
      return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
    };
    auto const offsets = on_host(matrix.graph.row_map);
    auto const columns = on_host(matrix.graph.entries);
    auto const values = on_host(matrix.values);
    ASSERT_EQ(matrix.numRows(), n);
    ASSERT_EQ(matrix.numCols(), n);
    int next = 0;
    for (Index i = 0; i < n; ++i) {
      ASSERT_EQ(offsets(i), next);
      for (Index j = 0; j < n; ++j) {
        if (!(square[i * n + j] >= cutoff)) continue;
        ASSERT_TRUE(next < matrix.nnz() && columns(next) == j && values(next) == square[i * n + j]) << i << ' ' << j;
        ++next;
      }
    }
    EXPECT_EQ(offsets(n), next);
    EXPECT_EQ(matrix.nnz(), next);
  }
}

TEST(Relatives, AreTheOtherEntriesOfEachRowInOrder) {
  Index const n = 301;
  Cohort const cohort = with_gaps(n, 60, 205);
  std::vector<double> const square = square_of(cohort.in_memory(), {});
  for (double const cutoff : {-5.0, 0.3, 1e9}) {
    auto const relatives = to_host(Space(), relatives_of(Space(), sparse_grm(Space(), cohort.in_memory(), cutoff)));
    ASSERT_EQ(relatives.num_keys(), n);
    for (Index i = 0; i < n; ++i) {
      std::vector<std::pair<Index, double>> expected;
      std::vector<std::pair<Index, double>> found;
      for (Index j = 0; j < n; ++j) {
        if (j != i && square[i * n + j] >= cutoff) expected.emplace_back(j, square[i * n + j]);
      }
      for (Relative<double> const& relative : relatives[i]) found.emplace_back(relative.sample, relative.value);
      ASSERT_EQ(found, expected) << i;
    }
  }
}

TEST(Pairs, TakeMemoryInProportionToTheSamples) {
  GrmOptions options(GrmMethod::king);
  options.host_memory = options.device_memory = Index{1} << 40;
  auto const bytes_for = [&](Index samples) {
    GenotypeSource const source{samples, 1000, nullptr, false, [](Range, std::uint8_t*) {}};
    return plan_grm(Space(), source, grm_pairs(0.1, [](GrmPair const*, Index) {}), options).working_bytes;
  };
  EXPECT_LT(bytes_for(200000), bytes_for(100000) * 21 / 10);
  EXPECT_EQ(sparse_grm(Space(), GenotypeSource{}, 0.05, GrmOptions()).numRows(), 0);
  EXPECT_TRUE(
      refuses("cutoff", [] { sparse_grm(Space(), Cohort(3, 3, 0, 0).in_memory(), std::nan(""), GrmOptions()); }));
}

}  // namespace
}  // namespace bitkin::test
