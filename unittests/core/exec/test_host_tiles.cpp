#include "unittests/support/refusals.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

namespace bitkin::test {
namespace {

TEST(HostTiles, RunsEachTileOnce) {
  for (Index const count : {0, 1, 2, 63, 1000}) {
    std::vector<std::atomic<int>> visits(count);
    for_each_tile(count, 3, [&](Index tile) { ++visits[tile]; });
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), count);
  }
}

TEST(HostTiles, RunsTilesAtTheSameTime) {
  std::atomic<int> arrived{0};
  std::atomic<int> met{0};
  auto const deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  for_each_tile(2, 2, [&](Index) {
    ++arrived;
    while (arrived < 2 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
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

}  // namespace
}  // namespace bitkin::test
