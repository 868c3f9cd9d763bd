// Associations built over a whole device: by random access, and row by row.

#include "unittests/support/assocs.hpp"

#include <KokkosSparse_CrsMatrix.hpp>

#include <numeric>
#include <set>

namespace bitkin::test {
namespace {

template <class Space, class Value = std::uint16_t, class Offset = int>
using AssocOn = OneToManyAssoc<Value, Offset, typename Space::memory_space>;

template <class Value, class Offset, class Space>
void expect_random_access(Space const& space, Index num_keys, std::vector<Index> const& keys) {
  SCOPED_TRACE(fmt::format("{} keys, {} values", num_keys, keys.size()));
  AssocOn<Space, Value, Offset> const assoc(space, num_keys, static_cast<Index>(keys.size()));
  build_numbered<Value>(space, assoc, keys);
  EXPECT_NO_THROW(assoc.require_complete(space));
  auto const on_host = to_host(space, assoc);
  EXPECT_TRUE(holds(on_host, numbered<Value>(keys, num_keys), Order::any));
  EXPECT_EQ(on_host.num_keys(), num_keys);
  EXPECT_EQ(on_host.capacity(), static_cast<Index>(keys.size()));
  EXPECT_EQ(on_host.size(-1) + on_host.size(num_keys), 0);
}

TEST(Assoc, EqualsAMultimapWhenExactlyFull) {
  on_every_device([](auto const& space) {
    for (Index const num_keys : {1, 2, 63, 1025, 70001}) {
      for (Index const count : {0, 1, 65, 3001}) {
        std::vector<Index> const keys = random_keys(count, {0, num_keys}, 1);
        expect_random_access<std::uint16_t, int>(space, num_keys, keys);
        expect_random_access<Bytes<3>, std::uint64_t>(space, num_keys, keys);
      }
    }
    expect_random_access<std::uint16_t, int>(space, 0, {});
    expect_random_access<std::uint16_t, int>(space, 9, std::vector<Index>(5000, 8));
    expect_random_access<std::uint16_t, int>(space, 16000000, random_keys(10, {0, 16000000}, 2));
  });
}

TEST(Assoc, KeepsWhatFitsAndReportsTheSizesNeeded) {
  on_every_device([](auto const& space) {
    using Assoc = AssocOn<std::decay_t<decltype(space)>>;
    std::vector<Index> keys = random_keys(5000, {0, 300}, 3);
    keys[77] = 1234;
    Assoc const small(space, 300, 4000);
    build_numbered<std::uint16_t>(space, small, keys);
    AssocStatus const status = small.status(space);
    EXPECT_EQ(figures_of(status), "1235/5000 1000 0 0 0");
    EXPECT_TRUE(refuses<AssocError>(
        "1235 keys are needed, but it has 300; a capacity of 5000 values is needed, but it has 4000; values lost: 1000",
        [&] { small.require_complete(space); }));

    auto const kept = to_host(space, small);
    std::set<Index> seen;
    for (Index key = 0; key < 300; ++key) {
      for (Index const i : kept[key]) EXPECT_TRUE(i < 5000 && keys[i] == key && seen.insert(i).second) << i;
    }
    EXPECT_EQ(seen.size(), 4000U);

    Assoc const enough(space, status.keys_needed, status.values_needed);
    build_numbered<std::uint16_t>(space, enough, keys);
    EXPECT_TRUE(enough.status(space).complete());

    keys = {2, -1, 300, 0, INT64_MIN, INT64_MAX};
    build_numbered<std::uint16_t>(space, small, keys);
    EXPECT_EQ(figures_of(small.status(space)), fmt::format("{}/4 4 0 4 0", INT64_MAX));
    EXPECT_TRUE(holds(to_host(space, small), numbered<std::uint16_t>(keys, 300), Order::any));
  });
}

TEST(Assoc, RefusesImpossibleShapes) {
  Kokkos::DefaultExecutionSpace const space;
  using Narrow = OneToManyAssoc<std::uint16_t>;
  EXPECT_TRUE(refuses("cannot hold -1 keys", [&] { return Narrow(space, -1, 5); }));
  EXPECT_TRUE(refuses("need 64-bit offsets", [&] { return Narrow(space, 1, Index{1} << 31); }));
  EXPECT_TRUE(refuses("without an execution space", [&] { Narrow().zero(space); }));
  EXPECT_EQ(Narrow().size(), 0);
}

struct Track {
  int size;
  std::uint16_t hits[4];
};

/// 4,000 tracks of 3 or 4 hits, which leave most of the 64,000 hits unused and share some.
std::vector<Track> make_tracks() {
  std::mt19937 random(4);
  std::vector<Track> tracks(4000);
  for (Track& track : tracks) {
    track.size = 3 + static_cast<int>(random() % 2);
    for (std::uint16_t& hit : track.hits) hit = static_cast<std::uint16_t>(random() % 64000);
  }
  return tracks;
}

template <class Assoc>
struct AppendTracks {
  static constexpr char const* label = "test::append";
  using Signature = void(FieldIn, FieldOut);
  Assoc hits_of;
  KOKKOS_FUNCTION void operator()(Track const& track, Index& row) const {
    row = hits_of.append(track.hits, track.size);
  }
};

/// Reads one association on the device while it counts or fills another.
template <class Assoc>
struct InvertRows {
  static constexpr char const* label = "test::invert";
  using Signature = void(FieldIn);
  Assoc hits_of;
  Assoc tracks_of;
  bool fills;

