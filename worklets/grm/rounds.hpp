#pragma once

// Computes weighted products from unweighted ones. A weight is written in odd, signed digits. For each digit position
// the variants are grouped by their digit, so that a group is a plain product times one small number. A weight of 22 to
// 28 bits then costs three or four products instead of one for each bit.

#include "worklets/grm/costs.hpp"
#include "worklets/grm/groups.hpp"

#include <vector>

namespace bitkin::grm_detail {

/// The limit on the sum of |factor| over a round's variants, so that twice the round's result fits into 32 bits.
inline constexpr Index max_factor_sum = (Index{1} << 28) - 1;

struct RoundLimits {
  KernelCosts costs;
  Index chunk_variants = 0;
  /// The maximum number of variants in a round, including padding; a multiple of the granule.
  Index round_variants = 0;

  /// The sorted list holds up to two entries for each variant, and the padding of its groups.
  Index list_entries() const { return 4 * chunk_variants + 4 * costs.granule; }
  bool has_room_for(Index groups) const { return 2 * chunk_variants + groups * costs.granule <= list_entries(); }
};

/// The calls through which an engine sorts its current chunk into a list, and adds the listed variants to a whole
/// panel. The last two overwrite the chunk's planes.
class RoundEngine {
 public:
  /// Waits for the number of entries in each group.
  virtual std::vector<std::int32_t> count_groups(Grouping const& grouping) = 0;
  /// Fills the list, with each group at its element of `begins` and no_variant in the gaps. The last element is the
  /// size of the list. The order within a group does not matter.
  virtual void sort(Grouping const& grouping, std::vector<std::int32_t> const& begins) = 0;
  virtual void multiply_round(Round const& round) = 0;
  /// Adds the terms of the first `count` variants of the list to D.
  virtual void add_carrier_terms(CarrierTerms const& terms, Index count) = 0;

 protected:
  ~RoundEngine() = default;
};

struct ChunkSteps {
  struct Step {
    Grouping grouping;
    /// The plane that is multiplied or gathered, or all_dosages.
    int plane;
  };

  Expansion expansion;
  std::vector<Step> products;
  std::vector<Step> gathers;
};

/// The sizes of the groups of each product and then of each gather. This is apart from run_steps so that it can come
/// before any product, behind which its kernels would have to wait.
using GroupSizes = std::vector<std::vector<std::int32_t>>;
GroupSizes count_groups(RoundEngine& engine, ChunkSteps const& steps);

void run_steps(RoundEngine& engine, RoundLimits const& limits, ChunkSteps const& steps, GroupSizes const& sizes);

}  // namespace bitkin::grm_detail
