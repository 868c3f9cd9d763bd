#include "app/batch/work_ranges.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

namespace bitkin::test {
namespace {

TEST(WorkRanges, AreBalancedAndCoverTheRemainingWorkExactlyOnce) {
  std::mt19937 random(4);
  app::Workload const work{{1000, 500'000}, [](Index row) { return static_cast<double>(triangle_size(row)); }, 256};
  std::vector<app::WorkRange> ranges{{{1000, 1000}}};
  for (int const ranks : {7, 1, 64, 3, 512, 2}) {
    ranges = app::partition_work(work, ranges, ranks);
    std::vector<double> costs(ranks);
    Index next = work.items.begin;
    for (app::WorkRange& range : ranges) {
      ASSERT_EQ(range.done.begin, std::exchange(next, range.end));
      ASSERT_GE(range.left().size(), 0);
      costs.at(range.rank) += work.cost(range.left());
      range.done.end += static_cast<Index>(random() % 3) * range.left().size() / 5;
    }
    EXPECT_EQ(next, work.items.end);
    double const mean = std::accumulate(costs.begin(), costs.end(), 0.0) / ranks;
    EXPECT_LE(*std::max_element(costs.begin(), costs.end()), mean + 256 * 500'000.0) << ranks << " ranks";
  }
}

}  // namespace
}  // namespace bitkin::test
