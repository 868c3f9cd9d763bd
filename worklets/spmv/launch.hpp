#pragma once

// Loops and working memory on an execution space that is chosen at run time.

#include <bitkin/core/buffer.hpp>
#include <bitkin/worklets/group_by_key.hpp>

namespace bitkin::spmv_detail {

using detail::Buffer;

/// A warp of an NVIDIA GPU, and the most vector lanes that every GPU back end has.
inline constexpr int warp_lanes = 32;

template <class Body>
void for_each(AnySpace const& where, std::string const& label, Index count, Body const& body) {
  where.visit([&](auto const& space) { Kokkos::parallel_for(label, range_policy(space, count), body); });
}

template <class Body>
struct EveryNth {
  Body body;
  Index count;
  Index step;

  KOKKOS_FUNCTION void operator()(Index i) const {
    for (; i < count; i += step) body(i);
  }
};

/// for_each, for a body that walks along a row of CSR. A GPU runs it with a quarter of its threads: the cache lines of
/// all of them would not fit in its first-level caches, and each would be fetched again for every entry.
template <class Body>
void for_each_row(AnySpace const& where, std::string const& label, Index count, Body const& body) {
  where.visit([&](auto const& space) {
    if constexpr (is_gpu<std::decay_t<decltype(space)>>) {
      Index const threads = smaller(count, space.concurrency() / 4);
      Kokkos::parallel_for(label, range_policy(space, threads), EveryNth<Body>{body, count, threads});
    } else {
      Kokkos::parallel_for(label, range_policy(space, count), body);
    }
  });
}

template <class Body>
struct ItemsOfTeam {
  Body body;
  Index count;
  int team_items;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team) const {
    Range const items = piece_of({0, count}, team_items, team.league_rank());
    if constexpr (is_gpu<typename Team::execution_space>) {
      if (team.team_rank() < items.size()) body(team, items.begin + team.team_rank());
    } else {
      for (Index item = items.begin; item < items.end; ++item) body(team, item);
    }
  }
};

inline constexpr int most_team_threads = 1024;

/// Calls body(team, item) for each item: on a GPU with `lanes` threads, in teams of `team_threads`; on a CPU with one,
/// which takes up to `host_items` at a time.
template <class Space, class Body>
void for_each_vector(Space const& space, std::string const& label, Index count, int lanes, int team_threads,
                     int host_items, Body const& body) {
  if (count == 0) return;
  using Policy =
      Kokkos::TeamPolicy<Space, Kokkos::Schedule<Kokkos::Dynamic>, Kokkos::LaunchBounds<most_team_threads, 1>>;
  int const team_items = is_gpu<Space> ? team_threads / lanes
                                       : static_cast<int>(smaller(host_items, ceil_div(count, space.concurrency())));
  Policy const teams(space, static_cast<int>(ceil_div(count, team_items)), is_gpu<Space> ? team_items : 1,
                     is_gpu<Space> ? lanes : 1);
  Kokkos::parallel_for(label, teams, ItemsOfTeam<Body>{body, count, team_items});
}

template <class Term, bool maximum>
struct Reduce {
  Term term;

  KOKKOS_FUNCTION void operator()(Index i, Index& result) const {
    result = maximum ? larger(result, term(i)) : result + term(i);
  }
};

/// Of term(0) ... term(count - 1). Waits for the space.
template <class Term>
Index sum_of(AnySpace const& where, std::string const& label, Index count, Term const& term) {
  Index sum = 0;
  where.visit([&](auto const& space) {
    Kokkos::parallel_reduce(label, range_policy(space, count), Reduce<Term, false>{term}, sum);
  });
  return sum;
}

/// The same for the largest, or 0.
template <class Term>
Index max_of(AnySpace const& where, std::string const& label, Index count, Term const& term) {
  Index most = 0;
  where.visit([&](auto const& space) {
    Kokkos::parallel_reduce(label, range_policy(space, count), Reduce<Term, true>{term}, Kokkos::Max<Index>(most));
  });
  return larger(most, 0);
}

template <class Size, class Place>
struct Places {
  Size size;
  Place place;

  KOKKOS_FUNCTION void operator()(Index i, Index& sum, bool is_final) const {
    Range const places{sum, sum + size(i)};
    if (is_final) place(i, places);
    sum = places.end;
  }
};

/// Lays items of size(i) end to end, calls place(i, its Range) for each, and returns their total. Waits for the space.
template <class Size, class Place>
Index lay_out(AnySpace const& where, std::string const& label, Index count, Size const& size, Place const& place) {
  Index total = 0;
  where.visit([&](auto const& space) {
    Kokkos::parallel_scan(label, range_policy(space, count), Places<Size, Place>{size, place}, total);
  });
  return total;
}

/// group_by_key between raw arrays, with keys that are in range. `offsets` has num_keys + 1 elements.
inline void group(AnySpace const& space, Index count, Index num_keys, int* keys, group_detail::Words values,
                  group_detail::Words offsets, void* grouped) {
  GroupWorkspace workspace;
  group_detail::Values const from{values};
  group_detail::run(space, {count, num_keys, num_keys, true, {keys, sizeof(int)}, from, offsets, from.at(grouped)},
                    workspace);
}

}  // namespace bitkin::spmv_detail
