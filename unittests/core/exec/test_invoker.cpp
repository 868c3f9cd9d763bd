#include "unittests/support/arrays.hpp"

#include <bitkin/core/invoker.hpp>

#include <numeric>
#include <random>

namespace bitkin::test {
namespace {

class Worklets : public OnEachSpace {
 protected:
  Invoker<> const invoke{space()};
};

Values random_values(Index size, int below, unsigned seed) {
  std::mt19937 random(seed);
  Values values(size);
  for (int& value : values) value = static_cast<int>(random() % below);
  return values;
}

constexpr Index awkward_sizes[] = {0, 1, 31, 33, 1025, 100003};

struct Mix {
  static constexpr char const* label = "test::mix";
  using Signature = void(FieldOut, FieldIn, InputIndex, FieldInOut);

  KOKKOS_FUNCTION void operator()(int& out, int in, Index i, int& sum) const {
    out = 2 * in + static_cast<int>(i);
    sum += in;
  }
};

TEST_P(Worklets, SizeOutputsAndMoveOnlyWhatTheyRead) {
  for (Index const size : awkward_sizes) {
    Values const values = random_values(size, 1000, 1);
    Ints const in{Values(values)};
    Ints const sums(size, 5);
    Ints const out(Values{1, 2});
    invoke(Mix{}, out, in, sums);
    invoke(Mix{}, out, in, sums);
    EXPECT_EQ(copies_of(in) + copies_of(sums) + copies_of(out), size == 0 ? "0/00/00/0" : "1/00/00/0");
    Values expected_out = values;
    Values expected_sums = values;
    for (int i = 0; i < size; ++i) {
      expected_out[i] = 2 * values[i] + i;
      expected_sums[i] = 2 * values[i] + 5;
    }
    EXPECT_TRUE(values_of(out) == expected_out && values_of(sums) == expected_sums) << size;
  }
}

TEST_P(Worklets, RefuseBadArgumentsBeforeTouchingAny) {
  Ints const out(Values{7});
  Ints const three(Values{1, 2, 3});
  Ints const two(Values{1, 2});
  EXPECT_TRUE(
      refuses("test::mix: argument 3 has 2 values, but argument 2 has 3", [&] { invoke(Mix{}, out, three, two); }));
  EXPECT_TRUE(
      refuses<AccessError>("test::mix, argument 2: ArrayHandle: a worklet's input conflicts with a worklet's output",
                           [&] { invoke(Mix{}, three, three, Ints(3)); }));
  {
    auto const held = two.write_portal();
    EXPECT_TRUE(refuses<AccessError>("argument 3", [&] { invoke(Mix{}, out, Ints(2), two); }));
  }
  int fixed[1] = {4};
  EXPECT_TRUE(refuses("argument 1: ArrayHandle: a worklet's output: 3 values are needed, but the array is fixed at 1",
                      [&] { invoke(Mix{}, Ints::wrap(fixed, 1), three, Ints(3)); }));
  EXPECT_EQ(values_of(out), Values{7});
  EXPECT_EQ(values_of(three), (Values{1, 2, 3}));
  EXPECT_EQ(copies_of(three), "0/0");
}

TEST_P(Worklets, KeepTheirOutputsWhenMemoryRunsOut) {
  Ints const out(Values{1, 2});
  Ints const vast(Index{1} << 48, 0);
  EXPECT_TRUE(refuses<Error>("1073741824 MiB", [&] { invoke.copy(permutation_array(Ints(2), vast), out); }));
  EXPECT_TRUE(refuses<Error>("1073741824 MiB", [&] { invoke.copy(counting_array(vast.size()), out); }));
  EXPECT_EQ(values_of(out), (Values{1, 2}));
}

TEST_P(Worklets, ReadOneArrayTwiceAfterAnotherSpaceWroteIt) {
  for (std::string const& other : AnySpace::names()) {
    Ints const array;
    set_on(AnySpace::named(other), array, 2, 0);
    auto const held = array.read_portal();
    Ints const out;
    invoke.copy(permutation_array(array, array), out);
    EXPECT_EQ(values_of(out), (Values{0, 1})) << other;
  }
}

struct UpdateAtomically {
  static constexpr char const* label = "test::atomics";
  using Signature = void(FieldIn, InputIndex, WholeArrayIn, AtomicArray, AtomicArray, WholeArrayOut);

