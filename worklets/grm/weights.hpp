#pragma once

// The weights of a variant and its terms of the totals, computed from its allele counts.
//
// For two calls x and x', a variant adds w (x - f)(x' - f) = w s s' - a (s + s') + b, with s = x - 1, a = w (f - 1) and
// b = w (f - 1)^2. As |s| <= 1, rounding w, a and b changes that by at most |dw| + 2 |da| + |db|, whatever the calls.
//
// gcta and plink have w = 1 / 2p(1 - p), and divide by the number of variants summed. So an entry changes by no more
// than one term does: 2^-21 + 3 x 2^-23, or 8.4e-7, plus 6e-8 from the doubles. The other centered methods have w = 1,
// and add up the bounds of their variants, which are compared with the divisor.

#include "worklets/genotype/planes.hpp"
#include "worklets/genotype/variant_counts.hpp"

#include <bitkin/worklets/grm/output.hpp>

#include <cmath>

namespace bitkin::grm_detail {

using namespace genotype_detail;

using Fixed = unsigned long long;  // The type of CUDA's 64-bit atomics.

inline constexpr int max_fraction_bits = 41;
inline constexpr int weighted_fraction_bits = 24;
/// The w of gcta and plink is an odd multiple of 2^weight_low_bit units.
inline constexpr int weight_low_bit = 3;
/// At a variant with missing calls, w f is an odd multiple of 2^fine_low_bit units, so that it can be written in the
/// digits of rounds. vanraden saves a digit at common variants, with an odd multiple of 2^-coarse_bits.
inline constexpr int fine_low_bit = 1;
inline constexpr int coarse_bits = 28;
/// Twice the weight of a singleton among max_samples samples.
inline constexpr double max_weight = 1 << 25;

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

/// How much of a variant's x x' may be gathered call by call instead of multiplied. Each class includes the later ones.
enum Rarity : int {
  common,
  /// The product can take only the heterozygous calls, which is one plane instead of three.
  few_homozygotes,
  no_homozygotes,
  /// No product is needed.
  few_carriers
};

/// With VariantWeights, the per-variant values from which the rounds are built.
struct VariantFactor {
  /// w in fixed point, or 0 for a variant that adds nothing.
  Fixed weight : 61;
  /// Whether the variant is used and has missing calls, so that it counts towards N for only some pairs.
  Fixed incomplete : 1;
  Fixed rarity : 2;
};

/// Sums over the variants seen so far.
struct Totals {
  Fixed squares = 0;    ///< F
  Fixed variances = 0;  ///< The sum of 2p(1 - p).
  Fixed polymorphic = 0;
  Fixed missing_calls = 0;
  /// Variants that count towards N for every pair, and for only some.
  Fixed complete = 0;
  Fixed incomplete = 0;
  /// The sum of w, with each term rounded up.
  Fixed weights = 0;
  /// Variants with calls of an allele whose given frequency is 0.
  Fixed with_unseen_allele = 0;
  /// A bound on the error of an unweighted sum, in units of the last place.
  Fixed rounding = 0;
  /// The calls that are gathered at variants with few_homozygotes, and at those with few_carriers.
  Fixed rare_homozygotes = 0;
  Fixed rare_carriers = 0;

  /// Calls add_to(this sum, the other's sum) for each member.
  template <class AddTo>
  BITKIN_INLINE void add(Totals const& other, AddTo const& add_to) {
    add_to(squares, other.squares);
    add_to(variances, other.variances);
    add_to(polymorphic, other.polymorphic);
    add_to(missing_calls, other.missing_calls);
    add_to(complete, other.complete);
    add_to(incomplete, other.incomplete);
    add_to(weights, other.weights);
    add_to(with_unseen_allele, other.with_unseen_allele);
    add_to(rounding, other.rounding);
    add_to(rare_homozygotes, other.rare_homozygotes);
    add_to(rare_carriers, other.rare_carriers);
  }
};

struct VariantStatistics {
  VariantWeights weights;
  VariantFactor factor{};
  /// Everything except missing_calls, which is counted when the rows are split into planes.
  Totals totals;
  /// Whether all of this is for the other allele, so that the variant's row must be flipped. gcta and plink count the
  /// minor allele: then w f and w f^2 are at most 2, and the calls that are not 0 are the rare ones.
  bool is_flipped = false;
};

/// Computes the statistics of a chunk's variants.
struct Weighting {
  GrmMethod method = GrmMethod::vanraden;
  int fraction_bits = 0;
  Index num_samples = 0;
  /// The given frequencies of the chunk's variants, or null.
  double const* frequencies = nullptr;

  /// If not, the variants with missing calls are rounded like the others, and D is always gathered.
  bool rounds_to_odd = false;
  /// The limits of few_homozygotes and few_carriers.
  Index max_homozygotes = 0;
  Index max_carriers = 0;
  /// Whether an earlier pass has flipped the rows already.
  bool has_flipped_rows = false;
  /// Those of the chunk's variants, or null.
  double const* given_weights = nullptr;

