// Parts of the result: ranges of rows, panels and their summaries.

#include "unittests/support/grm_reference.hpp"

#include <bitkin/worklets/grm.hpp>

#include <sys/mman.h>

#include <random>

namespace bitkin::test {
namespace {

GrmSummary compute(GenotypeSource const& source, GrmOutput const& output, GrmOptions const& options) {
  return grm(Kokkos::DefaultExecutionSpace(), source, output, options);
}

void expect_same(GrmSummary const& joined, GrmSummary const& whole) {
  EXPECT_EQ(joined.rows.size(), whole.rows.size());
  EXPECT_EQ(joined.missing_calls, whole.missing_calls);
  EXPECT_EQ(joined.variance_sum, whole.variance_sum);
  EXPECT_TRUE(same_bytes(joined.survey.diagonal, whole.survey.diagonal));
  EXPECT_EQ(joined.survey.calls, whole.survey.calls);
  EXPECT_EQ(joined.survey.least, whole.survey.least);
  EXPECT_EQ(joined.survey.most, whole.survey.most);
  EXPECT_EQ(joined.survey.pairs_without_shared_calls, whole.survey.pairs_without_shared_calls);
}

TEST_P(Kernel, RangesOfRowsAddUpToTheWholeMatrix) {
  Index const n = 701;
  Cohort cohort(n, 90, 0.05, 41);
  for (Index v = 0; v < 90; ++v) {
    cohort.set(7, v, missing_call);
    cohort.set(v % 2 == 0 ? 20 : 650, v, missing_call);
  }
  std::mt19937 random(42);
  for (GrmMethod const method : all_methods) {
    GrmOptions chosen = options(method);
    chosen.survey = true;
    chosen.tile = 256;
    GrmSummary whole;
    std::vector<double> const expected = square_of(cohort.in_memory(), chosen, &whole);
    std::vector<double> square;
    GrmOutput const output = into_square(square, n);
    GrmSummary joined;
    auto const cut = static_cast<Index>(2 + random() % 500);
    for (Range const rows : {Range{0, 1}, {1, 1}, {1, cut}, {cut, 512}, {512, 513}, {513, n + 9}}) {
      chosen.rows = rows;
      joined.append(compute(cohort.streamed(), output, chosen));
      if (rows.end < n) {
        EXPECT_FALSE(same_bytes({square[rows.end * n]}, {expected[rows.end * n]})) << "the next row was written";
      }
    }
    EXPECT_TRUE(same_bytes(square, expected)) << "cut at " << cut;
    expect_same(joined, whole);
  }
}

TEST_P(Kernel, WholeRowsArriveInOrderBeforeTheirPanelEnds) {
  Index const n = 900;
  Cohort const cohort(n, 70, 0.05, 43);
  for (GrmMethod const method : {GrmMethod::vanraden, GrmMethod::gcta, GrmMethod::king}) {
    GrmOptions chosen = options(method);
    std::vector<double> const expected = square_of(cohort.in_memory(), chosen);
    std::vector<std::int32_t> const counts = cohort.counts(method);
    chosen.rows = {133, 890};
    chosen.tile = 256;
    chosen.panel_seconds = 1e-12;
    Index next = chosen.rows.begin;
    Index wrong = 0;
    GrmOutput output = grm_tiles(GrmLayout::triangle, [&](GrmTile const& tile) {
      EXPECT_EQ(tile.rows.begin, std::exchange(next, tile.rows.end));
      EXPECT_EQ(tile.columns.size(), tile.rows.end);
      for (Index i = tile.rows.begin; i < tile.rows.end; ++i) {
        for (Index j = 0; j <= i; ++j)
          wrong += tile(i, j) != expected[i * n + j] || tile.counts[tile.position(i, j)] != counts[i * n + j];
      }
    });
    output.whole_rows = output.tiles_have_counts = true;
    std::vector<Index> ends;
    output.after_panel = [&](GrmSummary const& so_far) { EXPECT_EQ(ends.emplace_back(so_far.rows.end), next); };
    compute(cohort.streamed(), output, chosen);
    EXPECT_EQ(wrong, 0);
    EXPECT_EQ(ends, (std::vector<Index>{256, 512, 768, 890}));
  }
}

TEST_P(Kernel, ReachesEntriesPastTwoToThe31) {
  Index const n = 66001;
  Cohort const cohort(n, 5, 0, 44);
  GrmOptions chosen = options(GrmMethod::raw);
  chosen.rows = {n - 3, n};
  auto const product = [&](Index i, Index j) {
    int sum = 0;
    for (Index v = 0; v < 5; ++v) sum += cohort.call(i, v) * cohort.call(j, v);
    return sum;
  };
  // Only the pages that are written take memory.
  std::size_t const bytes = triangle_size(n) * sizeof(float);
  void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  compute(cohort.in_memory(), {GrmLayout::triangle, pages, true}, chosen);
  Index wrong = 0;
  Index positive = 0;
  for (Index i = chosen.rows.begin; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      wrong += static_cast<float*>(pages)[triangle_size(i) + j] != static_cast<float>(product(i, j));
      positive += product(i, j) > 0;
    }
  }
  munmap(pages, bytes);
  EXPECT_EQ(wrong, 0);

  Index listed = 0;
  auto const take = [&](GrmPair const* pairs, Index count) {
    for (Index k = 0; k < count; ++k) listed += pairs[k].value == product(pairs[k].row, pairs[k].column);
  };
  compute(cohort.in_memory(), grm_pairs(1, take), chosen);
  EXPECT_GT(positive, n);
  EXPECT_EQ(listed, positive);
}

}  // namespace
}  // namespace bitkin::test
