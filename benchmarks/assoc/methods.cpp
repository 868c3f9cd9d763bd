#include "benchmarks/assoc/bench.hpp"
#include "benchmarks/assoc/cub_sort.hpp"
#include "benchmarks/harness/scramble.hpp"

#include <bitkin/worklets/group_by_key.hpp>

#include <cmath>

namespace bitkin::bench {
namespace {

template <class Space>
using Ints = Kokkos::View<int*, typename Space::memory_space>;
template <class Space>
using Result = Grouping<int, int, typename Space::memory_space>;
template <class Space>
using Assoc = OneToManyAssoc<int, int, typename Space::memory_space>;

template <class Space>
struct Pairs {
  Ints<Space> keys;
  Ints<Space> values;
  Index count;
};

template <class Space>
Ints<Space> ints(Index size) {
  return Ints<Space>("bitkin::bench::ints", size);
}

template <class Space>
void wait(Space const& space) {
  fence(space, "bitkin::bench::wait");
}

template <class Space>
Pairs<Space> draw(Space const& space, PairShape const& shape) {
  Pairs<Space> pairs{ints<Space>(shape.pairs), ints<Space>(shape.pairs), shape.pairs};
  auto const draw_pair = KOKKOS_LAMBDA(Index i) {
    double const uniform = uniform_from(i);
    auto const choices = static_cast<double>(shape.keys);
    double const key = shape.log_uniform ? std::pow(choices + 1, uniform) - 1 : uniform * choices;
    pairs.keys(i) = static_cast<int>(min(static_cast<Index>(key), shape.keys - 1));
    pairs.values(i) = static_cast<int>(i);
  };
  Kokkos::parallel_for("bitkin::bench::draw", range_policy(space, pairs.count), draw_pair);
  wait(space);
  return pairs;
}

/// Checks that each pair appears once, under its own key. Then overwrites the result, so that the next run must redo
/// it.
template <class Space>
void check(Space const& space, Pairs<Space> const& pairs, Result<Space> const& found, bool is_stable) {
  auto const count_faults = KOKKOS_LAMBDA(Index place, Index & sum) {
    Index const pair = found.data()[place];
    Range const own = pair >= 0 && pair < pairs.count ? found.range(pairs.keys(pair)) : Range{};
    sum += place < own.begin || place >= own.end || (is_stable && place > own.begin && found.data()[place - 1] >= pair);
  };
  auto const compare_hashes = KOKKOS_LAMBDA(Index place, std::uint64_t & sum) {
    sum += scramble(found.data()[place]) - scramble(place);
  };
  Index faults = 0;
  std::uint64_t difference = 0;
  Kokkos::parallel_reduce("bitkin::bench::check", range_policy(space, pairs.count), count_faults, faults);
  Kokkos::parallel_reduce("bitkin::bench::check", range_policy(space, pairs.count), compare_hashes, difference);
  auto const offsets = ArrayHandle<int>::wrap(space, found.offsets()).read_portal();
  if (faults != 0 || difference != 0 || offsets[0] != 0 || offsets[found.num_keys()] != pairs.count ||
      !std::is_sorted(offsets.begin(), offsets.end())) {
    throw Error("the grouping is wrong; {} values are out of place", faults);
  }
  Kokkos::deep_copy(found.offsets(), -1);
  Kokkos::deep_copy(found.contents(), -1);
}

template <class Space>
void count_with_atomics(Space const& space, Pairs<Space> const& pairs, Result<Space> const& result) {
  Ints<Space> const counts = result.offsets();
  Kokkos::deep_copy(space, counts, 0);
  auto const count = KOKKOS_LAMBDA(Index i) { Kokkos::atomic_add(&counts(pairs.keys(i)), 1); };
  Kokkos::parallel_for("bitkin::bench::count", range_policy(space, pairs.count), count);
}

/// Each offset is first its key's count, then its end, and after filling its beginning.
template <class Space>
void fill_with_atomics(Space const& space, Pairs<Space> const& pairs, Result<Space> const& result) {
  Ints<Space> const offsets = result.offsets();
  Ints<Space> const contents = result.contents();
  auto const scan = KOKKOS_LAMBDA(Index key, int& sum, bool is_final) {
    sum += offsets(key);
    if (is_final) offsets(key) = sum;
  };
  auto const fill = KOKKOS_LAMBDA(Index i) {
    contents(Kokkos::atomic_fetch_sub(&offsets(pairs.keys(i)), 1) - 1) = pairs.values(i);
  };
  Kokkos::parallel_scan("bitkin::bench::scan", range_policy(space, result.num_keys() + 1), scan);
  Kokkos::parallel_for("bitkin::bench::fill", range_policy(space, pairs.count), fill);
}

template <class Space>
void count_directly(Space const& space, Pairs<Space> const& pairs, Assoc<Space> const& assoc) {
  assoc.zero(space);
  auto const count = KOKKOS_LAMBDA(Index i) { assoc.count(pairs.keys(i)); };
  Kokkos::parallel_for("bitkin::bench::count", range_policy(space, pairs.count), count);
}

template <class Space>
void count_by_teams(Space const& space, Pairs<Space> const& pairs, Assoc<Space> const& assoc) {
  using Policy = Kokkos::TeamPolicy<Space>;
  constexpr Index share = 16384;
  Policy teams(space, static_cast<int>(ceil_div(pairs.count, share)), can_access<Space, Kokkos::HostSpace> ? 1 : 256);
  teams.set_scratch_size(0, Kokkos::PerTeam(static_cast<int>(TeamCounters::scratch_bytes(assoc.num_keys()))));
  auto const count = KOKKOS_LAMBDA(typename Policy::member_type const& team) {
    TeamCounters const counters(team, assoc.num_keys());
    Range const own = piece_of({0, pairs.count}, share, team.league_rank());
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, own.begin, own.end),
                         [&](Index i) { counters.count(pairs.keys(i)); });
    assoc.add(team, counters);
  };
  assoc.zero(space);
  Kokkos::parallel_for("bitkin::bench::count_by_teams", teams, count);
}

