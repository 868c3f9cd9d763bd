#include "unittests/support/arrays.hpp"

#include <array>
#include <numeric>

namespace bitkin::test {
namespace {

using Arrays = OnEachSpace;

TEST_P(Arrays, MoveOnlyWhenTheSideAskedForIsStale) {
  Ints const array(Values{1, 2, 3});
  EXPECT_EQ(array.location(), Location::host);
  EXPECT_FALSE(array.has_device_copy());

  EXPECT_EQ(seen_on_device(array), (Values{1, 2, 3}));
  EXPECT_EQ(seen_on_device(array), (Values{1, 2, 3}));
  EXPECT_EQ(values_of(array), (Values{1, 2, 3}));
  EXPECT_EQ(array.location(), Location::both);
  EXPECT_EQ(copies_of(array), "1/0");

  add_on_device(array, 10);
  add_on_device(array, 10);
  EXPECT_EQ(array.location(), Location::device);
  EXPECT_EQ(values_of(array), (Values{21, 22, 23}));
  array.write_portal()[1] = 5;
  EXPECT_EQ(array.location(), Location::host);
  EXPECT_EQ(copies_of(array), "1/1");

  EXPECT_EQ(seen_on_device(array), (Values{21, 5, 23}));
  EXPECT_EQ(array.traffic().uploaded_bytes, 24);
  EXPECT_EQ(array.traffic().downloaded_bytes, 12);
}

TEST_P(Arrays, OutputUploadsNothing) {
  Ints const array(Values{1, 2, 3});
  Traffic const before = total_traffic();
  set_on_device(array, 3, 7);
  set_on_device(array, 2, 8);
  EXPECT_EQ(values_of(array), (Values{8, 9}));
  EXPECT_EQ(copies_of(array), "0/1");
  EXPECT_EQ(total_traffic().downloaded_bytes - before.downloaded_bytes, 8);
  EXPECT_EQ(total_traffic().uploads, before.uploads);
}

struct Odd {
  char letters[3];
};

TEST_P(Arrays, FillsTransferNothing) {
  ArrayHandle<Odd> const odd(5, Odd{{'a', 'b', 'c'}});
  EXPECT_EQ(odd.location(), Location::nowhere);
  EXPECT_EQ(odd.read_portal()[4].letters[2], 'c');

  Ints const array(3, 4);
  EXPECT_EQ(seen_on_device(array), (Values{4, 4, 4}));
  EXPECT_EQ(values_of(array), (Values{4, 4, 4}));
  add_on_device(array, 1);
  array.fill(9);
  EXPECT_EQ(values_of(array), (Values{9, 9, 9}));
  EXPECT_EQ(values_of(array.deep_copy()), (Values{9, 9, 9}));
  EXPECT_EQ(copies_of(array), "0/0");
}

TEST_P(Arrays, AreResizedAndCopiedWhereTheyAre) {
  Ints const array;
  set_on_device(array, 3, 1);
  array.resize(5, -1);
  Ints const copy = array.deep_copy();
  array.resize(2);
  EXPECT_EQ(copy.location(), Location::device);
  EXPECT_EQ(copies_of(array), "0/0");
  EXPECT_EQ(values_of(array), (Values{1, 2}));
  EXPECT_EQ(values_of(copy), (Values{1, 2, 3, -1, -1}));
  EXPECT_NE(copy, array);
  EXPECT_EQ(Ints(array), array);
}

TEST_P(Arrays, SaveTheDeviceCopyBeforeReleasingIt) {
  Ints const array;
  set_on_device(array, 2, 5);
  array.release_device();
  EXPECT_FALSE(array.has_device_copy());
  EXPECT_EQ(values_of(array), (Values{5, 6}));
  seen_on_device(array);
  array.release_device();
  EXPECT_EQ(copies_of(array), "1/1");
  array.release();
  EXPECT_EQ(array.size(), 0);
  EXPECT_EQ(seen_on_device(array), Values{});
}

TEST_P(Arrays, AdoptAndWrapWithoutCopying) {
  Values adopted{1, 2, 3};
  int const* const address = adopted.data();
  EXPECT_EQ(Ints(std::move(adopted)).read_portal().data(), address);

  Values own{1, 2, 3};
  Ints const wrapped = Ints::wrap(own.data(), 3);
  add_on_device(wrapped, 1);
  EXPECT_EQ(own[0], 1);
  wrapped.sync_to_host();
  EXPECT_EQ(own, (Values{2, 3, 4}));
  wrapped.fill(6);
  EXPECT_EQ(own, (Values{6, 6, 6}));
  own[1] = 7;
  EXPECT_EQ(values_of(wrapped.deep_copy()), (Values{6, 7, 6}));

  Ints outliving;
  {
    Kokkos::View<int*, Kokkos::HostSpace> const view("test::view", 2);
    view(1) = 8;
    outliving = Ints::wrap(view);
    EXPECT_EQ(outliving.read_portal().data(), view.data());
  }
  EXPECT_EQ(seen_on_device(outliving), (Values{0, 8}));
}

TEST_P(Arrays, WrapAViewAsTheDeviceCopy) {
  space().visit([&](auto const& instance) {
    Kokkos::View<int*, typename std::decay_t<decltype(instance)>::memory_space> const view("test::view", 3);
    Kokkos::deep_copy(instance, view, 2);
    Ints const array = Ints::wrap(instance, view);
    EXPECT_EQ(array.location(), Location::device);
    array.write_portal()[2] += 1;
    {
      auto const token = array.prepare_for_input(instance);
      EXPECT_EQ(token.view().data(), view.data());
    }
    EXPECT_EQ(seen_on_device(array), (Values{2, 2, 3}));
    EXPECT_EQ(copies_of(array), "1/1");
    array.write_portal()[0] = 9;
    array.release_device();
    EXPECT_EQ(values_of(Ints::wrap(instance, view)), (Values{9, 2, 3}));
  });
}

TEST_P(Arrays, RefuseToResizeWrappedMemoryOrWriteConstMemory) {
  Values own{1, 2, 3};
  Ints const wrapped = Ints::wrap(own.data(), 3);
  EXPECT_TRUE(refuses("4 values are needed, but the array is fixed at 3", [&] { wrapped.resize(4); }));
  EXPECT_TRUE(refuses("wraps the caller's memory", [&] { set_on_device(wrapped, 2, 0); }));
  EXPECT_TRUE(refuses("fixed at 3", [&] { wrapped.deep_copy_from(Ints(9, 1)); }));
  EXPECT_EQ(values_of(wrapped), (Values{1, 2, 3}));

  Ints const constant = Ints::wrap(std::as_const(own).data(), 3);
  EXPECT_TRUE(refuses("const memory", [&] { constant.write_portal(); }));
  EXPECT_TRUE(refuses("const memory", [&] { add_on_device(constant, 1); }));
  EXPECT_TRUE(refuses("const memory", [&] { constant.fill(1); }));
  EXPECT_TRUE(refuses("deep_copy: the array wraps const", [&] { constant.deep_copy_from(Ints(3, 1)); }));
  EXPECT_EQ(seen_on_device(constant), own);
  constant.release();
  constant.resize(1, 4);
  EXPECT_EQ(own, (Values{1, 2, 3}));
}

TEST_P(Arrays, RefuseInvalidSizesPointersAndUnwrittenValues) {
  Ints const array(Values{1});
  EXPECT_TRUE(refuses("cannot hold -1 values", [&] { array.allocate(-1); }));
  EXPECT_TRUE(refuses("cannot hold", [&] { array.resize(Index{1} << 62); }));
  EXPECT_TRUE(refuses("cannot hold", [&] { array.allocate(std::numeric_limits<Index>::min()); }));
  EXPECT_TRUE(refuses("cannot hold", [] { return Ints(std::numeric_limits<Index>::min()); }));
  EXPECT_TRUE(refuses("null pointer", [] { Ints::wrap(static_cast<int*>(nullptr), 2); }));
  Kokkos::View<int**, Kokkos::LayoutRight, Kokkos::HostSpace> const table("test::table", 3, 4);
  EXPECT_TRUE(refuses("4 apart", [&] { Ints::wrap(Kokkos::subview(table, Kokkos::ALL, 0)); }));
  EXPECT_TRUE(refuses<Error>("1073741824 MiB", [&] { set_on_device(array, Index{1} << 48, 0); }));
  EXPECT_EQ(values_of(array), Values{1});

  array.allocate(1);
  EXPECT_TRUE(refuses("never written", [&] { array.read_portal(); }));
  EXPECT_TRUE(refuses("never written", [&] { seen_on_device(array); }));
}

TEST_P(Arrays, ThrowOnEveryConflictAndChangeNothing) {
  Ints const array(Values{1, 2, 3});
  space().visit([&](auto const& instance) {
    using Action = std::function<void()>;
    std::vector<Action> const reads{[&] { array.read_portal(); }, [&] { array.prepare_for_input(instance); },
                                    [&] { array.deep_copy(); }, [&] { array.sync_to_host(); }};
    std::vector<Action> const writes{[&] { array.write_portal(); },
                                     [&] { array.prepare_in_place(instance); },
                                     [&] { array.prepare_for_output(instance, 9); },
                                     [&] { array.allocate(9); },
                                     [&] { array.resize(9); },
                                     [&] { array.fill(9); },
                                     [&] { array.deep_copy_from(Ints(Values{9})); },
                                     [&] { array.release_device(); },
                                     [&] { array.release(); }};
    auto const hold = [&](auto const& /*claim*/, char const* name, bool shared) {
      for (Action const& read : reads) {
        EXPECT_EQ(static_cast<bool>(refuses<AccessError>(name, read)), !shared);
      }
      for (Action const& write : writes) EXPECT_TRUE(refuses<AccessError>(name, write));
    };
    hold(array.read_portal(), "conflicts with read_portal", true);
    hold(array.prepare_for_input(instance), "conflicts with prepare_for_input", true);
    hold(array.write_portal(), "conflicts with write_portal", false);
    hold(array.prepare_in_place(instance), "conflicts with prepare_in_place", false);
  });
  EXPECT_EQ(values_of(array), (Values{1, 2, 3}));
}

TEST_P(Arrays, AreKeptAliveByAPortal) {
  auto const portal = Ints(Values{4, 5}).read_portal();
  EXPECT_EQ(std::accumulate(portal.begin(), portal.end(), 0), 9);
}

TEST_P(Arrays, GivePortalsWithinAHostKernel) {
  constexpr int size = 1000003;
  Ints const filled(size, 7);
  Ints const computed;
  set_on_device(computed, size, 1);
  std::array<int, 4> sums{};
  Kokkos::parallel_for("test::portals", range_policy(Kokkos::DefaultHostExecutionSpace(), 4),
                       [&](Index i) { sums[i] = filled.read_portal()[size - 1] + computed.read_portal()[i]; });
  EXPECT_EQ(sums, (std::array{8, 9, 10, 11}));
}

TEST_P(Arrays, SurviveARoundTripAtAnySize) {
  for (Index const size : {0, 1, 65535, 65536, 65537, 262145, 1048576, 9000001}) {
    Values values(size);
    std::iota(values.begin(), values.end(), 3);
    Ints const array{Values(values)};
    add_on_device(array, 2);
    // The upload must have finished reading the host copy, which this download overwrites.
    for (int& value : values) value += 2;
    EXPECT_TRUE(values_of(array) == values) << size;
  }
}

INSTANTIATE_TEST_SUITE_P(, Arrays, testing::ValuesIn(AnySpace::names()), name_of_space);

TEST(SingleCopy, HostSpacesWorkInTheHostCopy) {
  Values own{1, 2};
  Ints const array = Ints::wrap(own.data(), 2);
  add_on(Kokkos::DefaultHostExecutionSpace(), array, 1);
  EXPECT_EQ(values_of(array), (Values{2, 3}));
  EXPECT_EQ(array.location(), Location::host);
  EXPECT_FALSE(array.has_device_copy());
  EXPECT_EQ(copies_of(array), "0/0");
}

}  // namespace
}  // namespace bitkin::test