  KOKKOS_FUNCTION void operator()(int key, Index i, Span<int const> weights, AtomicSpan<int> sums,
                                  AtomicSpan<int> results, Span<int> reversed) const {
    sums.add(key, weights[key]);
    results.min(0, key);
    results.max(1, key);
    if (results.compare_exchange(2, 0, 1) == 0) results.add(3, results.load(2));
    if (results.exchange(4, 1) == 0) results.add(3, 10);
    reversed[reversed.size() - 1 - i] = key;
  }
};

TEST_P(Worklets, ReachWholeAndAtomicArrays) {
  Values const keys = random_values(50001, 7, 2);
  Values const weights{1, 2, 3, 4, 5, 6, 7};
  Ints const sums(7);
  Ints const results(Values{99, -1, 0, 0, 0});
  Ints const reversed{Values(keys)};
  invoke(UpdateAtomically{}, Ints::wrap(keys.data(), 50001), Ints::wrap(weights.data(), 7), sums, results, reversed);
  Values expected(7);
  for (int const key : keys) expected[key] += weights[key];
  EXPECT_EQ(values_of(sums), expected);
  EXPECT_EQ(values_of(results), (Values{0, 6, 1, 11, 1}));
  EXPECT_TRUE(values_of(reversed) == Values(keys.rbegin(), keys.rend()));
  EXPECT_EQ(copies_of(reversed), "0/1");
  sums.allocate(7);
  EXPECT_TRUE(refuses("argument 3: ArrayHandle: a worklet's output: the array's 7 values were allocated but never",
                      [&] { invoke(UpdateAtomically{}, Ints(1), Ints(1), sums, results, reversed); }));
}

struct Square {
  KOKKOS_FUNCTION Index operator()(Index value) const { return value * value; }
};

TEST_P(Worklets, ReadAndScatterThroughImplicitArrays) {
  Ints const out;
  invoke.copy(constant_array(2, 4.0), out);
  EXPECT_EQ(values_of(out), (Values{4, 4}));
  invoke.copy(transform_array(counting_array(4, 5, -2), Square{}), out);
  EXPECT_EQ(values_of(out), (Values{25, 9, 1, 1}));

  Ints const places(Values{3, 0});
  Ints const gathered;
  invoke.copy(transform_array(permutation_array(places, out), Square{}), gathered);
  EXPECT_EQ(values_of(gathered), (Values{1, 625}));
  out.write_portal()[1] = -9;
  invoke.copy(counting_array(2), permutation_array(places, out));
  EXPECT_EQ(values_of(out), (Values{1, -9, 1, 0}));
  EXPECT_TRUE(refuses("argument 2 has 2 values, but argument 1 has 3",
                      [&] { invoke.copy(counting_array(3), permutation_array(places, out)); }));
  EXPECT_TRUE(refuses("cannot hold -1", [] { counting_array(-1); }));
  EXPECT_TRUE(refuses("do not fit in 32 bits", [] { counting_array(100000, 0, 100000); }));
  EXPECT_EQ(counting_array(5, -2000000000, 1000000000)[4], 2000000000);

  for (int const bad : {-1, 4}) {
    places.write_portal()[1] = bad;
    EXPECT_TRUE(refuses<WorkletError>("index is out of range (at index 1)", [&] {
      invoke.copy(transform_array(permutation_array(places, out), Square{}), gathered);
    }));
    EXPECT_TRUE(
        refuses<WorkletError>("(at index 1)", [&] { invoke.copy(counting_array(2), permutation_array(places, out)); }));
    EXPECT_EQ(values_of(out), (Values{1, -9, 1, 0}));
  }
}

struct Dot {
  static constexpr char const* label = "test::dot";
  using Signature = void(FieldIn, FieldIn, Reduction);
  KOKKOS_FUNCTION void operator()(int x, Index y, Index& sum) const { sum += x * y; }
};

struct Compact {
  static constexpr char const* label = "test::compact";
  using Signature = void(FieldIn, WholeArrayOut, Scan);

