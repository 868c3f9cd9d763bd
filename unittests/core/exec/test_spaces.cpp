// Choosing an execution space, timing it, and what Kokkos Tools see on it.

#include "unittests/support/arrays.hpp"
#include "unittests/support/labels.hpp"

#include <bitkin/core/invoker.hpp>
#include <bitkin/core/timer.hpp>

#include <thread>

namespace bitkin::test {
namespace {

TEST(AnySpace, IsChosenByNameAndNeverFallsBack) {
  EXPECT_EQ(AnySpace::named("auto"), AnySpace(Kokkos::DefaultExecutionSpace()));
  EXPECT_EQ(AnySpace::named("CPU"), AnySpace(Kokkos::DefaultHostExecutionSpace()));
  for (std::string const& name : AnySpace::names()) EXPECT_EQ(AnySpace::named(name).name(), name);
  EXPECT_TRUE(refuses("no execution space 'abacus'; choose from auto, cpu", [] { AnySpace::named("abacus"); }));
  if (AnySpace().on_host()) {
    EXPECT_TRUE(refuses<DeviceError>("has no gpu back end", [] { AnySpace::named("gpu"); }));
    EXPECT_TRUE(refuses<DeviceError>("has no Cuda back end", [] { AnySpace::named("cuda"); }));
  } else {
    EXPECT_FALSE(AnySpace::named("gpu").on_host());
  }
}

using Timers = OnEachSpace;

// Compares with another clock around the same interval, so that a slow machine cannot fail the test.
TEST_P(Timers, MeasureFromStartToStop) {
  using Clock = std::chrono::steady_clock;
  auto const pause = [&] {
    space().fence();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  };
  Timer timer(space());
  pause();
  Clock::time_point const before = Clock::now();
  timer.start();
  pause();
  double const running = timer.seconds();
  pause();
  timer.stop();
  double const stopped = timer.seconds();
  std::chrono::duration<double> const outside = Clock::now() - before;
  pause();
  timer.stop();
  EXPECT_GT(running, 0.019);
  EXPECT_GT(stopped, running + 0.019);
  EXPECT_LT(stopped, 1.01 * outside.count());
  EXPECT_EQ(timer.seconds(), stopped);
}

INSTANTIATE_TEST_SUITE_P(, Timers, testing::ValuesIn(AnySpace::names()), name_of_space);

std::vector<std::string> labels;

void note_label(char const* label, std::uint32_t /*device*/, std::uint64_t* /*kernel*/) { labels.emplace_back(label); }

TEST(Invoker, LaunchesUnderTheWorkletsLabel) {
  namespace tools = Kokkos::Tools::Experimental;
  Ints const array(Values{1, 2, 3});
  Ints const copy;
  OwnCallbacks const own;
  tools::set_begin_parallel_for_callback(note_label);
  tools::set_begin_parallel_scan_callback(note_label);
  Invoker<>().copy(array, copy);
  Invoker<>().inclusive_scan(copy);
  EXPECT_EQ(labels, (std::vector<std::string>{"bitkin::copy", "bitkin::inclusive_scan"}));
}

}  // namespace
}  // namespace bitkin::test
