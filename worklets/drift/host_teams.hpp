#pragma once

#include "core/exec/uneven_for.hpp"
#include "worklets/drift/leg.hpp"
#include "worklets/drift/matings.hpp"

namespace bitkin::drift_detail {

/// The `individuals` engine on a host space, with each brood shared among `threads` threads. Within a long generation,
/// `on_progress` gets the matings of the leg so far.
template <class Space, class OnProgress>
void share_among_threads(Space const& space, Leg const& leg, Index threads, OnProgress const& on_progress) {
  constexpr Index min_pairs = 4096;
  constexpr Index max_pairs = 1 << 20;
  Index const pairs = ceil_div(leg.epoch.organisms, 2);
  Index const length = min(max(pairs / (16 * threads), min_pairs), max_pairs);
  Index const pieces = ceil_div(pairs, length);
  Index const tiles = leg.replicates.size() * pieces;
  Index const tiles_at_once = threads * (64 * max_pairs / length);
  auto const matings_before = [&](Index generation, Index tile) {
    Index const broods = (generation - leg.epoch.generations.begin) * leg.replicates.size() + tile / pieces;
    return static_cast<double>(broods * leg.epoch.organisms + tile % pieces * 2 * length);
  };
  std::vector<Tally> tallies(tiles);
  for (Index generation = leg.epoch.generations.begin; generation < leg.epoch.generations.end; ++generation) {
    auto const matings_of = [&](Index slot) {
      return Matings(leg.model, leg.brood(slot, generation, leg.latest[slot]));
    };
    for (Index first = 0; first < tiles; first += tiles_at_once) {
      if (first > 0) on_progress(matings_before(generation, first));
      detail::uneven_for("bitkin::drift::shared", space, min(tiles_at_once, tiles - first), 1,
                         static_cast<int>(threads), [&](Index offset) {
                           Index const tile = first + offset;
                           Matings const matings = matings_of(tile / pieces);
                           if (matings.fertile())
                             tallies[tile] = tally_on_core(matings, piece_of({0, pairs}, length, tile % pieces));
                         });
    }
    fence(space, "bitkin::drift::shared");
    for (Index slot = 0; slot < leg.replicates.size(); ++slot) {
      Index aa = 0;
      Index ab = 0;
      for (Index tile = slot * pieces; tile < (slot + 1) * pieces; ++tile) {
        aa += aa_in(tallies[tile]);
        ab += ab_in(tallies[tile]);
      }
      Matings const matings = matings_of(slot);
      leg.latest[slot] = matings.fertile() ? matings.counts(aa, ab) : GenotypeCounts{};
      leg.record(slot, generation, leg.latest[slot]);
    }
  }
}

}  // namespace bitkin::drift_detail
