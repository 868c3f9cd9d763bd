#pragma once

// What each variant contributes to the rounds of a chunk, and the keys by which the engines sort those contributions.
//
// With m = 1 for a missing call, a variant adds W x x' + A (x m' + m x') + B m m' to C + D + D', where W, A and B are
// its w, w f and w f^2 in fixed point. The last two terms can be gathered for each missing call. With y = x + m, the
// whole is also a sum of three squares, whose cost does not depend on the number of missing calls:
//
//   (W - A) x x' + A y y' + (B - A) m m'
//
// Both ways give the same integers, so each chunk may take the faster one.

#include "worklets/grm/products.hpp"

namespace bitkin::grm_detail {

/// The weighted squares that a variant may have. Those of x and y come in the four kinds of Rarity, which is added.
enum Square : int { dosage_square = 0, imputed_square = 4, missing_square = 8, called_square, num_squares };

/// A set of Square values.
using Squares = unsigned;
constexpr Squares squares_between(int first, int last) { return (2U << last) - (1U << first); }

inline constexpr int max_digit_bits = 10;
inline constexpr int max_groups = 2 << max_digit_bits;

/// Upper bounds of weights are odd multiples of 2^bound_low_bit units, of which no digit has more than
/// max_bound_groups values.
inline constexpr int bound_low_bit = weighted_fraction_bits - 5;
inline constexpr int max_bound_groups = 128;

/// Which squares a chunk's variants have.
struct Expansion {
  bool multiplies_missing = false;
  /// Whether the weights of gcta and plink are rounded up to about one digit. No square is negative, and B <= A for the
  /// minor allele, so the sums are then upper bounds even without m m'.
  bool is_upper_bound = false;

  struct Weights {
    Index of_dosages = 0;
    Index of_imputed = 0;
    Index of_missing = 0;
  };

  BITKIN_INLINE Weights weights_of(WeightedChunk const& chunk, Index variant) const {
    VariantFactor const factor = chunk.factors[variant];
    auto const whole = static_cast<Index>(factor.weight);
    if (whole == 0) return {};
    if (!multiplies_missing || factor.incomplete == 0) return {is_upper_bound ? rounded_up(whole) : whole};
    auto const mean = static_cast<Index>(chunk.weights[variant].mean);
    auto const square = static_cast<Index>(2 * chunk.weights[variant].half_square);
    if (!is_upper_bound) return {whole - mean, mean, square - mean};
    Index const imputed = rounded_up(max(mean, square));
    return {rounded_up(max(whole - imputed, 0)), imputed};
  }

 private:
  /// The next odd number above four significant bits.
  static BITKIN_INLINE Index rounded_up(Index weight) {
    Index const units = ceil_div(weight, Index{1} << bound_low_bit);
    return (round_up(units, Index{1} << max(bit_width(units) - 4, 0)) | 1) << bound_low_bit;
  }
};

/// Selects some of the weighted squares of a chunk's variants, and puts each into a group.
struct Grouping {
  enum Key {
    /// All are in one group, whatever their low bit.
    none,
    /// The group is 64 times the Square plus the position of the weight's highest bit, counted from low_bit.
    magnitude,
    /// The group is one digit of the weight. With r = (|weight| >> (low_bit + position)) | 1 and R = 2^bits,
    /// r = digit + R ((r / R) | 1) for an odd digit between -R and R. The last digit is r itself, below 2R.
    digit
  };

  Expansion expansion;
  Squares squares = 0;
  Key key = none;
  /// Only the weights that are odd multiples of 2^low_bit are selected.
  int low_bit = 0;
  int position = 0;
  int bits = 0;

  BITKIN_INLINE int num_groups() const { return key == none ? 1 : key == magnitude ? 64 * num_squares : 2 << bits; }
  std::int32_t factor_of(int group) const { return key == digit ? 2 * group + 1 - (2 << bits) : 1; }

  /// Calls add(group, entry of the list) for each selected square of the variant.
  template <class Add>
  BITKIN_INLINE void visit(WeightedChunk const& chunk, Index variant, Add const& add) const {
    auto const offer = [&](int square, Index weight, Index entry) {
      int const group = weight == 0 || (squares >> square & 1U) == 0 ? -1 : group_of(square, weight);
      if (group >= 0) add(group, static_cast<std::int32_t>(entry));
    };
    VariantFactor const factor = chunk.factors[variant];
    auto const rarity = static_cast<int>(factor.rarity);
    Expansion::Weights const weights = expansion.weights_of(chunk, variant);
    offer(dosage_square + rarity, weights.of_dosages, variant);
    offer(imputed_square + rarity, weights.of_imputed, variant + imputed_flag);
    offer(missing_square, weights.of_missing, variant);
    offer(called_square, static_cast<Index>(factor.incomplete), variant);
  }

 private:
  /// Returns -1 if the weight is not selected.
  BITKIN_INLINE int group_of(int square, Index weight) const {
    if (key == none) return 0;
    if ((weight & -weight) != Index{1} << low_bit) return -1;
    Index const rest = max(weight, -weight) >> (low_bit + position);
    if (key == magnitude) return 64 * square + bit_width(rest) - 1;
    if (rest < 2 && position > 0) return -1;
    Index const radix = Index{1} << bits;
    Index const odd = rest < 2 * radix ? rest | 1 : ((rest & (2 * radix - 1)) | 1) - radix;
    return static_cast<int>(((weight < 0 ? -odd : odd) + 2 * radix - 1) / 2);
  }
};

/// The part of x x' that is gathered at rare variants. With a = [x >= 1], h = [x = 1] and b = [x = 2],
///
///   x x' = h h' + 2 (b a' + a b')   and, without homozygotes,   x x' = (a a' + a' a) / 2
///
/// So for each call of sample i in `plane`, D(i,j) gains a weight if j is a carrier. The first formula also holds for
/// y, with m added to h and to a.
struct CarrierTerms {
  /// homozygous_plane or carrier_plane.
  int plane = homozygous_plane;
  Expansion expansion;

  struct Weights {
    Fixed of_carrier;
    Fixed of_missing;

    BITKIN_INLINE Fixed term(std::uint32_t code) const {
      return code == missing_code ? of_missing : (~code & 1U) * of_carrier;
    }
  };

  BITKIN_INLINE Weights weights_of(WeightedChunk const& chunk, Index variant) const {
    Expansion::Weights const of = expansion.weights_of(chunk, variant);
    if (plane == carrier_plane) return {static_cast<Fixed>(of.of_dosages / 2), 0};
    return {static_cast<Fixed>(2 * (of.of_dosages + of.of_imputed)), static_cast<Fixed>(2 * of.of_imputed)};
  }
};

}  // namespace bitkin::grm_detail