  KOKKOS_FUNCTION void operator()(Index row) const {
    for (std::uint16_t const hit : hits_of[row]) {
      if (fills) tracks_of.fill(hit, static_cast<std::uint16_t>(row));
      if (!fills) tracks_of.count(hit);
    }
  }
};

/// Returns the rows that were kept.
template <class Space>
Multimap<std::uint16_t> append_tracks(Space const& space, AssocOn<Space> const& hits_of) {
  std::vector<Track> const tracks = make_tracks();
  ArrayHandle<Index> const rows;
  Invoker<Space> const invoke(space);
  invoke(AppendTracks<AssocOn<Space>>{hits_of}, ArrayHandle<Track>::wrap(tracks.data(), 4000), rows);
  hits_of.finalize(space);
  Multimap<std::uint16_t> kept;
  auto const row_of = rows.read_portal();
  for (Index t = 0; t < 4000; ++t) {
    for (int h = 0; h < tracks[t].size && row_of[t] >= 0; ++h) kept.emplace(row_of[t], tracks[t].hits[h]);
  }
  return kept;
}

Index count_hits() {
  Index hits = 0;
  for (Track const& track : make_tracks()) hits += track.size;
  return hits;
}

TEST(Assoc, MapsTracksToHitsAndHitsToTracks) {
  on_every_device([](auto const& space) {
    using Assoc = AssocOn<std::decay_t<decltype(space)>>;
    for (auto const& [rows, capacity] : {std::pair<Index, Index>(8000, 32000), {4000, count_hits()}}) {
      Assoc const hits_of(space, rows, capacity);
      Multimap<std::uint16_t> const hits = append_tracks(space, hits_of);
      EXPECT_EQ(static_cast<Index>(hits.size()), count_hits());
      EXPECT_EQ(hits.rbegin()->first, 3999);
      EXPECT_NO_THROW(hits_of.require_complete(space));
      EXPECT_TRUE(holds(to_host(space, hits_of), hits, Order::kept));

      Assoc const tracks_of(space, 64000, 32000);
      Invoker const invoke(space);
      invoke(InvertRows<Assoc>{hits_of, tracks_of, false}, counting_array(rows));
      tracks_of.finalize(space);
      invoke(InvertRows<Assoc>{hits_of, tracks_of, true}, counting_array(rows));
      Multimap<std::uint16_t> tracks;
      for (auto const& [row, hit] : hits) tracks.emplace(hit, row);
      EXPECT_NO_THROW(tracks_of.require_complete(space));
      EXPECT_TRUE(holds(to_host(space, tracks_of), tracks, Order::any));
    }
  });
}

TEST(Assoc, ReportsTracksThatDoNotFitAndKeepsTheOthersWhole) {
  on_every_device([](auto const& space) {
    for (auto const& [rows, capacity] :
         {std::pair<Index, Index>(128, 32000), {3999, 32000}, {4000, count_hits() - 1}, {4000, 1000}, {0, 0}}) {
      AssocOn<std::decay_t<decltype(space)>> const hits_of(space, rows, capacity);
      Multimap<std::uint16_t> const kept = append_tracks(space, hits_of);
      AssocStatus const status = hits_of.status(space);
      auto const size = static_cast<Index>(kept.size());
      EXPECT_TRUE(status.overflowed());
      EXPECT_EQ(figures_of(status), fmt::format("4000/{} {} 0 0 0", count_hits(), count_hits() - size));
      EXPECT_TRUE(holds(to_host(space, hits_of), kept, Order::kept));
      EXPECT_TRUE(size > capacity - 4 || kept.rbegin()->first == rows - 1) << size;
    }
  });
}

struct Reserve {
  static constexpr char const* label = "test::reserve";
  using Signature = void(FieldIn, WholeArrayInOut, FieldOut);
  RowsAndValues limit;