  /// No inexact product feeds an addition here, so fused multiply-add cannot make back ends differ.
  BITKIN_INLINE VariantStatistics of(Index variant, AlleleCounts counts) const {
    Index const calls = num_samples - counts.missing;
    double mean = calls == 0 ? 0 : static_cast<double>(counts.alleles) / static_cast<double>(calls);
    double rest = calls == 0 ? 0 : static_cast<double>(2 * calls - counts.alleles) / static_cast<double>(calls);
    if (frequencies != nullptr && frequencies[variant] >= 0) {
      mean = 2 * frequencies[variant];
      rest = 2 - mean;
    }
    bool const polymorphic = mean > 0 && rest > 0;
    bool const is_used = calls > 0 && (polymorphic || method != GrmMethod::gcta);
    VariantStatistics result;
    result.factor.incomplete = Fixed{is_used && calls < num_samples};
    result.totals.variances = static_cast<Fixed>(::rint(mean * rest * (one() / 2)));
    result.totals.polymorphic = Fixed{polymorphic};
    // A variant without calls adds nothing, even if a given frequency makes it polymorphic.
    if (calls == 0) return result;
    if (is_weighted(method)) {
      result.is_flipped = mean > rest;
      if (result.is_flipped && !has_flipped_rows) counts = counts.flipped(num_samples);
      double const weight = !polymorphic ? 0 : given_weights != nullptr ? given_weights[variant] : 2 / (mean * rest);
      if (weight > 0) round_weighted(weight, result.is_flipped ? rest : mean, result);
      result.totals.complete = Fixed{is_used && calls == num_samples};
      result.totals.incomplete = result.factor.incomplete;
      result.totals.with_unseen_allele = Fixed{!polymorphic && counts.alleles > 0};
    } else {
      round_unweighted(mean, mean * rest, result);
    }
    result.totals.squares = 2 * result.weights.half_square;
    if (result.factor.weight != 0) classify(counts, result);
    return result;
  }

 private:
  BITKIN_INLINE double one() const { return static_cast<double>(Index{1} << fraction_bits); }

  /// The nearest multiple of 2^low_bit, and the nearest odd one.
  static BITKIN_INLINE Index nearest(double value, int low_bit) {
    return static_cast<Index>(::rint(value / static_cast<double>(Index{1} << low_bit))) * (Index{1} << low_bit);
  }
  static BITKIN_INLINE Index nearest_odd(double value, int low_bit) {
    return (static_cast<Index>(::floor(value / static_cast<double>(Index{1} << low_bit))) | 1) * (Index{1} << low_bit);
  }

  /// In terms of w, a and b, w f is w + a and w f^2 is w + 2a + b. Rounding can make a tiny w f^2 negative.
  static BITKIN_INLINE void set(Index w, Index a, Index b, VariantStatistics& result) {
    result.factor.weight = static_cast<Fixed>(w);
    result.weights = {static_cast<Fixed>(w + a), static_cast<Fixed>((w + 2 * a + b) / 2)};
  }

  BITKIN_INLINE void round_weighted(double weight, double mean, VariantStatistics& result) const {
    double const w = weight * one();
    double const a = w * (mean - 1);
    bool const is_odd = result.factor.incomplete != 0;
    set(nearest_odd(w, weight_low_bit), is_odd ? nearest_odd(a, fine_low_bit) : nearest(a, 0),
        nearest(a * (mean - 1), is_odd ? fine_low_bit + 1 : 1), result);
    result.totals.weights = static_cast<Fixed>(::ceil(weight));
  }

  BITKIN_INLINE void round_unweighted(double mean, double twice_variance, VariantStatistics& result) const {
    double const a = one() * (mean - 1);
    if (!rounds_to_odd || result.factor.incomplete == 0 || twice_variance == 0) {
      result.factor.weight = Fixed{1} << fraction_bits;
      result.weights = {static_cast<Fixed>(::rint(mean * one())),
                        static_cast<Fixed>(::rint(mean * mean * (one() / 2)))};
      result.totals.rounding = twice_variance == 0 ? 0 : 4;
      return;
    }
    // The coarse rounding takes up to 0.72 of the tolerance. With few fraction bits, the rare variants need all of it.
    bool const is_coarse =
        method == GrmMethod::vanraden && twice_variance >= 1.0 / 32 && fraction_bits > coarse_bits + 8;
    int const low_bit = is_coarse ? fraction_bits - coarse_bits : fine_low_bit;
    set(Index{1} << fraction_bits, nearest_odd(a, low_bit), nearest(a * (mean - 1), low_bit + 1), result);
    result.totals.rounding = (Fixed{3} << low_bit) + 1;
  }

  BITKIN_INLINE void classify(AlleleCounts const& counts, VariantStatistics& result) const {
    Rarity const rarity = counts.homozygous() > max_homozygotes ? common
                          : counts.homozygous() > 0             ? few_homozygotes
                          : counts.heterozygous > max_carriers  ? no_homozygotes
                                                                : few_carriers;
    result.factor.rarity = rarity;
    result.totals.rare_homozygotes = rarity == few_homozygotes ? counts.homozygous() : 0;
    result.totals.rare_carriers = rarity == few_carriers ? counts.heterozygous : 0;
  }
};

/// A chunk with the memory for the weights of its variants.
struct WeightedChunk : Chunk {
  VariantWeights* weights = nullptr;
  VariantFactor* factors = nullptr;
};

}  // namespace bitkin::grm_detail
