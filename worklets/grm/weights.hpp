#pragma once

// The weights of a variant and its terms of the totals, computed from its allele counts.
//
// gcta and plink weight a variant by w = 1 / 2p(1 - p), rounded to an odd multiple of 2^-22. As w >= 2, the relative
// error is at most 2^-23. No term w z z' is below -2, so the absolute values of the terms sum to at most N (G + 4), and
// G changes by at most 6e-7 max(1, |G|) for any data. Rounding w f and w f^2 / 2 adds at most 3e-7.

#include "worklets/genotype/planes.hpp"
#include "worklets/genotype/variant_counts.hpp"

#include <bitkin/worklets/grm/output.hpp>

#include <cmath>

namespace bitkin::grm_detail {

using namespace genotype_detail;

using Fixed = unsigned long long;  // The type of CUDA's 64-bit atomics.

inline constexpr int max_fraction_bits = 41;
inline constexpr int weight_fraction_bits = 22;
inline constexpr int weighted_fraction_bits = 24;
/// Twice the weight of a singleton among max_samples samples.
inline constexpr double max_weight = 1 << 25;
/// Keeps sums of w z z', with |z| <= 2, within a signed 64-bit number.
inline constexpr Fixed max_weight_sum = Fixed{1} << (61 - weighted_fraction_bits);

/// For the unweighted methods: the most fraction bits with which |Z Z'| <= 4 num_variants fits into a signed 64 bits.
inline int fraction_bits_for(Index num_variants) {
  return static_cast<int>(min(max_fraction_bits, 61 - bit_width(num_variants)));
}

struct VariantWeights {
  Fixed mean = 0;         ///< w f
  Fixed half_square = 0;  ///< w f^2 / 2

  /// This variant's term of D(i,j), given j's code.
  BITKIN_INLINE Fixed missing_term(std::uint32_t code) const {
    return code == missing_code ? half_square : mean * dosage_of_code(code);
  }

  /// Returns weights whose missing_term gives this variant's term of u.
  BITKIN_INLINE VariantWeights for_sample_terms() const { return {mean, 2 * half_square}; }
};

/// The per-variant values from which the host builds the rounds.
struct VariantFactor {
  /// w in fixed point: odd, or 0 for a variant that adds nothing.
  Fixed weight : 63;
  /// Whether the variant counts towards N for only some pairs.
  Fixed incomplete : 1;
};

/// Sums over the variants seen so far.
struct Totals {
  Fixed squares = 0;    ///< F
  Fixed variances = 0;  ///< The sum of 2p(1 - p).
  Fixed polymorphic = 0;
  Fixed missing_calls = 0;
  /// Variants that count towards N for every pair.
  Fixed complete = 0;
  /// The sum of w, with each term rounded up.
  Fixed weights = 0;
  /// Variants with calls of an allele whose given frequency is 0.
  Fixed with_unseen_allele = 0;

  /// Calls add_to(this sum, the other's sum) for each member.
  template <class AddTo>
  BITKIN_INLINE void add(Totals const& other, AddTo const& add_to) {
    add_to(squares, other.squares);
    add_to(variances, other.variances);
    add_to(polymorphic, other.polymorphic);
    add_to(missing_calls, other.missing_calls);
    add_to(complete, other.complete);
    add_to(weights, other.weights);
    add_to(with_unseen_allele, other.with_unseen_allele);
  }
};

struct VariantStatistics {
  VariantWeights weights;
  VariantFactor factor{};
  /// Everything except missing_calls, which is counted when the rows are split into planes.
  Totals totals;
};

/// Computes the statistics of a chunk's variants.
struct Weighting {
  GrmMethod method = GrmMethod::vanraden;
  int fraction_bits = 0;
  Index num_samples = 0;
  /// The given frequencies of the chunk's variants, or null.
  double const* frequencies = nullptr;

  /// No inexact product feeds an addition here, so fused multiply-add cannot make back ends differ.
  BITKIN_INLINE VariantStatistics of(Index variant, AlleleCounts const& counted) const {
    Index const alleles = counted.alleles;
    Index const calls = num_samples - counted.missing;
    double mean = calls == 0 ? 0 : static_cast<double>(alleles) / static_cast<double>(calls);
    double rest = calls == 0 ? 0 : static_cast<double>(2 * calls - alleles) / static_cast<double>(calls);
    if (frequencies != nullptr && frequencies[variant] >= 0) {
      mean = 2 * frequencies[variant];
      rest = 2 - mean;
    }
    bool const polymorphic = mean > 0 && rest > 0;
    auto const one = static_cast<double>(Index{1} << fraction_bits);

    VariantStatistics result;
    double weight = 1;
    if (is_weighted(method)) {
      constexpr double weight_one = 1 << weight_fraction_bits;
      Fixed const odd = polymorphic ? static_cast<Fixed>(2 * weight_one / (mean * rest)) | 1 : 0;
      bool const counts = calls > 0 && (polymorphic || method == GrmMethod::plink);
      weight = static_cast<double>(odd) / weight_one;
      result.factor = {odd, Fixed{counts && calls < num_samples}};
      result.totals.complete = Fixed{counts && calls == num_samples};
      result.totals.weights = static_cast<Fixed>(::ceil(weight));
      result.totals.with_unseen_allele = Fixed{(mean == 0 && alleles > 0) || (rest == 0 && alleles < 2 * calls)};
    }
    result.weights = {static_cast<Fixed>(::rint(weight * mean * one)),
                      static_cast<Fixed>(::rint(weight * mean * mean * (one / 2)))};
    result.totals.squares = 2 * result.weights.half_square;
    result.totals.variances = static_cast<Fixed>(::rint(mean * rest * (one / 2)));
    result.totals.polymorphic = Fixed{polymorphic};
    return result;
  }
};

}  // namespace bitkin::grm_detail
