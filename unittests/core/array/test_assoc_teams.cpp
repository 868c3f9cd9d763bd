// Associations of fixed size, steps within one team or thread, and a team's own counters.

#include "unittests/support/assocs.hpp"

#include <cstring>

namespace bitkin::test {
namespace {

using Small = FixedAssoc<int, 3, 4>;
static_assert(std::is_trivially_copyable_v<Small> && std::is_trivial_v<FixedAssoc<Bytes<3>, 0, 0, std::int64_t>>);

std::string message_of(AssocStatus const& status) { return AssocError("x", status).what(); }

TEST(FixedAssoc, KeepsAKeyThatIsFilledTooOftenOutOfItsNeighbours) {
  Small assoc{};
  for (Index const key : {0, 1, 2}) assoc.count(key);
  assoc.finalize();
  EXPECT_TRUE(assoc.fill(0, 10) && assoc.fill(1, 11));
  EXPECT_EQ(message_of(assoc.status()), "x: places counted but not filled: 1");
  EXPECT_TRUE(assoc.fill(2, 12));
  assoc.finalize();
  EXPECT_TRUE(assoc.status().complete());
  EXPECT_FALSE(assoc.fill(1, 13) || assoc.fill(1, 14));
  EXPECT_EQ(message_of(assoc.status()), "x: values lost because no place was counted for them: 2");
  EXPECT_TRUE(holds(assoc, Multimap<int>{{0, 10}, {1, 11}, {2, 12}}, Order::kept));
}

TEST(FixedAssoc, ReportsStepsOutOfOrder) {
  int const row[] = {7, 8};
  Small assoc{};
  assoc.count(0);
  EXPECT_EQ(message_of(assoc.status()), "x: it was never finalized");
  EXPECT_FALSE(assoc.fill(0, 1));
  assoc.finalize();
  assoc.count(1);
  EXPECT_EQ(assoc.append(row, 2), -1);
  EXPECT_TRUE(assoc.fill(0, 1));
  EXPECT_EQ(figures_of(assoc.status()), "3/1 3 0 0 3");

  assoc.zero();
  EXPECT_EQ(assoc.append(row, 2), 0);
  EXPECT_EQ(assoc.append(row, 0), 1);
  EXPECT_EQ(assoc.append(row, -1), -1);
  EXPECT_EQ(assoc.size(2), 0);
  assoc.count(0);
  assoc.finalize();
  EXPECT_FALSE(assoc.fill(0, 1));
  EXPECT_EQ(figures_of(assoc.status()), "3/3 1 0 1 2");
  EXPECT_TRUE(holds(assoc, Multimap<int>{{0, 7}, {0, 8}}, Order::kept));
}

TEST(FixedAssoc, CountsPastThirtyTwoBits) {
  Small assoc{};
  assoc.count(0);
  for (int half = 0; half < 4; ++half) assoc.count(1, Index{1} << 31);
  assoc.count(2, (Index{1} << 40) + 5);
  assoc.finalize();
  EXPECT_EQ(assoc.status().values_needed, (Index{1} << 40) + (Index{1} << 33) + 6);
  EXPECT_TRUE(assoc.fill(0, 9));
  EXPECT_EQ(assoc[0][0], 9);
  EXPECT_EQ(assoc.size(), 4);

  assoc.zero();
  assoc.count(0, 3000000000);
  EXPECT_EQ(assoc.status().values_needed, 3000000000);
  assoc.finalize();
  EXPECT_EQ(figures_of(assoc.status()), "3/3000000000 0 4 0 0");
}

TEST(FixedAssoc, TakesValuesThatCannotBeAssigned) {
  struct Constant {
    int const number;
  };
  FixedAssoc<Constant, 1, 1> assoc{};
  Constant const value{5};
  assoc.append(&value, 1);
  assoc.finalize();
  EXPECT_EQ(assoc[0][0].number, 5);
  assoc.zero();
  assoc.count(0);
  assoc.finalize();
  assoc.fill(0, {6});
  EXPECT_EQ(assoc[0][0].number, 6);
}

using Medium = FixedAssoc<std::uint16_t, 1001, 3000>;

/// Builds the middle one of three adjacent associations, so that an overflow would corrupt a neighbour.
template <class Space>
std::vector<Medium> build_between_neighbours(Space const& space, std::vector<Index> const& keys) {
  ArrayHandle<Medium> const three(3);
  std::memset(three.write_portal().data(), 0, 3 * sizeof(Medium));
  {
    auto const token = three.prepare_in_place(space);
    build_numbered<std::uint16_t>(space, builder_of(Kokkos::subview(token.view(), 1)), keys);
  }
  auto const portal = three.read_portal();
  std::vector<Medium> copies(3);
  std::memcpy(copies.data(), portal.data(), 3 * sizeof(Medium));
  return copies;
}

TEST(FixedAssoc, IsBuiltOnADeviceAndDownloadedInOneCopy) {
  on_every_device([](auto const& space) {
    std::vector<Index> const keys = random_keys(3000, {0, 1001}, 1);
    Medium const full = build_between_neighbours(space, keys)[1];
    EXPECT_TRUE(full.status().complete());
    EXPECT_TRUE(holds(full, numbered<std::uint16_t>(keys, 1001), Order::any));

    std::vector<Medium> const three = build_between_neighbours(space, random_keys(9000, {-50, 1100}, 2));
    EXPECT_EQ(three[1].status().keys_needed, 1100);
    EXPECT_EQ(three[1].status().lost, 6000);
    for (int const side : {0, 2}) {
      auto const* const bytes = reinterpret_cast<char const*>(&three[side]);
      EXPECT_EQ(std::count(bytes, bytes + sizeof(Medium), 0), Index{sizeof(Medium)});
    }
  });
}

/// Each team builds its own association in scratch memory, from all the keys or as rows of 0, 1 or 2 values.
struct BuildInScratch {
  static constexpr char const* label = "test::scratch";
  using Signature = void(Team, WholeArrayIn, FieldOut);
  bool appends;

