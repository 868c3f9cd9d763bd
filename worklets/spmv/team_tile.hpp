#pragma once

// Shared by the kernels that give each team the same amount of work, regardless of row boundaries. A team reads its
// tile of entries with coalesced loads and stores their products with x in scratch memory. Each of its workers, a
// thread on a GPU, then sums a contiguous range of those products.

#include "worklets/spmv/loads.hpp"
#include "worklets/spmv/policies.hpp"

namespace bitkin::spmv_detail {

inline constexpr int tile_size = 1792;

template <class Space, class Scalar>
struct TeamTile {
  static constexpr int size = tile_size;
  static constexpr int workers = is_gpu<Space> ? 256 : 4;
  /// This is odd on a GPU, to avoid bank conflicts in shared memory.
  static constexpr int worker_items = size / workers;

  Scalar products[size];
  Scalar sums[workers];

  /// Sets products[i] to the product of entry first + i, or to 0 if that entry lies outside `entries`.
  template <bool cached, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void load(Team const& team, Index first, Range entries, Scalar const* values,
                                        int const* columns, Scalar const* x) {
    auto const begin = static_cast<int>(entries.begin - first);
    auto const end = static_cast<int>(entries.end - first);
    for_each_worker(team, [&](int worker) {
      int own_columns[worker_items];
      Scalar own_values[worker_items];
      BITKIN_UNROLL
      for (int k = 0; k < worker_items; ++k) {
        int const i = k * workers + worker;
        own_columns[k] = i >= begin && i < end ? stream(columns + first + i) : -1;
        own_values[k] = i >= begin && i < end ? stream(values + first + i) : 0;
      }
      BITKIN_UNROLL
      for (int k = 0; k < worker_items; ++k)
        own_values[k] *= own_columns[k] >= 0 ? gather<cached>(x + own_columns[k]) : 0;
      BITKIN_UNROLL
      for (int k = 0; k < worker_items; ++k) products[k * workers + worker] = own_values[k];
    });
  }

  /// Calls body(worker) for each worker, and ends with a team barrier.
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

/// Launches one team per tile, with scratch memory for a Kernel::Scratch.
template <class Space, class Kernel>
void launch_tiles(Space const& space, std::string const& label, Index count, Kernel const& kernel) {
  using Scratch = typename Kernel::Scratch;
  if (count == 0) return;
  Kokkos::TeamPolicy<Space> teams(space, static_cast<int>(count), is_gpu<Space> ? Scratch::workers : 1);
  Kokkos::parallel_for(label, teams.set_scratch_size(0, Kokkos::PerTeam(sizeof(Scratch))), kernel);
}

}  // namespace bitkin::spmv_detail
