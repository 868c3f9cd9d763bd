// Arrays on several CUDA instances. Each test stalls one stream, so that a missing wait gives a wrong value.

#include "unittests/support/arrays.hpp"
#include "unittests/support/gate.hpp"

#include <bitkin/core/invoker.hpp>
#include <bitkin/core/pools.hpp>

namespace bitkin::test {
namespace {

class Streams : public testing::Test {
 protected:
  /// Loading a kernel or allocating may synchronize the whole GPU and hide a fault, so the first run is a warm-up.
  template <class Body>
  void run_twice(Body const& body) {
    body([] {});
    Gate gate;
    body([&] { gate.hold(slow.cuda_stream(), std::chrono::milliseconds(50)); });
  }

  std::vector<Kokkos::Cuda> const instances = Kokkos::Experimental::partition_space(Kokkos::Cuda(), std::vector{1, 1});
  Kokkos::Cuda const& slow = instances[0];
  Kokkos::Cuda const& fast = instances[1];
};

TEST_F(Streams, AReaderWaitsForTheWriter) {
  run_twice([&](auto const& hold) {
    Ints const array;
    set_on(fast, array, 2, 0);
    hold();
    add_on(slow, array, 5);
    EXPECT_EQ(seen_on(fast, array), (Values{5, 6}));
  });
}

TEST_F(Streams, AWriterWaitsForEveryReader) {
  run_twice([&](auto const& hold) {
    Ints const array;
    Ints const copy;
    set_on(fast, array, 2, 0);
    hold();
    Invoker{slow}.copy(array, copy);
    add_on(fast, array, 5);
    EXPECT_EQ(values_of(copy), (Values{0, 1}));
  });
}

TEST_F(Streams, TheHostWaitsForAnUploadBeforeWriting) {
  Kokkos::View<int*, PinnedSpace> const pinned("test::pinned", 1 << 20);
  for (Ints const& array : {Ints::wrap(pinned), Ints(Values(1 << 20)), Ints(Values(10))}) {
    run_twice([&](auto const& hold) {
      Ints const copy;
      array.write_portal()[9] = 1;
      hold();
      Invoker{slow}.copy(array, copy);
      array.write_portal()[9] = 2;
      EXPECT_EQ(copy.read_portal()[9], 1);
    });
  }
}

TEST_F(Streams, MemoryOfADestroyedArrayIsNotReusedWhileItIsRead) {
  run_twice([&](auto const& hold) {
    Ints const copy;
    {
      Ints const array;
      set_on(fast, array, 1000, 7);
      hold();
      Invoker{slow}.copy(array, copy);
    }
    Ints const next;
    set_on(fast, next, 1000, 0);
    fast.fence();
    EXPECT_EQ(copy.read_portal()[0], 7);
  });
}

TEST_F(Streams, ReadersDoNotWaitForEachOtherNorTheHostForThem) {
  Ints const array(Values{1, 2});
  EXPECT_EQ(seen_on(fast, array), (Values{1, 2}));
  Ints const copy;
  Invoker{slow}.copy(array, copy);
  Gate gate;
  gate.hold(slow.cuda_stream());
  Invoker{slow}.copy(array, copy);
  EXPECT_EQ(seen_on(fast, array), (Values{1, 2}));
  EXPECT_EQ(values_of(array), (Values{1, 2}));
  EXPECT_EQ(cudaStreamQuery(slow.cuda_stream()), cudaErrorNotReady);
}

TEST_F(Streams, TemporaryArraysAllocateOnce) {
  auto const step = [&] {
    Ints const temporary(Values(1 << 20, 1));
    add_on(slow, temporary, 1);
    EXPECT_EQ(temporary.read_portal()[5], 2);
    return pool_usage(PoolKind::device).allocations + pool_usage(PoolKind::pinned).allocations;
  };
  Index const after_first = step();
  step();
  EXPECT_EQ(step(), after_first);
}

}  // namespace
}  // namespace bitkin::test
