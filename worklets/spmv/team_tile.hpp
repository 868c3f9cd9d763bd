#pragma once

// For products that give each team the same amount of work, wherever rows begin. A team reads its tile of entries side
// by side into scratch memory, as products with x, and each of its workers then sums a stretch of those.

#include "worklets/spmv/loads.hpp"
#include "worklets/spmv/policies.hpp"

namespace bitkin::spmv_detail {

inline constexpr int tile_size = 1792;

template <class Space, class Scalar>
struct TeamTile {
  static constexpr int size = tile_size;
  static constexpr int workers = is_gpu<Space> ? 256 : 4;
  /// Odd on a GPU, so that workers start in different banks.
  static constexpr int stretch = size / workers;

  Scalar products[size];
  /// One for each worker.
  Scalar sums[workers];

  /// products[i] is that of entry first + i if that is among `entries`, and else 0.
  template <bool cached, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void load(Team const& team, Index first, Range entries, Scalar const* values,
                                        int const* columns, Scalar const* x) {
    auto const begin = static_cast<int>(entries.begin - first);
    auto const end = static_cast<int>(entries.end - first);
    for_each_worker(team, [&](int worker) {
      int own_columns[stretch];
      Scalar own_values[stretch];
      BITKIN_UNROLL
      for (int k = 0; k < stretch; ++k) {
        int const i = k * workers + worker;
        own_columns[k] = i >= begin && i < end ? stream(columns + first + i) : -1;
        own_values[k] = i >= begin && i < end ? stream(values + first + i) : 0;
      }
      BITKIN_UNROLL
      for (int k = 0; k < stretch; ++k) own_values[k] *= own_columns[k] >= 0 ? gather<cached>(x + own_columns[k]) : 0;
      BITKIN_UNROLL
      for (int k = 0; k < stretch; ++k) products[k * workers + worker] = own_values[k];
    });
  }

  /// Ends with a barrier.
  template <class Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_worker(Team const& team, Body const& body) {
    if constexpr (is_gpu<Space>) {
      body(team.team_rank());
    } else {
      for (int worker = 0; worker < workers; ++worker) body(worker);
    }
    team.team_barrier();
  }
};

template <class Scratch, class Team>
KOKKOS_FUNCTION Scratch& scratch_of(Team const& team) {
  return *static_cast<Scratch*>(team.team_shmem().get_shmem(sizeof(Scratch)));
}

/// A team for each tile, with a Kernel::Scratch.
template <class Space, class Kernel>
void launch_tiles(Space const& space, std::string const& label, Index count, Kernel const& kernel) {
  using Scratch = typename Kernel::Scratch;
  if (count == 0) return;
  Kokkos::TeamPolicy<Space> teams(space, static_cast<int>(count), is_gpu<Space> ? Scratch::workers : 1);
  Kokkos::parallel_for(label, teams.set_scratch_size(0, Kokkos::PerTeam(sizeof(Scratch))), kernel);
}

}  // namespace bitkin::spmv_detail
