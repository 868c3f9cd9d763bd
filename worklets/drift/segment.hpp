#pragma once

#include "worklets/drift/model.hpp"

namespace bitkin::drift_detail {

/// Consecutive generations of constant size for a batch of replicates. The pointers are in the space's memory.
struct Segment {
  Model model;
  Epoch epoch;
  Range replicates;
  /// Each replicate's current counts: the parents on entry, and the segment's last generation on exit.
  GenotypeCounts* latest;

  /// The output rows, laid out as in DriftRows.
  Range records;
  std::uint32_t every;
  Index last_generation;
  GenotypeCounts* rows;

  /// `slot` is the replicate's index within the batch.
  BITKIN_INLINE Cohort cohort(Index slot, Index generation, GenotypeCounts const& parents) const {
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

/// One thread runs one replicate through the whole segment.
template <class Engine>
struct RunReplicate {
  Segment segment;

  BITKIN_INLINE void operator()(Index slot) const {
    GenotypeCounts counts = segment.latest[slot];
    for (Index generation = segment.epoch.generations.begin; generation < segment.epoch.generations.end; ++generation) {
      counts = Engine::breed(segment.model, segment.cohort(slot, generation, counts));
      segment.record(slot, generation, counts);
    }
    segment.latest[slot] = counts;
  }
};

}  // namespace bitkin::drift_detail
