#pragma once

// The execution policies of the sparse kernels.

#include "core/array/buffer.hpp"
#include "core/exec/shared_tasks.hpp"

#include <bitkin/worklets/group_by_key.hpp>

namespace bitkin::spmv_detail {

using detail::Buffer;

/// The warp size of an NVIDIA GPU, which is also the largest vector length that every GPU back end supports.
inline constexpr int warp_lanes = 32;

/// A binary search: the first index from which on `holds` is true, or the range's end.
template <class Holds>
KOKKOS_FORCEINLINE_FUNCTION Index first_where(Range range, Holds const& holds) {
  while (range.size() > 0) {
    Index const middle = (range.begin + range.end) / 2;
    range = holds(middle) ? Range{range.begin, middle} : Range{middle + 1, range.end};
  }
  return range.begin;
}

template <class Body>
struct GridStrideLoop {
  Body body;
  Index count;
  Index step;

  KOKKOS_FUNCTION void operator()(Index i) const {
    for (; i < count; i += step) body(i);
  }
};

/// A parallel_for whose body traverses a CSR row. A GPU runs it on a quarter of its threads: with all of them, the
/// rows' cache lines would not fit in L1, and each line would be fetched again for every entry.
template <class Space, class Body>
void for_each_row(Space const& space, std::string const& label, Index count, Body const& body) {
  if constexpr (is_gpu<Space>) {
    Index const threads = min(count, space.concurrency() / 4);
    Kokkos::parallel_for(label, range_policy(space, threads), GridStrideLoop<Body>{body, count, threads});
  } else {
    Kokkos::parallel_for(label, range_policy(space, count), body);
  }
}

/// On a GPU, each thread of a team has one item.
template <class Body>
struct ItemsOfTeam {
  Body body;
  Index count;
  int team_items;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    Range const items = piece_of({0, count}, team_items, team.league_rank());
    if (team.team_rank() < items.size()) body(team, items.begin + team.team_rank());
  }
};

inline constexpr int max_team_threads = 1024;

/// Calls body(team, item) for each item. A GPU uses `lanes` vector lanes per item, in teams of `team_threads` threads.
/// A CPU uses one thread per team, which takes up to `host_items` items at a time.
template <class Space, class Body>
void for_each_vector(Space const& space, std::string const& label, Index count, int lanes, int team_threads,
                     int host_items, Body const& body) {
  if (count == 0) return;
  using Policy = Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<max_team_threads, 1>>;
  if constexpr (is_gpu<Space>) {
    int const team_items = team_threads / lanes;
    Kokkos::parallel_for(label, Policy(space, static_cast<int>(ceil_div(count, team_items)), team_items, lanes),
                         ItemsOfTeam<Body>{body, count, team_items});
  } else {
    int const threads = space.concurrency();
    detail::SharedTasks tasks(count, min(host_items, ceil_div(count, threads)), threads);
    Kokkos::parallel_for(label, Policy(space, threads, 1).set_chunk_size(1),
                         [&](typename Policy::member_type const& team) {
                           tasks.work(team.league_rank(), [&team, body](Index item) { body(team, item); });
                         });
  }
}

/// Runs group_by_key on raw arrays, whose keys must be in range. `offsets` has num_keys + 1 elements.
inline void group(AnySpace const& space, Index count, Index num_keys, int* keys, group_detail::Words values,
                  group_detail::Words offsets, void* grouped) {
  GroupWorkspace workspace;
  group_detail::Values const from{values};
  group_detail::run(space, {count, num_keys, num_keys, true, {keys, sizeof(int)}, from, offsets, from.at(grouped)},
                    workspace);
}

}  // namespace bitkin::spmv_detail
