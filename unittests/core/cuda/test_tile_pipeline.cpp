#include "core/cuda/tile_pipeline.hpp"
#include "unittests/support/refusals.hpp"

#include <algorithm>
#include <atomic>
#include <random>
#include <thread>

namespace bitkin::test {
namespace {

using namespace cuda;

TEST(TilePipelines, BeginOnlyWhenTheLeaderAllows) {
  std::mt19937 random(5);
  for (Index const count : {0, 1, 2, 63, 1000}) {
    for (int const threads : {1, 2, 0}) {
      std::vector<std::atomic<int>> visits(count);
      std::atomic<Index> allowed{0};
      std::thread::id const caller = std::this_thread::get_id();
      auto const visit = [&](Index tile) { visits[tile] += tile < allowed ? 1 : 100; };
      run_tile_pipeline(count, threads, visit, [&](TileGate& gate) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        for (Index done = 0; done < count;) {
          done = min(allowed.load(), count);
          gate.allow(allowed += static_cast<Index>(random() % 20));
          gate.complete(done);
          EXPECT_EQ(std::count(visits.begin(), visits.begin() + done, 1), done);
        }
      });
      EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), count);
    }
  }
}

TEST(TilePipelines, StopWhenTheLeaderOrATileThrows) {
  auto const body = [](Index tile) {
    if (tile == 17) throw InputError("tile 17");
  };
  EXPECT_TRUE(refuses("tile 17", [&] { run_tile_pipeline(99, 2, body, [](TileGate& gate) { gate.complete(99); }); }));
  EXPECT_TRUE(
      refuses("leader", [&] { run_tile_pipeline(99, 2, body, [](TileGate&) { throw InputError("leader"); }); }));
}

}  // namespace
}  // namespace bitkin::test
