#pragma once

#include "worklets/drift/model.hpp"

namespace bitkin::drift_detail {

/// Generations of one size for a batch of replicates, in the memory of the space that runs them.
struct Leg {
  Model model;
  Epoch epoch;
  Range replicates;
  /// Of each replicate: the parents before the leg, and the last generation after it.
  GenotypeCounts* latest;

  /// As in DriftRows.
  Range records;
  std::uint32_t every;
  Index last_generation;
  GenotypeCounts* rows;

  /// `slot` counts the batch's replicates from 0.
  BITKIN_INLINE Brood brood(Index slot, Index generation, GenotypeCounts const& parents) const {
    return {parents, epoch.organisms, generation, replicates.begin + slot};
  }

  BITKIN_INLINE void record(Index slot, Index generation, GenotypeCounts const& counts) const {
    auto const narrow = static_cast<std::uint32_t>(generation);
    bool const is_multiple = narrow % every == 0;
    Index const number = Index{narrow / every} + (is_multiple ? 0 : 1);
    if ((is_multiple || generation == last_generation) && number >= records.begin)
      rows[slot * records.size() + number - records.begin] = counts;
  }
};

/// A thread takes a replicate through the whole leg.
template <class Engine>
struct RunReplicate {
  Leg leg;

  BITKIN_INLINE void operator()(Index slot) const {
    GenotypeCounts counts = leg.latest[slot];
    for (Index generation = leg.epoch.generations.begin; generation < leg.epoch.generations.end; ++generation) {
      counts = Engine::breed(leg.model, leg.brood(slot, generation, counts));
      leg.record(slot, generation, counts);
    }
    leg.latest[slot] = counts;
  }
};

}  // namespace bitkin::drift_detail
