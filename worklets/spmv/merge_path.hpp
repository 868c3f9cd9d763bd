#pragma once

// Merge-path CSR (Merrill and Garland, 2016). The path takes one step for each entry and for each row end. It is split
// into tiles of equal length, which are equal work however long or empty the rows are.

#include "worklets/spmv/row_kernels.hpp"
#include "worklets/spmv/team_tile.hpp"

namespace bitkin::spmv_detail {

struct MergePath {
  /// Slightly less than a tile's capacity, so that its loads can be aligned to a cache line.
  static constexpr Index tile_steps = tile_size - warp_lanes;
  Pattern pattern;

  KOKKOS_FUNCTION Index num_tiles() const { return ceil_div(pattern.num_entries + pattern.num_rows, tile_steps); }

  /// The number of rows plus entries before the tile. Kokkos Kernels allows unused entries at both ends of a matrix.
  KOKKOS_FUNCTION Index steps_before(Index tile) const {
    return min(pattern.offsets[0] + tile * tile_steps, pattern.offsets[pattern.num_rows] + pattern.num_rows);
  }

  /// The row in which the tile begins, or num_rows for a tile past the end.
  KOKKOS_FUNCTION int first_row(Index tile) const {
    Index const steps = steps_before(tile);
    return static_cast<int>(
        first_where({0, pattern.num_rows}, [&](Index row) { return pattern.offsets[row + 1] + row >= steps; }));
  }
};

/// Data that a plan keeps, so that a product needs no binary searches, no atomics and no separate pass to scale y.
template <class Scalar>
struct TileIndex {
  /// The first row of each tile, and of the tile past the last.
  int const* first_rows = nullptr;
  /// Scratch memory for each tile's partial sum of the row in which it ends.
  Scalar* carries = nullptr;
};

/// With a TileIndex, this stores y except for the carries, which AddCarries adds. Without one, it adds alpha A x to y.
template <class Space, class Scalar, bool cached>
struct CsrMergePath {
  using Base = TeamTile<Space, Scalar>;
  struct Scratch : Base {
    int found_rows[2];
  };
  Csr<Scalar> a;
  Operands<Scalar> vectors;
  TileIndex<Scalar> index;

  /// For each row that overlaps the tile, outputs sum(begin, end) over the row's entries within the tile.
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
        for (int k = 0; k < Base::worker_items; ++k) sum += tile.products[worker * Base::worker_items + k];
        tile.sums[worker] = sum;
      });
      sum_rows(team, rows, entries, [&](Index begin, Index end) {
        return sum_in(tile, static_cast<int>(begin - first), static_cast<int>(end - first));
      });
    } else {
      sum_rows(team, rows, entries, [&](Index begin, Index end) {
        return sum_entries<cached>(a.values, a.columns, vectors.x, begin, end, 1);
      });
    }
  }

  /// Sums products[i, end), using the workers' partial sums wherever the range covers all of a worker's items.
  KOKKOS_FORCEINLINE_FUNCTION static Scalar sum_in(Scratch const& tile, int i, int end) {
    Scalar sum = 0;
    BITKIN_DO_NOT_UNROLL
    for (; i < end && i % Base::worker_items != 0; ++i) sum += tile.products[i];
    for (int worker = i / Base::worker_items; i + Base::worker_items <= end; i += Base::worker_items)
      sum += tile.sums[worker++];
    BITKIN_DO_NOT_UNROLL
    for (; i < end; ++i) sum += tile.products[i];
    return sum;
  }

  void launch(Space const& space) const {
    static std::string const label = "bitkin::spmv::csr_merge_path";
    launch_tiles(space, label, MergePath{a}.num_tiles(), *this);
  }
};

/// Of the tiles that end in the same row, the first adds all their carries to it, in order.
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