  KOKKOS_FUNCTION void operator()(Index size, Span<AtomicPairCounter> counter, RowsAndValues& before) const {
    before = counter[0].reserve(size, limit);
  }
};

TEST(AtomicPairCounter, ReservesAdjacentRangesAndCountsRefusedOnes) {
  on_every_device([](auto const& space) {
    // The longest rows add up to more than the word's 42 bits for values.
    for (Index const longest : {Index{5}, Index{1} << 19, Index{1} << 30}) {
      std::vector<Index> const sizes = random_keys(100000, {0, longest}, 5);
      RowsAndValues const limit{30000, 12000 * longest / (longest > 1 << 20 ? 8 : 1)};
      ArrayHandle<AtomicPairCounter> const counter(1);
      ArrayHandle<RowsAndValues> const results;
      Invoker const invoke(space);
      invoke(Reserve{limit}, array_of(sizes), counter, results);

      std::map<Index, Range> rows;
      auto const before = results.read_portal();
      for (Index i = 0; i < before.size(); ++i) {
        if (before[i].rows < 0) continue;
        ASSERT_TRUE(rows.emplace(before[i].rows, Range{before[i].values, before[i].values + sizes[i]}).second);
      }
      RowsAndValues next;
      for (auto const& [row, range] : rows) {
        ASSERT_TRUE(row == next.rows && range.begin == next.values) << row;
        next = {row + 1, range.end};
      }
      AtomicPairCounter const result = counter.read_portal()[0];
      EXPECT_TRUE(next.rows <= limit.rows && next.values <= limit.values);
      EXPECT_TRUE(next.rows == limit.rows || next.values > limit.values - longest);
      EXPECT_EQ(fmt::format("{} {}", result.granted(limit).rows, result.granted(limit).values),
                fmt::format("{} {}", next.rows, next.values));
      EXPECT_EQ(result.wanted(limit).rows, 100000);
      EXPECT_EQ(result.wanted(limit).values, std::accumulate(sizes.begin(), sizes.end(), Index{0}));
    }
  });
}

TEST(AtomicPairCounter, RefusesValuesThatItsWordCannotCount) {
  AtomicPairCounter counter{};
  RowsAndValues const limit{Index{1} << 32, Index{1} << 32};
  EXPECT_EQ(counter.reserve((Index{1} << 30) - 1, limit).rows, 0);
  EXPECT_EQ(counter.reserve(1, limit).rows, -1);
  EXPECT_EQ(counter.wanted(limit).values - counter.granted(limit).values, 1);
}

TEST(Assoc, KeepsItsMemoryWhenItsBaseIsAssignedTo) {
  OneToManyAssoc<std::uint16_t> assoc(Kokkos::DefaultExecutionSpace(), 3, 3);
  auto const offsets = assoc.offsets();
  static_cast<Grouping<std::uint16_t>&>(assoc) = {};
  EXPECT_EQ(offsets.use_count(), 2);
}

TEST(Assoc, BecomesTheGraphOfACrsMatrixWithoutACopy) {
  on_every_device([](auto const& space) {
    using Space = std::decay_t<decltype(space)>;
    using Matrix = KokkosSparse::CrsMatrix<float, int, Kokkos::Device<Space, typename Space::memory_space>, void, int>;
    AssocOn<Space, int> assoc(space, 5, 100);
    build_numbered<int>(space, assoc, {4, 0, 4});
    typename Matrix::StaticCrsGraphType const graph = as_graph(space, assoc);
    EXPECT_EQ(graph.entries.data(), assoc.data());
    EXPECT_EQ(graph.row_map.data(), assoc.offsets().data());
    assoc = {};
    Matrix const matrix("matrix", 3, typename Matrix::values_type("test::values", 3), graph);
    EXPECT_EQ(fmt::format("{} {}", matrix.numRows(), matrix.nnz()), "5 3");
    EXPECT_GT(matrix.graph.entries.use_count(), 0);
    EXPECT_EQ(ArrayHandle<int>::wrap(space, matrix.graph.entries).read_portal()[0], 1);
  });
}

}  // namespace
}  // namespace bitkin::test
