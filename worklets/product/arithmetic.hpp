#pragma once

// A product with hard calls is computed in integers, so that its result does not depend on the order of the work.
//
// Each column of B is scaled by a power of two, and then rounded to multiples of a unit u:
//
//   Z' B   rounds B. The error is Z' times the rounding, whose norm is at most sqrt(samples) u / 2.
//   Z B    rounds the variant's step scale x b, and Z b at its smallest call. A call then has an error of at most
//          1.5 u, or none if its Z is 0. A row has at most 1.5 u x variants, which is compared with the least norm
//          of any row that is not 0.
//   G B    does both. The first rounding passes through G, and the norm of a row of Z Z' is at least its diagonal.
//
// If the sums in that unit might not fit into 64 bits, a coarser one is used, and further levels multiply what it left.

#include "worklets/genotype/variant_counts.hpp"

#include <bitkin/worklets/product/types.hpp>

#include <cmath>

namespace bitkin::product_detail {

/// Sums of these wrap around, and only a finished one has to fit into a signed 64 bits.
using Integer = unsigned long long;

inline constexpr Index max_columns = 32;

/// A value for each column of a pass. It is small enough to be the argument of a kernel.
template <class Value>
struct PerColumn {
  Value of[max_columns] = {};
};

/// A row-major array of the columns of one pass.
template <class Value>
struct Rows {
  Value* data = nullptr;
  Index columns = 0;

  BITKIN_INLINE Value& operator()(Index row, Index column) const { return data[row * columns + column]; }
  Rows from(Index row) const { return {data + row * columns, columns}; }
};

/// Z = (x - center) scale, where a missing call has x = mean.
struct VariantScale {
  double mean = 0;
  double center = 0;
  double scale = 0;
  /// The sum of Z^2, and the number of missing calls.
  double squares = 0;
  Index missing = 0;

  /// `alleles` is the sum of x over the `calls`, and `given` a frequency or NaN.
  static BITKIN_INLINE VariantScale of(GenotypeScaling scaling, double alleles, Index calls, double given) {
    double const mean = given >= 0 ? 2 * given : calls == 0 ? 0 : alleles / static_cast<double>(calls);
    if (scaling != GenotypeScaling::standardized) return {mean, scaling == GenotypeScaling::raw ? 0 : mean, 1};
    return {mean, mean, calls > 0 && mean > 0 && mean < 2 ? 1 / ::sqrt(mean * (2 - mean) / 2) : 0};
  }

  BITKIN_INLINE double z(double x) const { return (x - center) * scale; }
  BITKIN_INLINE double z_of_code(std::uint32_t code) const {
    return z(code == missing_code ? mean : dosage_of_code(code));
  }
  /// The call whose Z is the smallest, and so has to be rounded by itself.
  BITKIN_INLINE Integer nearest_call() const { return center < 0.5 ? 0 : center < 1.5 ? 1 : 2; }
};

/// A level adds this many bits. With max_variants terms of up to 1.5 units of the level before, its sums still fit.
inline constexpr int bits_per_level = 31;

/// The unit of one column: a power of two, of which this keeps the inverse.
struct Unit {
  /// That of the first level, in which the whole sum fits, and the one that the tolerance needs.
  double first = 1;
  double last = 1;

  BITKIN_INLINE double after(double inverse) const { return ::fmin(inverse * (Index{1} << bits_per_level), last); }

  double inverse_at(int level) const {
    double inverse = first;
    for (; level > 0; --level) inverse = after(inverse);
    return inverse;
  }

  /// What the earlier levels have left of the value, in this level's units. Only the conversion is inexact.
  BITKIN_INLINE Integer round(double value, int level) const {
    double inverse = first;
    for (value *= first; level > 0; --level) {
      double const next = after(inverse);
      value = (value - ::rint(value)) * (next / inverse);
      inverse = next;
    }
    return static_cast<Integer>(::llrint(value));
  }
};

/// The product of a chunk of packed genotypes with integers, modulo 2^64, which is all that a back end has to provide.
/// X has the allele counts, and 0 for a missing call. M is 1 for a missing call.
struct IntegerProduct {
  std::uint8_t const* rows;
  Index num_samples;
  Index num_variants;
  /// If set, of_dosages += X' of_samples and of_missing += M' of_samples. Otherwise of_samples += X of_dosages + M
  /// of_missing.
  bool is_transposed;
  /// If not set, M is known to be 0.
  bool has_missing;
  Rows<Integer> of_samples;
  Rows<Integer> of_dosages;
  Rows<Integer> of_missing;

  BITKIN_INLINE Index pitch() const { return row_pitch(num_samples); }
  BITKIN_INLINE Index columns() const { return of_samples.columns; }
};

/// The tensor cores take each integer as up to eight signed bytes, in tiles of eight, for 256 rows at a time.
inline Index slice_bytes(Index samples, Index variants, Index columns) {
  constexpr Index most_padding = 7;
  return max(round_up(samples, 256), 2 * round_up(variants, 128)) * 8 * (columns + most_padding);
}

}  // namespace bitkin::product_detail
