#pragma once

#include "worklets/spmv/team_tile.hpp"

#include <bitkin/worklets/spmv/detail/raw.hpp>

namespace bitkin::spmv_detail {

/// Adds alpha A x to y by a segmented reduction. Each segment ends in an atomic add, so entries may be in any order.
template <class Space, class Scalar, bool cached>
struct CooFlat {
  using Base = TeamTile<Space, Scalar>;
  struct Scratch : Base {
    int rows[Base::size];
    /// The row of each worker's last segment, which may continue in the following workers.
    int last_rows[Base::workers];
  };
  Coo<Scalar> a;
  Operands<Scalar> vectors;

  KOKKOS_FUNCTION void add(int row, Scalar sum) const { Kokkos::atomic_add(vectors.y + row, vectors.alpha * sum); }

  KOKKOS_FUNCTION void operator()(typename Kokkos::TeamPolicy<Space>::member_type const& team) const {
    auto& tile = scratch_of<Scratch>(team);
    Range const entries = piece_of({0, a.num_entries}, Base::size, team.league_rank());
    auto const count = static_cast<int>(entries.size());
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, count),
                         [&](int i) { tile.rows[i] = stream(a.rows + entries.begin + i); });
    tile.template load<cached>(team, entries.begin, entries, a.values, a.columns, vectors.x);

    Base::for_each_worker(team, [&](int worker) {
      int const begin = worker * Base::worker_items;
      int row = begin < count ? tile.rows[begin] : -1;
      Scalar sum = 0;
      for (int i = begin; i < begin + Base::worker_items && i < count; ++i) {
        if (tile.rows[i] != row) {
          add(row, sum);
          row = tile.rows[i];
          sum = 0;
        }
        sum += tile.products[i];
      }
      tile.last_rows[worker] = row;
      tile.sums[worker] = sum;
    });
    Base::for_each_worker(team, [&](int worker) {
      int const row = tile.last_rows[worker];
      if (row < 0 || (worker > 0 && tile.last_rows[worker - 1] == row)) return;
      Scalar sum = 0;
      for (int next = worker; next < Base::workers && tile.last_rows[next] == row; ++next) sum += tile.sums[next];
      add(row, sum);
    });
  }

  void launch(Space const& space) const {
    static std::string const label = "bitkin::spmv::coo_flat";
    launch_tiles(space, label, ceil_div(a.num_entries, Base::size), *this);
  }
};

}  // namespace bitkin::spmv_detail
