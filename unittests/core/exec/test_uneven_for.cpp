#include "core/exec/uneven_for.hpp"
#include "unittests/support/labels.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>

namespace bitkin::test {
namespace {

TEST(UnevenFor, RunsEachIterationOnceOnNoMoreThreadsThanAllowed) {
  Kokkos::DefaultHostExecutionSpace const space;
  for (Index const count : {0, 1, 2, 63, 100003}) {
    for (Index const grain : {0, 1, 7, 1 << 20}) {
      for (int const threads : {0, 1, 2, 3}) {
        std::vector<std::atomic<int>> visits(count);
        std::vector<std::thread::id> ids(count);
        detail::uneven_for("test::uneven", space, count, grain, threads, [&](Index i) {
          ++visits.at(i);
          ids[i] = std::this_thread::get_id();
        });
        EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), count);
        EXPECT_LE(std::set(ids.begin(), ids.end()).size(), threads > 0 ? threads : space.concurrency());
      }
    }
  }
}

TEST(UnevenFor, RunsIterationsAtTheSameTime) {
  Kokkos::DefaultHostExecutionSpace const space;
  if (space.concurrency() < 2) GTEST_SKIP() << "Kokkos has one host thread";
  std::atomic<int> arrived{0};
  std::atomic<int> met{0};
  auto const deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  detail::uneven_for("test::uneven", space, 2, 1, 0, [&](Index /*i*/) {
    ++arrived;
    while (arrived < 2 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    if (arrived == 2) ++met;
  });
  EXPECT_EQ(met, 2);
}

#ifdef KOKKOS_ENABLE_SERIAL
TEST(UnevenFor, IsAKernelToKokkosToolsOnOneThreadToo) {
  OwnCallbacks const callbacks;
  static std::string launched;
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(
      [](char const* label, std::uint32_t /*device*/, std::uint64_t* /*kernel*/) { launched = label; });
  detail::uneven_for("test::uneven", Kokkos::Serial(), 100, 10, 1, [](Index /*i*/) {});
  EXPECT_EQ(launched, "test::uneven");
}
#endif

TEST(SharedTasks, OneThreadBeginsWithItsOwnTasksAndThenTakesAllOthers) {
  detail::SharedTasks tasks(10, 2, 3);
  std::vector<Index> order;
  tasks.work(1, [&](Index item) { order.push_back(item); });
  tasks.work(0, [&](Index item) { order.push_back(item); });
  EXPECT_EQ(order, (std::vector<Index>{2, 3, 4, 5, 6, 7, 8, 9, 0, 1}));
}

TEST(SharedTasks, GivesOutEachTaskOnceToMoreThreadsThanItHasQueues) {
  constexpr int num_threads = 150;
  for (Index const count : {1, 149, 100003}) {
    detail::SharedTasks tasks(count, 1, num_threads);
    std::vector<std::atomic<int>> visits(count);
    std::vector<std::thread> threads(num_threads);
    for (int own = 0; own < num_threads; ++own)
      threads[own] = std::thread([&, own] { tasks.work(own, [&](Index item) { ++visits.at(item); }); });
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), count);
  }
}

}  // namespace
}  // namespace bitkin::test
