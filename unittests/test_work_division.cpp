#include "reference.hpp"

#include <bitkin/core/host_tiles.hpp>
#include <bitkin/worklets/grm/engine.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <random>
#include <thread>

namespace bitkin::test {
namespace {

using namespace grm_detail;

TEST(HostTiles, RunsEachTileOnce) {
  for (Index const count : {0, 1, 2, 63, 1000}) {
    std::vector<std::atomic<int>> visits(count);
    for_each_tile(count, 3, [&](Index tile) { ++visits[tile]; });
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), count);
  }
}

TEST(HostTiles, RunsTilesAtTheSameTime) {
  if (host_threads(2) < 2) GTEST_SKIP() << "Kokkos's host space has one thread";
  std::atomic<int> arrived{0};
  std::atomic<int> met{0};
  auto const patience = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  for_each_tile(2, 2, [&](Index) {
    ++arrived;
    while (arrived < 2 && std::chrono::steady_clock::now() < patience) std::this_thread::yield();
    if (arrived == 2) ++met;
  });
  EXPECT_EQ(met, 2);
}

TEST(HostTiles, RethrowsOnTheCallingThread) {
  EXPECT_TRUE(refuses("tile 17", [] {
    for_each_tile(100, 0, [](Index tile) {
      if (tile == 17) throw InputError("tile 17");
    });
  }));
}

TEST(HostTiles, BeginOnlyWhenTheLeaderAllows) {
  std::mt19937 random(5);
  for (Index const count : {0, 1, 2, 63, 1000}) {
    for (int const threads : {1, 2, 0}) {
      std::vector<std::atomic<int>> visits(count);
      std::atomic<Index> allowed{0};
      std::thread::id const caller = std::this_thread::get_id();
      auto const visit = [&](Index tile) { visits[tile] += tile < allowed ? 1 : 100; };
      lead_tiles(count, threads, visit, [&](TileGate& gate) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        for (Index done = 0; done < count;) {
          done = smaller(allowed, count);
          gate.allow(allowed += static_cast<Index>(random() % 20));
          gate.complete(done);
          EXPECT_EQ(std::count(visits.begin(), visits.begin() + done, 1), done);
        }
      });
      EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), count);
    }
  }
}

TEST(HostTiles, StopWhenTheLeaderOrATileThrows) {
  auto const body = [](Index tile) {
    if (tile == 17) throw InputError("tile 17");
  };
  EXPECT_TRUE(refuses("tile 17", [&] { lead_tiles(99, 2, body, [](TileGate& gate) { gate.complete(99); }); }));
  EXPECT_TRUE(refuses("leader", [&] { lead_tiles(99, 2, body, [](TileGate&) { throw InputError("leader"); }); }));
}

TEST(ProductJob, UnitsCoverEachStepOfEachBlockOnce) {
  std::mt19937 random(1);
  auto const below = [&](Index limit) { return static_cast<Index>(random() % limit); };
  for (int trial = 0; trial < 300; ++trial) {
    ProductJob job;
    job.planes.steps = 1 + below(70);
    job.rows.begin = below(12) * block_side;
    job.rows.end = job.rows.begin + 1 + below(5000);
    job.band = (1 + below(16)) * block_side;
    job.balance(1 + below(70));

    std::map<std::pair<Index, Index>, Index> covered;
    for (Index number = 0; number < job.num_units(); ++number) {
      WorkUnit const unit = job.unit(number);
      Index& steps_done = covered[{unit.row, unit.column}];
      ASSERT_EQ(unit.steps.begin, steps_done);
      ASSERT_GT(unit.steps.size(), 0);
      steps_done = unit.steps.end;
    }
    std::map<std::pair<Index, Index>, Index> expected;
    for (Index row = job.rows.begin; row < job.rows.end; row += block_side) {
      for (Index column = 0; column <= row; column += block_side) expected[{row, column}] = job.planes.steps;
    }
    ASSERT_EQ(covered, expected);
  }
}

TEST(Arithmetic, TheLargestResultFitsItsFixedPoint) {
  for (Index const variants : {Index{1}, (Index{1} << 20) - 1, Index{1} << 20, grm_max_variants}) {
    EXPECT_LT(std::ldexp(4.0 * static_cast<double>(variants), fraction_bits_for(variants)), std::ldexp(1.0, 63));
  }
  EXPECT_EQ(fraction_bits_for(1000000), 41);
  EXPECT_EQ(fraction_bits_for(grm_max_variants), 32);
}

TEST(Arithmetic, RefusesDataTooRareForItsFixedPoint) {
  GenotypeSource const source{1000000, 100000000};
  GrmOutput const output;
  GrmOptions const options(GrmMethod::vanraden);
  Task const task{source, output, options, {}};
  auto const with_frequency = [&](Index alleles) {
    VariantStatistics const each = task.weighing(nullptr).of(0, alleles, source.num_samples);
    auto const count = static_cast<Fixed>(source.num_variants);
    return scaling_for(task, {0, each.totals.variances * count, count, 0});
  };
  EXPECT_TRUE(refuses("too rare", [&] { with_frequency(200); }));
  EXPECT_NEAR(std::ldexp(with_frequency(2000).divisor, -task.fraction_bits()), 1e8 * 2 * 0.001 * 0.999, 0.01);
}

TEST(Arithmetic, TrianglePositionsPassTwoToThe31) { EXPECT_EQ(Destination{}.position(500000, 7), 125000250007); }

}  // namespace
}  // namespace bitkin::test