  template <class Member>
  KOKKOS_FUNCTION void operator()(Member const& team, Span<Index const> keys, Medium& result) const {
    Medium& assoc = Medium::in_scratch(team);
    auto const items = Kokkos::TeamVectorRange(team, keys.size());
    Kokkos::parallel_for(items, [&](Index i) {
      if (!appends) return assoc.count(keys[i]);
      AssocRow<std::uint16_t> const row = assoc.reserve_row(i % 3);
      for (std::uint16_t& value : row.values) value = static_cast<std::uint16_t>(row.index);
    });
    assoc.finalize(team);
    if (!appends) Kokkos::parallel_for(items, [&](Index i) { assoc.fill(keys[i], static_cast<std::uint16_t>(i)); });
    team.team_barrier();
    Kokkos::single(Kokkos::PerTeam(team), [&] { result = assoc; });
  }
};

TEST(FixedAssoc, IsBuiltInScratchByTeamsOfAnyShape) {
  on_every_device([](auto const& space) {
    Invoker const invoke(space);
    ArrayHandle<Medium> const results;
    for (auto const& [size, lanes] : {std::pair(0, 1), {1, 1}, {3, 4}, {96, 1}, {200, 2}}) {
      Teams const teams{3, Medium::scratch_bytes(), 0, size, lanes};
      for (Index const count : {0, 2999, 3000, 3001}) {
        std::vector<Index> const keys = random_keys(count, {0, 1001}, 3);
        invoke(BuildInScratch{false}, teams, array_of(keys), results);
        for (Medium const& assoc : results.read_portal()) {
          EXPECT_EQ(figures_of(assoc.status()), fmt::format("1001/{} {} 0 0 0", count, count / 3001));
          EXPECT_TRUE(count > 3000 || holds(assoc, numbered<std::uint16_t>(keys, 1001), Order::any));
        }
      }
      invoke(BuildInScratch{true}, teams, ArrayHandle<Index>(900), results);
      for (Medium const& assoc : results.read_portal()) {
        EXPECT_TRUE(assoc.status().complete());
        EXPECT_EQ(assoc.range(900).begin, 900);
        EXPECT_EQ(assoc.size(), 900);
        for (Index row = 0; row < 900; ++row)
          EXPECT_EQ(std::count(assoc[row].begin(), assoc[row].end(), row), assoc.size(row));
      }
    }
  });
}

template <class Assoc>
struct CountByTeams {
  static constexpr char const* label = "test::count_by_teams";
  using Signature = void(Team, InputIndex, WholeArrayIn);
  static constexpr Index share = 512;
  Assoc assoc;
  Index num_keys;

