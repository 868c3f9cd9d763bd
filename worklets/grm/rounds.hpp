#pragma once

// Computes weighted products from unweighted ones. A weight is written in odd, signed digits. For each digit position
// the variants are grouped by their digit, so that a group is a plain product times one small number. A weight of 24 to
// 28 bits then costs three or four products instead of one for each bit.

#include "worklets/grm/products.hpp"

#include <functional>

namespace bitkin::grm_detail {

/// A kernel's constraints and costs for a round.
struct RoundShape {
  /// Runs are padded to whole granules of this many variants, at most 1024.
  Index granule = 1;
  /// A change of factor takes as long as multiplying this many variants.
  Index change_cost = 0;
  /// The maximum number of variants in a round, including padding; a multiple of the granule.
  Index capacity = 0;
};

/// The limit on the sum of |factor| over a round's variants, so that twice the round's result fits into 32 bits.
inline constexpr Index max_factor_sum = (Index{1} << 28) - 1;
inline constexpr int max_digit_bits = 10;

/// Calls `multiply` for each of the rounds that add a chunk to N and C. A round is valid only during that call.
void for_each_round(VariantFactor const* factors, Index count, RoundShape const& shape, int threads,
                    std::function<void(Round const&)> const& multiply);

}  // namespace bitkin::grm_detail