  KOKKOS_FUNCTION void operator()(int value, Span<int> kept, Prefix<Index> const& place) const {
    if (value % 2 == 0) return;
    if (place.is_final) kept[place.sum] = value;
    ++place.sum;
  }
};

TEST_P(Worklets, ReduceAndScan) {
  for (Index const size : awkward_sizes) {
    SCOPED_TRACE(size);
    Values const values = random_values(size, 1 << 30, 3);
    Ints const in{Values(values)};
    Index dot = -1;
    invoke(Dot{}, in, constant_array(size, Index{3}), Kokkos::Sum<Index>(dot));
    Index const total = std::accumulate(values.begin(), values.end(), Index{0});
    EXPECT_EQ(dot, 3 * total);

    std::vector<Index> expected(size);
    ArrayHandle<Index> const sums;
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), Index{0});
    EXPECT_EQ(invoke.exclusive_scan(in, sums), total);
    EXPECT_TRUE(values_of(sums) == expected);
    invoke.copy(in, sums);
    EXPECT_EQ(invoke.exclusive_scan(sums), total);
    EXPECT_TRUE(values_of(sums) == expected);

    std::inclusive_scan(values.begin(), values.end(), expected.begin(), std::plus<>(), Index{0});
    EXPECT_EQ(invoke.inclusive_scan(in, sums), total);
    EXPECT_TRUE(values_of(sums) == expected);
    invoke.copy(in, sums);
    EXPECT_EQ(invoke.inclusive_scan(sums), total);
    EXPECT_TRUE(values_of(sums) == expected);

    Ints const kept(size);
    Index count = -1;
    invoke(Compact{}, in, kept, &count);
    kept.resize(count);
    Values odd;
    std::copy_if(values.begin(), values.end(), std::back_inserter(odd), [](int value) { return value % 2 != 0; });
    EXPECT_TRUE(values_of(kept) == odd);
  }
}

/// Reverses each row by way of both levels of scratch memory.
struct ReverseRows {
  static constexpr char const* label = "test::reverse";
  using Signature = void(Team, InputIndex, WholeArrayInOut, FieldOut, Reduction);
  int width;

  template <class Member>
  KOKKOS_FUNCTION void operator()(Member const& team, Index row, Span<int> table, int& threads, Index& rows) const {
    auto* const near = static_cast<int*>(team.team_scratch(0).get_shmem(width * sizeof(int)));
    auto* const far = static_cast<int*>(team.team_scratch(1).get_shmem(width * sizeof(int)));
    auto const across = Kokkos::TeamVectorRange(team, width);
    Kokkos::parallel_for(across, [&](int i) { near[i] = table[row * width + i]; });
    team.team_barrier();
    Kokkos::parallel_for(across, [&](int i) { far[i] = near[width - 1 - i]; });
    team.team_barrier();
    Kokkos::parallel_for(across, [&](int i) { table[row * width + i] = far[i]; });
    Kokkos::single(Kokkos::PerTeam(team), [&] {
      threads = team.team_size();
      ++rows;
    });
  }
};

struct NumberTeams {
  static constexpr char const* label = "test::number";
  using Signature = void(FieldInOut, Team);

  template <class Member>
  KOKKOS_FUNCTION void operator()(int& value, Member const& team) const {
    Kokkos::single(Kokkos::PerTeam(team), [&] { value += team.league_rank(); });
  }
};

