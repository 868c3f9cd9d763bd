#pragma once

// Dosages are not packed. A chunk becomes a matrix Z of doubles, with each variant centered and scaled, and BLAS adds
// Z Z' to the sums.

#include "worklets/grm/weights.hpp"

namespace bitkin::grm_detail {

struct DosageWeights {
  double mean = 0;
  double scale = 0;
  /// Whether the variant counts towards N for only some pairs.
  bool is_incomplete = false;

  BITKIN_INLINE static bool is_missing(float dosage) { return dosage != dosage; }
  BITKIN_INLINE double standardized(float dosage) const { return is_missing(dosage) ? 0 : (dosage - mean) * scale; }
};

/// The arrays of one chunk.
struct DosageChunk {
  Index num_samples = 0;
  Index num_variants = 0;
  /// A row of num_samples for each variant.
  float* dosages = nullptr;
  DosageWeights* weights = nullptr;
  /// A row of padded_samples for each variant.
  double* z = nullptr;
  /// For each sample, a bit for each incomplete variant at which it is missing. Each engine has its own layout.
  std::uint64_t* missing = nullptr;

  BITKIN_INLINE Index mask_words() const { return ceil_div(num_variants, 64); }
};

/// With whole vectors of samples, the order of BLAS's additions does not depend on where a block ends.
BITKIN_INLINE constexpr Index padded_samples(Index samples) { return round_up(samples, 32); }

}  // namespace bitkin::grm_detail
