#pragma once

// All sums are modulo 2^64, so only a finished entry of Z W Z' has to fit: it must be below 2^39 in absolute value. By
// the Cauchy-Schwarz inequality the largest entry is on the diagonal, and that is at most the sum of three parts:
//
//   - 4 w for each variant, over as many chunks as stay within unmeasured_weights (in all, 2^37);
//   - in the other chunks, 4 light_weight for each variant (in all, at most 2^36);
//   - in those chunks, w x^2 for the sample's own calls at heavier variants, which is measured (at most 2^38).

#include "worklets/grm/weights.hpp"

#include <bitkin/core/genotype_source.hpp>

namespace bitkin::grm_detail {

inline constexpr Fixed unmeasured_weights = Fixed{1} << 35;
inline constexpr Fixed light_weight = 64;
inline constexpr Fixed max_heavy_squares = Fixed{1} << 38;
static_assert(4 * unmeasured_weights + 4 * light_weight * max_variants + max_heavy_squares <
              Fixed{1} << (63 - weighted_fraction_bits));

/// Calls add(sample, w x^2) for the carriers of heavy variants in one word of samples and one step of variants.
template <class Add>
BITKIN_INLINE void for_each_heavy_square(WeightedChunk const& chunk, Index word, Index step, Add const& add) {
  Range const variants = piece_of({0, chunk.num_variants}, step_variants, step);
  for (Index v = variants.begin; v < variants.end; ++v) {
    Fixed const weight = (Fixed{chunk.factors[v].weight} >> weighted_fraction_bits) + 1;
    if (weight <= light_weight) continue;
    std::uint32_t const codes = chunk.codes(v, word);
    for (std::uint32_t carriers = ~codes & 0x55555555U; carriers != 0; carriers &= carriers - 1) {
      Index const s = lowest_bit(carriers) / 2;
      add(word * samples_per_word + s, dosage_of_code(code_at(codes, s)) == 2 ? 4 * weight : weight);
    }
  }
}

}  // namespace bitkin::grm_detail