TEST_P(Worklets, RunAsTeamsWithScratch) {
  constexpr int width = 1003;
  constexpr Index bytes = width * sizeof(int);
  Index rows = -1;
  for (Teams const teams : {Teams{0, bytes, bytes}, Teams{37, bytes, bytes}, Teams{5, bytes, bytes, 2, 4},
                            Teams{3, bytes, bytes, 1 << 20}}) {
    Values expected = random_values(teams.count * width, 1000, 4);
    Ints const table{Values(expected)};
    Ints const threads;
    invoke(ReverseRows{width}, teams, table, threads, Kokkos::Sum<Index>(rows));
    for (auto row = expected.begin(); row != expected.end(); row += width) std::reverse(row, row + width);
    EXPECT_TRUE(values_of(table) == expected);
    EXPECT_EQ(rows, teams.count);
    ASSERT_EQ(threads.size(), teams.count);
    for (int const size : threads.read_portal()) EXPECT_TRUE(teams.size == 0 || size <= teams.size) << size;
  }
  Ints const numbers(3, 1);
  invoke(NumberTeams{}, numbers, Teams{3, 0, 0, 1 << 20});
  EXPECT_EQ(values_of(numbers), (Values{1, 2, 3}));
  EXPECT_TRUE(refuses("argument 1 has 3 values, but argument 2 has 4 teams",
                      [&] { invoke(NumberTeams{}, numbers, Teams{4}); }));
  invoke(ReverseRows{3}, Teams{1, 100, 12}, numbers, Ints(), Kokkos::Sum<Index>(rows));
  EXPECT_EQ(values_of(numbers), (Values{3, 2, 1}));
  EXPECT_TRUE(refuses("Teams::count", [&] { invoke(NumberTeams{}, numbers, Teams{Index{1} << 32}); }));
  EXPECT_TRUE(refuses("Teams::scratch_bytes", [&] { invoke(NumberTeams{}, numbers, Teams{3, 1 << 24}); }));
  EXPECT_TRUE(refuses("power of two", [&] { invoke(NumberTeams{}, numbers, Teams{3, 0, 0, 0, 3}); }));
}

struct RaiseFrom {
  static constexpr char const* label = "test::raise_from";
  using Signature = void(FieldIn, Errors);
  Index first_bad;

  KOKKOS_FUNCTION void operator()(Index i, RaiseError const& raise) const {
    if (i < first_bad) return;
    char long_message[300] = {};
    for (int c = 0; c < 299; ++c) long_message[c] = 'x';
    raise(i % 3 == 0 ? "a multiple of three" : i % 3 == 1 ? "one over" : long_message);
  }
};

TEST_P(Worklets, RaiseTheErrorWithTheLowestIndex) {
  constexpr Index size = 300000;
  for (Index const first : {0, 1, 2, 4097, 150000, 299999}) {
    try {
      invoke(RaiseFrom{first}, counting_array(size));
      ADD_FAILURE() << first;
    } catch (WorkletError const& error) {
      EXPECT_EQ(error.index(), first);
      EXPECT_EQ(error.message(), first % 3 == 0   ? "a multiple of three"
                                 : first % 3 == 1 ? "one over"
                                                  : std::string(255, 'x'));
      EXPECT_EQ(error.what(), fmt::format("test::raise_from: {} (at index {})", error.message(), first));
    }
    EXPECT_NO_THROW(invoke(RaiseFrom{size}, counting_array(size)));
  }
}

TEST_P(Worklets, RefuseViewsThatTheChosenSpaceCannotReach) {
  Kokkos::View<int*, Kokkos::HostSpace> const view("test::view", 2);
  auto const copy = [&] { invoke.copy(counting_array(2), view); };
  if (space().on_host()) {
    copy();
    EXPECT_EQ(view(1), 1);
  } else {
    EXPECT_TRUE(refuses("argument 2 has a View that", copy));
  }
}

INSTANTIATE_TEST_SUITE_P(, Worklets, testing::ValuesIn(AnySpace::names()), name_of_space);

/// nvcc allows no device lambda in a test's body, which is a private member function.
Values row_sums(Kokkos::View<int**> const& table) {
  Invoker const invoke{Kokkos::DefaultExecutionSpace()};
  using Table = Kokkos::View<int const**>;
  auto const sum_row = KOKKOS_LAMBDA(int& sum, Index row, Table const& rows) { sum += rows(row, 0) + rows(row, 1); };
  Kokkos::View<int**, Kokkos::LayoutRight> const sums("test::sums", table.extent(0), 2);
  auto const strided = Kokkos::subview(sums, Kokkos::ALL, 1);
  invoke(make_worklet<FieldInOut, InputIndex, WholeArrayIn>("test::rows", sum_row), strided, table);
  Ints const result;
  invoke.copy(strided, result);
  return values_of(result);
}

TEST(Invoker, TakesLambdasAndViewsOnOneSpace) {
  Kokkos::View<int**> const table("test::table", 3, 2);
  Kokkos::deep_copy(table, 4);
  EXPECT_EQ(row_sums(table), (Values{8, 8, 8}));
}

}  // namespace
}  // namespace bitkin::test
