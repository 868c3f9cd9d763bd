#pragma once

// Chooses, for one chunk, which terms are multiplied and which are gathered, and the digits of their weights.

#include "worklets/grm/rounds.hpp"

#include <optional>
#include <vector>

namespace bitkin::grm_detail {

struct Strategy {
  /// Whether the terms of missing calls are products (see groups.hpp).
  bool multiplies_missing = false;
  /// The variants up to this Rarity are multiplied as dosages. With `common`, the calls at few_homozygotes are
  /// gathered, and with `gathers_carriers` also those at few_carriers. The heterozygotes of the others are multiplied
  /// as a plane.
  Rarity dosages_through = few_carriers;
  bool gathers_carriers = false;
};

/// What the choice depends on, apart from the weights.
struct ChunkFacts {
  Index num_samples = 0;
  Index num_variants = 0;
  /// The chunk's own totals, with the missing calls scaled to all samples.
  Totals totals;
  bool is_weighted = false;
  int fraction_bits = 0;
  /// Whether upper bounds of C + D + D' are enough, and N is not needed.
  bool is_upper_bound = false;
};

/// Returns the steps that add the engine's current chunk to C, D and N. Unless they multiply the missing
/// calls, Engine::multiply and add_missing_terms must come first; for an unweighted method they then do all the work.
ChunkSteps choose_steps(RoundEngine& engine, RoundLimits const& limits, ChunkFacts const& facts,
                        std::optional<Strategy> const& forced = {});

}  // namespace bitkin::grm_detail
