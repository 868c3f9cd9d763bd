#pragma once

// Weighted products from unweighted ones. A weight is written in odd, signed digits. For each place the variants are
// grouped by their digit, so that a group is a plain product times one small number: a weight of 24 to 28 bits then
// costs three or four products, and not one for each bit.

#include "worklets/grm/products.hpp"

#include <functional>

namespace bitkin::grm_detail {

/// What a kernel asks of a round.
struct RoundShape {
  /// Runs are padded to multiples of this many variants, at most 1024.
  Index granule = 1;
  /// A change of factor takes as long as this many variants.
  Index change_cost = 0;
  /// Most variants in a round, padding included; a multiple of the granule.
  Index capacity = 0;
};

/// The sum of |factor| over a round's variants is at most this, so that twice its result fits 32 bits.
inline constexpr Index max_factor_sum = (Index{1} << 28) - 1;
inline constexpr int max_digit_bits = 10;

/// Calls `multiply` for the rounds that add a chunk to N and C. A round is valid until that returns.
void for_each_round(VariantFactor const* factors, Index count, RoundShape const& shape, int threads,
                    std::function<void(Round const&)> const& multiply);

}  // namespace bitkin::grm_detail
