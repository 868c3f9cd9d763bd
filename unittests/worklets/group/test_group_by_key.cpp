#include "unittests/support/assocs.hpp"

#include <bitkin/worklets/group_by_key.hpp>

namespace bitkin::test {
namespace {

template <class Value>
ArrayHandle<Value> numbers(Index count) {
  std::vector<Value> values;
  values.reserve(count);
  for (Index i = 0; i < count; ++i) values.push_back(Value(i));
  return ArrayHandle<Value>(std::move(values));
}

template <class Key, class Value, class Offset = int>
void expect_grouped(Index num_keys, std::vector<Index> const& keys) {
  SCOPED_TRACE(fmt::format("{} keys of {} bytes, {} values of {}", num_keys, sizeof(Key), keys.size(), sizeof(Value)));
  auto const count = static_cast<Index>(keys.size());
  Multimap<Value> const expected = numbered<Value>(keys, num_keys);
  on_every_device([&](auto const& space) {
    GroupWorkspace workspace;
    ArrayHandle<Key> const narrow(std::vector<Key>(keys.begin(), keys.end()));
    auto const grouping = group_by_key<Offset>(space, num_keys, narrow, numbers<Value>(count), workspace);
    EXPECT_EQ(grouping.num_keys(), num_keys);
    EXPECT_EQ(grouping.capacity(), count);
    EXPECT_TRUE(holds(to_host(space, grouping), expected, Order::kept));
    EXPECT_LE(workspace.bytes(), 2 * count * Index{sizeof(Key) + sizeof(Value)} + 8192);
  });
}

TEST(GroupByKey, EqualsAMultimapOnAwkwardShapes) {
  unsigned seed = 0;
  for (Index const num_keys : {1, 2, 16, 17, 256, 257, 511, 512, 4097, 65536, 65537}) {
    for (Index const count : {0, 1, 33, 1025, 32768, 32769, 36864}) {
      expect_grouped<int, int>(num_keys, random_keys(count, {0, num_keys}, ++seed));
    }
  }
  expect_grouped<int, int>(0, {});
}

TEST(GroupByKey, TakesFewPairsAmongManyKeys) {
  expect_grouped<int, int>(16000000, random_keys(10, {0, 16000000}, 1));
  expect_grouped<int, int>(17000001, random_keys(50000, {0, 17000001}, 2));
}

TEST(GroupByKey, TakesSkewedAndSortedKeys) {
  for (Index const count : {20000, 70001}) {
    for (Index const key : {0, 255, 99999}) expect_grouped<int, int>(100000, std::vector<Index>(count, key));
    std::vector<Index> keys = random_keys(count, {0, 100000}, 3);
    for (Index i = 0; i < count; ++i) keys[i] >>= i % 17;
    expect_grouped<int, int>(100000, keys);
    std::sort(keys.rbegin(), keys.rend());
    expect_grouped<int, int>(100000, keys);
  }
}

TEST(GroupByKey, TakesAnyIntegerKeyAndAnyValue) {
  for (Index const count : {1000, 50001}) {
    expect_grouped<std::uint8_t, std::uint8_t>(256, random_keys(count, {0, 256}, 4));
    expect_grouped<std::int8_t, Bytes<3>, std::uint64_t>(70000, random_keys(count, {0, 128}, 5));
    expect_grouped<std::uint16_t, std::uint16_t, unsigned>(65536, random_keys(count, {0, 65536}, 6));
    expect_grouped<Index, double, Index>(300000, random_keys(count, {0, 300000}, 7));
    expect_grouped<unsigned, Bytes<24>>(1000, random_keys(count, {0, 1000}, 8));
  }
}

/// Too many pairs for a multimap, and enough for several tiles in each group of the GPU's radix sort.
TEST(GroupByKey, KeepsTheOrderOfMillionsOfPairs) {
  constexpr Index count = 9000001;
  for (Index const num_keys : {5, 1 << 21}) {
    ArrayHandle<Index> const keys = array_of(random_keys(count, {0, num_keys}, 9));
    on_every_device([&](auto const& space) {
      auto const found = to_host(space, group_by_key(space, num_keys, keys, counting_array<int>(count)));
      std::vector<int> next(found.offsets().data(), found.offsets().data() + num_keys);
      int i = 0;
      for (Index const key : keys.read_portal()) {
        int const place = next[key]++;
        ASSERT_TRUE(place >= 0 && place < count && found.data()[place] == i++) << key;
      }
      EXPECT_TRUE(std::equal(next.begin(), next.end(), found.offsets().data() + 1));
      keys.release_device();
    });
  }
}

template <class Key>
void expect_refused(Index num_keys, std::vector<Index> const& keys, std::string const& figures) {
  on_every_device([&](auto const& space) {
    Grouping<int, int, typename std::decay_t<decltype(space)>::memory_space> result;
    GroupWorkspace workspace;
    ArrayHandle<Key> const narrow(std::vector<Key>(keys.begin(), keys.end()));
    try {
      group_by_key(space, num_keys, narrow, numbers<int>(narrow.size()), result, workspace);
      ADD_FAILURE() << figures;
    } catch (AssocError const& error) {
      EXPECT_EQ(figures_of(error.status()), figures);
    }
    EXPECT_TRUE(holds(to_host(space, result), numbered<int>(keys, num_keys), Order::kept)) << figures;
  });
}

TEST(GroupByKey, GroupsTheOtherPairsAndThrowsAtAKeyOutOfRange) {
  for (Index const count : {100, 50000}) {
    for (Index const num_keys : {8, 512, 70000}) {
      std::vector<Index> keys = random_keys(count, {0, min(num_keys, 30000)}, 10);
      keys.back() = num_keys;
      expect_refused<int>(num_keys, keys, fmt::format("{}/{} 1 0 0 0", num_keys + 1, count));
      keys.back() = Index{1} << 32;
      expect_refused<Index>(num_keys, keys, fmt::format("{}/{} 1 0 0 0", (Index{1} << 32) + 1, count));
      keys.back() = keys.front() = -1;
      expect_refused<std::int16_t>(num_keys, keys, fmt::format("{}/{} 2 0 2 0", num_keys, count - 2));
      expect_refused<std::uint64_t>(num_keys, keys, fmt::format("{}/{} 2 0 0 0", INT64_MAX, count));
    }
  }
  expect_refused<int>(0, {0, 3}, "4/2 2 0 0 0");
}

TEST(GroupByKey, RefusesBadArgumentsBeforeAllocating) {
  Kokkos::DefaultExecutionSpace const space;
  auto const group = [&](Index num_keys, Index keys, Index values) {
    return [=] { group_by_key(space, num_keys, constant_array(keys, 0), constant_array(values, 0)); };
  };
  EXPECT_TRUE(refuses("there are 3 keys but 2 values", group(1, 3, 2)));
  EXPECT_TRUE(refuses("cannot hold -1 keys", group(-1, 3, 3)));
  EXPECT_TRUE(refuses("need 64-bit offsets", group(1, Index{1} << 31, Index{1} << 31)));
}

TEST(GroupByKey, ReusesOnlyAResultThatNothingShares) {
  GroupWorkspace workspace;
  on_every_device([&](auto const& space) {
    std::vector<Index> const keys = random_keys(40000, {0, 1000}, 11);
    std::vector<Index> const fewer = random_keys(39000, {0, 1000}, 12);
    using Memory = typename std::decay_t<decltype(space)>::memory_space;
    Grouping<int, int, Memory> result;
    group_by_key(space, 1000, array_of(keys), numbers<int>(40000), result, workspace);
    auto const memory = [&] { return std::tuple(result.data(), result.offsets().data(), workspace.bytes()); };
    auto const before = memory();
    group_by_key(space, 1000, array_of(fewer), numbers<int>(39000), result, workspace);
    EXPECT_EQ(memory(), before);

    auto const shared = result;
    group_by_key(space, 1000, array_of(keys), numbers<int>(40000), result, workspace);
    EXPECT_TRUE(holds(to_host(space, shared), numbered<int>(fewer, 1000), Order::kept));
    EXPECT_TRUE(holds(to_host(space, result), numbered<int>(keys, 1000), Order::kept));

    // The input is the result's own contents, a permutation, in an unmanaged View that use_count does not see.
    Kokkos::View<int const*, Memory> const own(result.data(), 40000);
    group_by_key(space, 40000, own, own, result, workspace);
    auto const identity = to_host(space, result);
    for (int i = 0; i < 40000; ++i) ASSERT_TRUE(identity.offset(i) == i && identity.data()[i] == i) << i;
  });
}

TEST(GroupByKey, TakesStridedAndUnalignedViews) {
  on_every_device([](auto const& space) {
    using Memory = typename std::decay_t<decltype(space)>::memory_space;
    constexpr Index count = 33001;
    std::vector<Index> const table = random_keys(2 * count, {0, 300}, 13);
    std::vector<Index> column;
    std::vector<unsigned char> bytes(1);
    for (Index i = 0; i < count; ++i) {
      column.push_back(table[2 * i + 1]);
      for (unsigned char const byte : Bytes<4>(i).bytes) bytes.push_back(byte);
    }
    auto const table_token = array_of(table).prepare_for_input(space);
    auto const byte_token = ArrayHandle<unsigned char>(std::move(bytes)).prepare_for_input(space);
    Kokkos::View<Index const**, Kokkos::LayoutRight, Memory> const rows(table_token.view().data(), count, 2);
    Kokkos::View<Bytes<4> const*, Memory> const values(reinterpret_cast<Bytes<4> const*>(byte_token.view().data() + 1),
                                                       count);
    auto const grouping = group_by_key(space, 300, Kokkos::subview(rows, Kokkos::ALL, 1), values);
    EXPECT_TRUE(holds(to_host(space, grouping), numbered<Bytes<4>>(column, 300), Order::kept));
  });
}

/// Pair i has key i % 1000 and value i / 1000 % 251.
struct Remainder {
  KOKKOS_FUNCTION std::uint16_t operator()(Index i) const { return static_cast<std::uint16_t>(i % 1000); }
};
struct Quotient {
  KOKKOS_FUNCTION std::uint8_t operator()(Index i) const { return static_cast<std::uint8_t>(i / 1000 % 251); }
};

template <class Result>
struct FindPair {
  static constexpr char const* label = "test::find_pair";
  using Signature = void(FieldIn, Reduction);
  Result result;
  Index spacing;

