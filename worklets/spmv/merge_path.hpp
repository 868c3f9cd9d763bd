#pragma once

// The merge path of a CSR matrix passes each entry and each end of a row in turn (Merrill and Garland, 2016). Equal
// lengths of it are equal work, however long or empty the rows.

#include "worklets/spmv/row_kernels.hpp"
#include "worklets/spmv/team_tile.hpp"

namespace bitkin::spmv_detail {

struct MergePath {
  /// A little under what a tile holds, so that a tile's loads can start on a cache line.
  static constexpr Index tile_steps = tile_size - warp_lanes;
  Pattern pattern;

  KOKKOS_FUNCTION Index num_tiles() const { return ceil_div(pattern.num_entries + pattern.num_rows, tile_steps); }

  /// Rows plus entries that lie before the tile. Kokkos Kernels lets a matrix leave entries unused at both ends.
  KOKKOS_FUNCTION Index steps_before(Index tile) const {
    return min(pattern.offsets[0] + tile * tile_steps, pattern.offsets[pattern.num_rows] + pattern.num_rows);
  }

  /// The row in which the tile begins; num_rows past the end.
  KOKKOS_FUNCTION int first_row(Index tile) const {
    Index const steps = steps_before(tile);
    Range rows{0, pattern.num_rows};
    while (rows.size() > 0) {
      Index const middle = (rows.begin + rows.end) / 2;
      rows = pattern.offsets[middle + 1] + middle < steps ? Range{middle + 1, rows.end} : Range{rows.begin, middle};
    }
    return static_cast<int>(rows.begin);
  }
};

/// What a plan keeps, to spare a product its searches, its atomics and a pass over y.
template <class Scalar>
struct TileIndex {
  /// Of each tile, and of one past the last.
  int const* first_rows = nullptr;
  /// Room for each tile's part of the row that it ends in.
  Scalar* carries = nullptr;
  /// Whether a CPU should ask for x ahead of time.
  bool is_scattered = false;
};

/// With an index, sets y but for the carries. Without, adds alpha A x to y.
template <class Space, class Scalar, bool cached>
struct CsrMergePath {
  using Base = TeamTile<Space, Scalar>;
  static constexpr Index lookahead = 64;
  struct Scratch : Base {
    int found_rows[2];
  };
  Csr<Scalar> a;
  Operands<Scalar> vectors;
  TileIndex<Scalar> index;

  /// Gives each row that has a part in the tile sum(its entries there).
  template <class Team, class Sum>
  KOKKOS_FORCEINLINE_FUNCTION void sum_rows(Team const& team, Range rows, Range entries, Sum const& sum) const {
    auto const count = static_cast<int>(min(rows.end + 1, a.num_rows) - rows.begin);
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, count), [&](int i) {
      Index const row = rows.begin + i;
      Range const whole = a.row(row);
      Scalar const part = sum(max(whole.begin, entries.begin), min(whole.end, entries.end));
      if (index.carries != nullptr) {
        row == rows.end ? void(index.carries[team.league_rank()] = part) : vectors.store(row, part);
      } else if (i == 0 || row == rows.end) {
        Kokkos::atomic_add(vectors.y + row, vectors.alpha * part);
      } else {
        vectors.y[row] += vectors.alpha * part;
      }
    });
  }

  KOKKOS_FUNCTION void operator()(typename Kokkos::TeamPolicy<Space>::member_type const& team) const {
    auto& tile = scratch_of<Scratch>(team);
    MergePath const path{a};
    Index const t = team.league_rank();
    if (index.first_rows == nullptr) {
      Base::for_each_worker(team, [&](int worker) {
        if (worker < 2) tile.found_rows[worker] = path.first_row(t + worker);
      });
    }
    int const* const bounds = index.first_rows == nullptr ? tile.found_rows : index.first_rows + t;
    Range const rows{bounds[0], bounds[1]};
    Range const entries{path.steps_before(t) - rows.begin, path.steps_before(t + 1) - rows.end};
    if constexpr (is_gpu<Space>) {
      Index const first = entries.begin / warp_lanes * warp_lanes;
      tile.template load<cached>(team, first, entries, a.values, a.columns, vectors.x);
      Base::for_each_worker(team, [&](int worker) {
        Scalar sum = 0;
        BITKIN_UNROLL
        for (int k = 0; k < Base::stretch; ++k) sum += tile.products[worker * Base::stretch + k];
        tile.sums[worker] = sum;
      });
      sum_rows(team, rows, entries, [&](Index begin, Index end) {
        return sum_in(tile, static_cast<int>(begin - first), static_cast<int>(end - first));
      });
    } else if (index.is_scattered && entries.end + lookahead <= a.num_entries) {
      sum_rows(team, rows, entries, [&](Index begin, Index end) { return sum_looking_ahead(begin, end); });
    } else {
      sum_rows(team, rows, entries, [&](Index begin, Index end) {
        return sum_entries<cached>(a.values, a.columns, vectors.x, begin, end, 1);
      });
    }
  }

  KOKKOS_FUNCTION Scalar sum_looking_ahead(Index begin, Index end) const {
    Scalar sum = 0;
    for (Index e = begin; e < end; ++e) {
      prefetch(vectors.x + a.columns[e + lookahead]);
      sum += a.values[e] * vectors.x[a.columns[e]];
    }
    return sum;
  }

  /// By whole stretches where it can.
  KOKKOS_FORCEINLINE_FUNCTION static Scalar sum_in(Scratch const& tile, int i, int end) {
    Scalar sum = 0;
    BITKIN_DO_NOT_UNROLL
    for (; i < end && i % Base::stretch != 0; ++i) sum += tile.products[i];
    for (int worker = i / Base::stretch; i + Base::stretch <= end; i += Base::stretch) sum += tile.sums[worker++];
    BITKIN_DO_NOT_UNROLL
    for (; i < end; ++i) sum += tile.products[i];
    return sum;
  }

  void launch(Space const& space) const {
    static std::string const label = "bitkin::spmv::csr_merge_path";
    launch_tiles(space, label, MergePath{a}.num_tiles(), *this);
  }
};

/// The first of the tiles that end in a row adds all their carries to it, in order.
template <class Scalar>
struct AddCarries {
  Pattern pattern;
  TileIndex<Scalar> index;
  Operands<Scalar> vectors;

  KOKKOS_FUNCTION void operator()(Index tile) const {
    Index const row = index.first_rows[tile + 1];
    if (row == pattern.num_rows || (tile > 0 && index.first_rows[tile] == row)) return;
    Index const last = (pattern.offsets[row + 1] + row) / MergePath::tile_steps;
    constexpr int batch = 16;
    Scalar sum = 0;
    for (; tile < last; tile += batch) {
      BITKIN_UNROLL
      for (int k = 0; k < batch; ++k) sum += tile + k < last ? index.carries[tile + k] : 0;
    }
    vectors.y[row] += vectors.alpha * sum;
  }
};

}  // namespace bitkin::spmv_detail