  template <class Member>
  KOKKOS_FUNCTION void operator()(Member const& team, Index number, Span<Index const> keys) const {
    TeamCounters const counters(team, num_keys);
    Range const own = piece_of({0, keys.size()}, share, number);
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, own.begin, own.end), [&](Index i) { counters.count(keys[i]); });
    assoc.add(team, counters);
  }
};

template <class Assoc>
struct FinalizeInOneTeam {
  static constexpr char const* label = "test::finalize";
  using Signature = void(Team);
  Assoc assoc;

  template <class Member>
  KOKKOS_FUNCTION void operator()(Member const& team) const {
    assoc.finalize(team);
  }
};

template <class Space>
void expect_team_counts(Space const& space, Index num_keys, std::vector<Index> const& keys) {
  SCOPED_TRACE(fmt::format("{} keys, {} values", num_keys, keys.size()));
  using Assoc = OneToManyAssoc<std::uint16_t, int, typename Space::memory_space>;
  auto const count = static_cast<Index>(keys.size());
  Assoc const direct(space, num_keys, count);
  build_numbered<std::uint16_t>(space, direct, keys);

  Assoc const merged(space, num_keys, count);
  Invoker const invoke(space);
  Teams const teams{ceil_div(count, CountByTeams<Assoc>::share), TeamCounters::scratch_bytes(num_keys), 0, 48, 2};
  invoke(CountByTeams<Assoc>{merged, num_keys}, teams, array_of(keys));
  invoke(FinalizeInOneTeam<Assoc>{merged}, Teams{1, 0, 0, 160});
  invoke(FillNumbers<Assoc, std::uint16_t>{merged}, array_of(keys));

  EXPECT_EQ(figures_of(merged.status(space)), figures_of(direct.status(space)));
  auto const expected = to_host(space, direct).offsets();
  auto const found = to_host(space, merged);
  EXPECT_TRUE(std::equal(expected.data(), expected.data() + num_keys + 1, found.offsets().data()));
  EXPECT_TRUE(holds(found, numbered<std::uint16_t>(keys, num_keys), Order::any));
}

TEST(TeamCounters, GiveTheOffsetsOfDirectCountingWhetherOrNotTheLastTeamIsFull) {
  on_every_device([](auto const& space) {
    for (Index const num_keys : {0, 1, 8, 127, 129, 5001}) {
      for (Index const count : {0, 1, 511, 512, 513, 4096, 4097}) {
        expect_team_counts(space, num_keys, random_keys(count, {0, max(num_keys, 1)}, 4));
      }
      expect_team_counts(space, num_keys, random_keys(3000, {-3, num_keys + 3}, 5));
    }
  });
}

TEST(TeamCounters, ReportAKeyThatOnlyTheAssociationHas) {
  Kokkos::DefaultExecutionSpace const space;
  using Assoc = OneToManyAssoc<std::uint16_t>;
  Assoc const assoc(space, 100, 10);
  Invoker const invoke(space);
  invoke(CountByTeams<Assoc>{assoc, 8}, Teams{1, TeamCounters::scratch_bytes(8)}, array_of({50}));
  assoc.finalize(space);
  EXPECT_EQ(figures_of(assoc.status(space)), "100/1 1 0 0 0");
}

}  // namespace
}  // namespace bitkin::test