  KOKKOS_FUNCTION void operator()(Index i, Index& found) const {
    Span<std::uint8_t const> const values = result[Remainder()(i) * spacing];
    found += i / 1000 < values.size() && values[i / 1000] == Quotient()(i);
  }
};

struct Spread {
  Index spacing;
  KOKKOS_FUNCTION Index operator()(std::uint16_t key) const { return key * spacing; }
};

template <class Offset, class Keys>
void expect_every_pair(Index spacing, Keys const& keys) {
  Kokkos::DefaultExecutionSpace const space;
  auto const items = counting_array(keys.size());
  auto const result = group_by_key<Offset>(space, 1000 * spacing, keys, transform_array(items, Quotient()));
  Index found = 0;
  Invoker const invoke(space);
  invoke(FindPair<std::decay_t<decltype(result)>>{result, spacing}, items, Kokkos::Sum<Index>(found));
  EXPECT_EQ(found, keys.size());
  EXPECT_EQ(total_size(space, result), keys.size());
}

TEST(GroupByKeyAtScale, TakesMoreThanTwoToThe32PairsOrKeys) {
  if (AnySpace().on_host() || free_gpu_memory(current_gpu()) < Index{40} << 30) GTEST_SKIP() << "needs a 40 GiB GPU";
  auto const keys = [](Index count) { return transform_array(counting_array(count), Remainder()); };
  expect_every_pair<unsigned>(1, keys(3000000001));
  expect_every_pair<Index>(1, keys(4400000001));
  for (Index const spacing : {4200000, 4400000}) {
    expect_every_pair<unsigned>(spacing, transform_array(keys(50001), Spread{spacing}));
  }
}

TEST(Invert, GivesEachValueItsKeysInRisingOrder) {
  on_every_device([](auto const& space) {
    for (auto const& [num_keys, count] : {std::pair<Index, Index>(0, 0), {4000, 14000}, {60000, 50}, {3, 40001}}) {
      std::vector<Index> const keys = random_keys(count, {0, num_keys}, 14);
      std::vector<Index> const values = random_keys(count, {0, 64000}, 15);
      auto const forward = group_by_key(space, num_keys, array_of(keys), array_of(values));
      Multimap<std::uint16_t> expected;
      for (auto const& [key, i] : numbered<Index>(keys, num_keys)) expected.emplace(values[i], key);
      EXPECT_TRUE(holds(to_host(space, invert<std::uint16_t>(space, forward, 64000)), expected, Order::kept));
    }
    OneToManyAssoc<Index, int, typename std::decay_t<decltype(space)>::memory_space> const oversized(space, 65537, 99);
    build_numbered<Index>(space, oversized, {65536, 7});
    EXPECT_TRUE(holds(to_host(space, invert(space, oversized, 2)), Multimap<int>{{0, 65536}, {1, 7}}, Order::kept));
    EXPECT_TRUE(refuses<AssocError>("2 keys are needed, but it has 1", [&] { invert(space, oversized, 1); }));
    EXPECT_TRUE(refuses("more than 16 bits", [&] { invert<std::uint16_t>(space, oversized, 2); }));
  });
}

}  // namespace
}  // namespace bitkin::test
