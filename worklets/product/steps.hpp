#pragma once

// The steps around the integer product, for every back end. Each is called for the rows and columns of an array.

#include "worklets/product/arithmetic.hpp"

namespace bitkin::product_detail {

BITKIN_INLINE Integer bits_of(double value) {
  Integer bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

/// The variants of a chunk. `given` has their frequencies, or is null.
struct ScaleVariants {
  static constexpr char const* label = "bitkin::product::scale_variants";
  GenotypeScaling scaling;
  Index num_samples;
  std::uint8_t const* rows;
  double const* given;
  VariantScale* scales;
  /// Z^2 for each code, in multiples of 1 / `resolution`, rounded up.
  Rows<Integer> squares;
  double resolution;

  BITKIN_INLINE void operator()(Index v, Index /*column*/) const {
    auto const counts = genotype_detail::count_variant(rows + v * row_pitch(num_samples), num_samples);
    VariantScale own =
        VariantScale::of(scaling, counts.alleles, num_samples - counts.missing, given == nullptr ? -1 : given[v]);
    own.missing = counts.missing;
    Index const calls[] = {counts.homozygous(), counts.missing, counts.heterozygous,
                           num_samples - counts.homozygous() - counts.missing - counts.heterozygous};
    for (std::uint32_t code = 0; code < 4; ++code) {
      double const square = own.z_of_code(code) * own.z_of_code(code);
      own.squares = ::fma(square, static_cast<double>(calls[code]), own.squares);
      squares(v, code) = static_cast<Integer>(::ceil(square * resolution));
    }
    scales[v] = own;
  }
};

/// Adds the chunk's Z^2 to each sample. The variants are cut into segments with sums of their own, and a call takes the
/// 16 samples of one word in one segment.
struct AddSquares {
  static constexpr char const* label = "bitkin::product::add_squares";
  std::uint8_t const* rows;
  Index pitch;
  Index num_variants;
  Index segment_variants;
  Rows<Integer> squares;
  Rows<Integer> sums;

  BITKIN_INLINE void operator()(Index segment, Index word) const {
    Integer own[samples_per_word] = {};
    Range const variants = piece_of({0, num_variants}, segment_variants, segment);
    for (Index v = variants.begin; v < variants.end; ++v) {
      std::uint32_t const codes = reinterpret_cast<std::uint32_t const*>(rows + v * pitch)[word];
      BITKIN_UNROLL
      for (int s = 0; s < samples_per_word; ++s) own[s] += squares.data[4 * v + (codes >> 2 * s & 3)];
    }
    BITKIN_UNROLL
    for (int s = 0; s < samples_per_word; ++s) sums(segment, word * samples_per_word + s) += own[s];
  }
};

struct ScaleDosages {
  static constexpr char const* label = "bitkin::product::scale_dosages";
  GenotypeScaling scaling;
  Rows<float const> dosages;
  double const* given;
  VariantScale* scales;

  BITKIN_INLINE void operator()(Index v, Index /*column*/) const {
    double sum = 0;
    double squares = 0;
    Index calls = 0;
    for (Index s = 0; s < dosages.columns; ++s) {
      double const x = dosages(v, s);
      if (x != x) continue;
      sum += x;
      squares += x * x;
      ++calls;
    }
    VariantScale own = VariantScale::of(scaling, sum, calls, given == nullptr ? -1 : given[v]);
    own.missing = dosages.columns - calls;
    own.squares = (squares - own.center * (2 * sum - own.center * static_cast<double>(calls))) * own.scale * own.scale +
                  own.z(own.mean) * own.z(own.mean) * static_cast<double>(own.missing);
    scales[v] = own;
  }
};

struct UnpackDosages {
  static constexpr char const* label = "bitkin::product::unpack_dosages";
  Rows<float const> dosages;
  VariantScale const* scales;
  Rows<double> z;

  BITKIN_INLINE void operator()(Index v, Index s) const {
    double const x = dosages(v, s);
    z(v, s) = scales[v].z(x != x ? scales[v].mean : x);
  }
};

template <class Value>
struct Zero {
  static constexpr char const* label = "bitkin::product::zero";
  Rows<Value> values;

  BITKIN_INLINE void operator()(Index row, Index column) const { values(row, column) = 0; }
};

/// Two factors, since a power of two that brings any double near 1 may itself be out of range.
struct PowerOfTwo {
  double halves[2] = {1, 1};

  static PowerOfTwo of(int exponent) {
    return {{std::ldexp(1.0, exponent / 2), std::ldexp(1.0, exponent - exponent / 2)}};
  }
  BITKIN_INLINE double times(double value) const { return value * halves[0] * halves[1]; }
};

/// Some columns of one of the caller's blocks.
struct BlockColumns {
  DenseBlock block;
  Index first;

  BITKIN_INLINE double get(Index row, Index column) const {
    return block.is_float ? at<float>(row, column) : at<double>(row, column);
  }
  template <class Value>
  BITKIN_INLINE Value& at(Index row, Index column) const {
    return static_cast<Value*>(
        const_cast<void*>(block.data))[row * block.row_stride + (first + column) * block.column_stride];
  }
};

struct CopyIn {
  static constexpr char const* label = "bitkin::product::copy_in";
  BlockColumns from;
  Rows<double> to;

  BITKIN_INLINE void operator()(Index row, Index column) const { to(row, column) = from.get(row, column); }
};

struct Store {
  static constexpr char const* label = "bitkin::product::store";
  Rows<double> from;
  /// Takes a column back to the scale of B. It is NaN for a column that was not finite.
  PerColumn<PowerOfTwo> factors;
  double alpha;
  double beta;
  BlockColumns to;

  BITKIN_INLINE void operator()(Index row, Index column) const { put(row, column, from(row, column)); }

  BITKIN_INLINE void put(Index row, Index column, double value) const {
    value = factors.of[column].times(alpha * value);
    if (beta != 0) value = ::fma(beta, to.get(row, column), value);
    if (to.block.is_float) {
      to.at<float>(row, column) = static_cast<float>(value);
    } else {
      to.at<double>(row, column) = value;
    }
  }
};

// The next steps return a value, which is reduced over each column.

/// The bits of magnitudes are in the order of their values, with NaN last.
struct LargestValue {
  static constexpr char const* label = "bitkin::product::largest_value";
  static constexpr bool takes_maximum = true;
  Rows<double> values;

  BITKIN_INLINE Integer operator()(Index row, Index column) const { return bits_of(values(row, column)) << 1 >> 1; }
};

/// Scales the values to below 2, and sums their squares in multiples of 1 / resolution^2, rounded down.
struct Normalize {
  static constexpr char const* label = "bitkin::product::normalize";
  static constexpr bool takes_maximum = false;
  static constexpr double resolution = 65536;
  Rows<double> values;
  /// 0 for a column that is not finite.
  PerColumn<PowerOfTwo> factors;

  BITKIN_INLINE Integer operator()(Index row, Index column) const {
    double& value = values(row, column);
    value = factors.of[column].halves[0] == 0 ? 0 : factors.of[column].times(value);
    auto const size = static_cast<Integer>(static_cast<Index>(::fabs(value) * resolution));
    return size * size;
  }
};

/// The units of a pass, and its level.
struct Rounding {
  PerColumn<Unit> units;
  int level = 0;

  BITKIN_INLINE Integer operator()(double value, Index column) const { return units.of[column].round(value, level); }
};

/// For Z' B. Sums the integers.
struct RoundSamples {
  static constexpr char const* label = "bitkin::product::round_samples";
  static constexpr bool takes_maximum = false;
  Rows<double> values;
  Rounding rounding;
  Rows<Integer> of_samples;

  BITKIN_INLINE Integer operator()(Index s, Index column) const {
    return of_samples(s, column) = rounding(values(s, column), column);
  }
};

/// For Z B. Sums the terms of a sample that has no copy at any variant.
struct RoundVariants {
  static constexpr char const* label = "bitkin::product::round_variants";
  static constexpr bool takes_maximum = false;
  Rows<double> values;
  VariantScale const* scales;
  Rounding rounding;
  Rows<Integer> of_dosages;
  Rows<Integer> of_missing;

  BITKIN_INLINE Integer operator()(Index v, Index column) const {
    VariantScale const& own = scales[v];
    double const b = values(v, column);
    Integer const step = of_dosages(v, column) = rounding(own.scale * b, column);
    Integer const nearest = own.nearest_call();
    Integer const without_copies = rounding(own.z(static_cast<double>(nearest)) * b, column) - nearest * step;
    of_missing(v, column) = (own.center == own.mean ? 0 : rounding(own.z(own.mean) * b, column)) - without_copies;
    return without_copies;
  }
};

/// Turns a level's sums into doubles, and adds them to those of the earlier levels.
struct Level {
  PerColumn<double> units;
  /// What the rounding step summed.
  PerColumn<Integer> totals;
  bool is_first;
  Rows<double> result;

  static BITKIN_INLINE double value_of(Integer sum) { return static_cast<double>(static_cast<long long>(sum)); }
  BITKIN_INLINE void add(Index row, Index column, double sum) const {
    // The product is exact, so fused multiply-add cannot make back ends differ.
    result(row, column) = sum * units.of[column] + (is_first ? 0 : result(row, column));
  }
};

struct FinishSamples {
  static constexpr char const* label = "bitkin::product::finish_samples";
  Level level;
  Rows<Integer> of_samples;

  BITKIN_INLINE void operator()(Index s, Index column) const {
    level.add(s, column, Level::value_of(of_samples(s, column) + level.totals.of[column]));
  }
};

struct FinishVariants {
  static constexpr char const* label = "bitkin::product::finish_variants";
  Level level;
  VariantScale const* scales;
  Rows<Integer> of_dosages;
  Rows<Integer> of_missing;

  BITKIN_INLINE void operator()(Index v, Index column) const {
    VariantScale const& own = scales[v];
    Integer const called = level.totals.of[column] - of_missing(v, column);
    Integer const nearest = own.nearest_call();
    double sum = Level::value_of(of_dosages(v, column) - nearest * called);
    sum = ::fma(static_cast<double>(nearest) - own.center, Level::value_of(called), sum);
    sum = ::fma(own.mean - own.center, Level::value_of(of_missing(v, column)), sum);
    level.add(v, column, own.scale * sum);
  }
};

}  // namespace bitkin::product_detail
