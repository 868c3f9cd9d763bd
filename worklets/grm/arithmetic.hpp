#pragma once

// The sums that every back end accumulates, and how they become the result.
//
// With x = 0 for a missing call, f = 2p, and y(i,k) = x(i,k) if called, else f(k):
//
//   (Z Z')(i,j) = C(i,j) - u(i) - u(j) + F + D(i,j) + D(j,i)
//
//   C(i,j) = sum of x(i,k) x(j,k)                        the product proper
//   u(i)   = sum of f(k) y(i,k)                          F = sum of f(k)^2
//   D(i,j) = sum over the k missing in i of f(k) x(j,k), or of f(k)^2 / 2 if j is missing too
//
// f and f^2 / 2 are rounded once to fixed point. All else is exact modulo 2^64, so no order or grouping of the work
// can change a bit of the result.

#include <bitkin/core/genotype_codes.hpp>

#include <cmath>

namespace bitkin::grm_detail {

using Fixed = unsigned long long;  // The type of CUDA's 64-bit atomics.

/// The SIMD look-ups split a term, which is at most 4, into two halves of 22 bits.
inline constexpr int most_fraction_bits = 41;

/// As many as leave room for |Z Z'| <= 4m in a signed 64-bit number.
inline int fraction_bits_for(Index num_variants) {
  return static_cast<int>(smaller(most_fraction_bits, 61 - bit_width(num_variants)));
}

struct VariantWeights {
  Fixed mean = 0;         ///< f
  Fixed half_square = 0;  ///< f^2 / 2

  /// This variant's term of D(i,j), given j's code.
  BITKIN_INLINE Fixed missing_term(std::uint32_t code) const {
    return code == missing_code ? half_square : mean * dosage_of_code(code);
  }

  /// The weights whose missing_term is this variant's term of u.
  BITKIN_INLINE VariantWeights for_sample_terms() const { return {mean, 2 * half_square}; }
};

/// Sums over the variants seen so far.
struct Totals {
  Fixed squares = 0;    ///< F
  Fixed variances = 0;  ///< Of 2p(1 - p).
  Fixed polymorphic = 0;
  Fixed missing_calls = 0;
};

struct VariantStatistics {
  VariantWeights weights;
  Fixed variance = 0;
  bool polymorphic = false;
};

/// No product feeds a sum here, so fused multiply-add cannot make back ends differ.
BITKIN_INLINE VariantStatistics variant_statistics(Index alleles, Index calls, int fraction_bits) {
  if (calls == 0) return {};
  auto const one = static_cast<double>(Index{1} << fraction_bits);
  double const mean = static_cast<double>(alleles) / static_cast<double>(calls);
  double const rest = static_cast<double>(2 * calls - alleles) / static_cast<double>(calls);
  return {{static_cast<Fixed>(::rint(mean * one)), static_cast<Fixed>(::rint(mean * mean * (one / 2)))},
          static_cast<Fixed>(::rint(mean * rest * (one / 2))),
          alleles != 0 && alleles != 2 * calls};
}

/// Panels, tiles and the product's blocks are cut at multiples of this many samples.
inline constexpr Index block_side = 256;

/// C, D and u for the pairs whose later sample lies in `rows`. Both sides are padded to whole blocks.
struct PanelSums {
  Range rows;
  std::int32_t* products = nullptr;
  /// Null while there is no need for them.
  Fixed* missing_terms = nullptr;
  Fixed* sample_terms = nullptr;

  BITKIN_INLINE Index width() const { return round_up(rows.end, block_side); }
  BITKIN_INLINE Index height() const { return round_up(rows.size(), block_side); }
  BITKIN_INLINE Index num_products() const { return height() * width(); }
  /// The panel's own rows, then the earlier samples' rows over the panel's columns.
  BITKIN_INLINE Index num_missing_terms() const { return height() * (width() + rows.begin); }

  BITKIN_INLINE std::int32_t& product(Index i, Index j) const { return products[(i - rows.begin) * width() + j]; }

  BITKIN_INLINE Fixed& missing_term(Index i, Index j) const {
    return missing_terms[i >= rows.begin ? (i - rows.begin) * width() + j
                                         : num_products() + i * height() + (j - rows.begin)];
  }
};

struct Block {
  Range rows;
  Range columns;
};

/// The two parts of D that a band of the lower triangle needs.
struct MissingBlocks {
  explicit MissingBlocks(Range band) : parts{{band, {0, band.end}}, {{0, band.begin}, band}} {}
  Block parts[2];
};

/// Turns sums into results.
struct Scaling {
  bool centered = false;
  bool has_missing = false;
  int fraction_bits = 0;
  Fixed squares = 0;
  double divisor = 1;

  BITKIN_INLINE double value(PanelSums const& sums, Index row, Index column) const {
    Index const i = larger(row, column);
    Index const j = smaller(row, column);
    std::int32_t const product = sums.product(i, j);
    if (!centered) return product;
    Fixed total =
        (static_cast<Fixed>(product) << fraction_bits) - sums.sample_terms[i] - sums.sample_terms[j] + squares;
    if (has_missing) total += sums.missing_term(i, j) + sums.missing_term(j, i);
    return static_cast<double>(static_cast<long long>(total)) / divisor;
  }
};

/// Memory that takes results.
struct Destination {
  void* data = nullptr;
  bool is_float = false;
  /// 0 for a packed lower triangle, which ignores what lies above the diagonal.
  Index stride = 0;
  Index first_row = 0;
  Index first_column = 0;

  /// For one tile of doubles.
  static Destination of_tile(void* data, Block const& tile) {
    return {data, false, tile.columns.size(), tile.rows.begin, tile.columns.begin};
  }

  BITKIN_INLINE bool holds(Index row, Index column) const { return stride != 0 || column <= row; }

  BITKIN_INLINE Index position(Index row, Index column) const {
    return (stride == 0 ? triangle_size(row) : (row - first_row) * stride) + (column - first_column);
  }

  BITKIN_INLINE void set(Index row, Index column, double value) const {
    if (is_float) {
      static_cast<float*>(data)[position(row, column)] = static_cast<float>(value);
    } else {
      static_cast<double*>(data)[position(row, column)] = value;
    }
  }
};

}  // namespace bitkin::grm_detail