template <class Space>
void fill_assoc(Space const& space, Pairs<Space> const& pairs, Assoc<Space> const& assoc) {
  assoc.finalize(space);
  auto const fill = KOKKOS_LAMBDA(Index i) { assoc.fill(pairs.keys(i), pairs.values(i)); };
  Kokkos::parallel_for("bitkin::bench::fill", range_policy(space, pairs.count), fill);
}

/// Times the counting, and with `times_filling` the filling too. Otherwise the filling only serves to check the counts.
template <class Space, class Target, class Count, class Fill>
Trial counting_trial(Space const& space, Pairs<Space> const& pairs, Target const& target, bool times_filling,
                     Count const& count, Fill const& fill) {
  auto const run = [=] {
    count(space, pairs, target);
    if (times_filling) fill(space, pairs, target);
    wait(space);
  };
  auto const verify = [=] {
    if (!times_filling) fill(space, pairs, target);
    check<Space>(space, pairs, target, false);
  };
  return {run, verify};
}

template <class Space>
Trial group_by_key_trial(Space const& space, Pairs<Space> const& pairs, Index num_keys) {
  auto const result = std::make_shared<Result<Space>>();
  auto const workspace = std::make_shared<GroupWorkspace>();
  return {
      [=] { group_by_key(space, num_keys, pairs.keys, pairs.values, *result, *workspace); },
      [=] { check(space, pairs, *result, true); },
      [=] { return fmt::format("workspace {}% of the input", ceil_div(100 * workspace->bytes(), 8 * pairs.count)); }};
}

template <class Space>
Trial stable_sort_trial(Pairs<Space> const& pairs) {
  using Pair = std::pair<int, int>;
  auto const sorted = std::make_shared<std::vector<Pair>>(pairs.count);
  Trial trial;
  trial.reset = [=] {
    for (Index i = 0; i < pairs.count; ++i) (*sorted)[i] = {pairs.keys.data()[i], pairs.values.data()[i]};
  };
  trial.run = [=] {
    std::stable_sort(sorted->begin(), sorted->end(), [](Pair a, Pair b) { return a.first < b.first; });
  };
  trial.check = [=] {
    if (!std::is_sorted(sorted->begin(), sorted->end())) throw Error("the pairs are out of order");
  };
  return trial;
}

template <class Space>
Trial trial_on(Space const& space, PairShape const& shape, Grouper grouper) {
  Pairs<Space> const pairs = draw(space, shape);
  if (grouper == Grouper::group_by_key) return group_by_key_trial(space, pairs, shape.keys);
  if (grouper == Grouper::stable_sort) return stable_sort_trial(pairs);
  if (grouper == Grouper::random_access || grouper == Grouper::team_counters) {
    bool const is_direct = grouper == Grouper::random_access;
    return counting_trial(space, pairs, Assoc<Space>(space, shape.keys, pairs.count), is_direct,
                          is_direct ? &count_directly<Space> : &count_by_teams<Space>, &fill_assoc<Space>);
  }
  Result<Space> const result(ints<Space>(shape.keys + 1), ints<Space>(pairs.count));
#ifdef KOKKOS_ENABLE_CUDA
  if (grouper == Grouper::sort_and_search || grouper == Grouper::sort_and_compare) {
    DevicePairs const raw{static_cast<int>(pairs.count), static_cast<int>(shape.keys), pairs.keys.data(),
                          pairs.values.data(),           result.offsets().data(),      result.contents().data()};
    return {cub_grouping(raw, grouper == Grouper::sort_and_search), [=] { check(space, pairs, result, true); }};
  }
#endif
  return counting_trial(space, pairs, result, grouper == Grouper::atomics, &count_with_atomics<Space>,
                        &fill_with_atomics<Space>);
}

}  // namespace

Trial grouping_trial(AnySpace const& space, PairShape const& shape, Grouper grouper) {
  return space.visit([&](auto const& instance) { return trial_on(instance, shape, grouper); });
}

}  // namespace bitkin::bench
