#pragma once

#include "core/exec/uneven_for.hpp"
#include "worklets/drift/matings.hpp"
#include "worklets/drift/segment.hpp"

namespace bitkin::drift_detail {

/// Runs a segment of the `individuals` engine on a host space, splitting each cohort among `threads` threads. During a
/// long generation, `on_progress` receives the number of matings done so far in the segment.
template <class Space, class OnProgress>
void run_on_threads(Space const& space, Segment const& segment, Index threads, OnProgress const& on_progress) {
  constexpr Index min_pairs = 4096;
  constexpr Index max_pairs = 1 << 20;
  Index const pairs = ceil_div(segment.epoch.organisms, 2);
  Index const length = min(max(pairs / (16 * threads), min_pairs), max_pairs);
  Index const pieces = ceil_div(pairs, length);
  Index const tasks = segment.replicates.size() * pieces;
  Index const tasks_at_once = threads * (64 * max_pairs / length);
  auto const matings_before = [&](Index generation, Index task) {
    Index const cohorts = (generation - segment.epoch.generations.begin) * segment.replicates.size() + task / pieces;
    return static_cast<double>(cohorts * segment.epoch.organisms + task % pieces * 2 * length);
  };
  std::vector<PackedCounts> counts(tasks);
  for (Index generation = segment.epoch.generations.begin; generation < segment.epoch.generations.end; ++generation) {
    auto const matings_of = [&](Index slot) {
      return Matings(segment.model, segment.cohort(slot, generation, segment.latest[slot]));
    };
    for (Index first = 0; first < tasks; first += tasks_at_once) {
      if (first > 0) on_progress(matings_before(generation, first));
      Index const count = min(tasks_at_once, tasks - first);
      detail::uneven_for("bitkin::drift::shared", space, count, 1, static_cast<int>(threads), [&](Index i) {
        Index const task = first + i;
        Matings const matings = matings_of(task / pieces);
        if (matings.fertile()) counts[task] = count_on_host(matings, piece_of({0, pairs}, length, task % pieces));
      });
    }
    for (Index slot = 0; slot < segment.replicates.size(); ++slot) {
      Index aa = 0;
      Index ab = 0;
      for (Index task = slot * pieces; task < (slot + 1) * pieces; ++task) {
        aa += aa_in(counts[task]);
        ab += ab_in(counts[task]);
      }
      Matings const matings = matings_of(slot);
      segment.latest[slot] = matings.fertile() ? matings.counts(aa, ab) : GenotypeCounts{};
      segment.record(slot, generation, segment.latest[slot]);
    }
  }
}

}  // namespace bitkin::drift_detail
