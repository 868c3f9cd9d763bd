#pragma once

// The sparse formats as raw pointers, so that their kernels are compiled once, in the library, for float and double.

#include <bitkin/core/index.hpp>

#include <cstring>
#include <type_traits>

namespace bitkin::spmv_detail {

/// Row offsets of 32 or 64 bits. Choosing the width at run time costs one predictable branch per row.
struct Offsets {
  void* data = nullptr;
  bool wide = false;

  int width() const { return wide ? 8 : 4; }

  BITKIN_INLINE Index operator[](Index i) const {
    return wide ? static_cast<Index const*>(data)[i] : static_cast<std::uint32_t const*>(data)[i];
  }

  BITKIN_INLINE void set(Index i, Index offset) const {
    if (wide) {
      static_cast<Index*>(data)[i] = offset;
    } else {
      static_cast<std::uint32_t*>(data)[i] = static_cast<std::uint32_t>(offset);
    }
  }
};

struct Shape {
  Index num_rows = 0;
  Index num_columns = 0;
};

struct Pattern : Shape {
  Index num_entries = 0;
  Offsets offsets;
  int* columns = nullptr;

  BITKIN_INLINE Range row(Index i) const { return {offsets[i], offsets[i + 1]}; }
  Index mean_row_length() const { return num_entries / max(num_rows, 1); }
};

template <class Scalar>
struct Csr : Pattern {
  Scalar* values = nullptr;

  Index bytes() const { return num_entries * Index{sizeof(int) + sizeof(Scalar)} + (num_rows + 1) * offsets.width(); }
};

template <class Scalar>
struct Coo : Shape {
  Index num_entries = 0;
  int* rows = nullptr;
  int* columns = nullptr;
  Scalar* values = nullptr;
};

template <class Scalar>
struct Dia : Shape {
  Index pitch = 0;
  Index num_diagonals = 0;
  int* offsets = nullptr;
  Scalar* values = nullptr;
};

/// ELL, or sliced ELL if slice_offsets is set. The slots of a row are `pitch` elements apart.
template <class Scalar>
struct Ell : Shape {
  Index pitch = 0;
  Index width = 0;
  Index* slice_offsets = nullptr;
  int* columns = nullptr;
  Scalar* values = nullptr;

  /// Returns the row's first slot and an upper bound on its slots, to be traversed in steps of `pitch`.
  BITKIN_INLINE Range slots(Index row) const {
    if (slice_offsets == nullptr) return {row, width * pitch};
    auto const slice = static_cast<unsigned>(row) / static_cast<unsigned>(pitch);
    return {slice_offsets[slice] + row - slice * pitch, slice_offsets[slice + 1]};
  }
};

/// Rounds up so that a warp's loads are aligned, except for tiny matrices, whose memory that would multiply.
inline Index pitch_for(Index num_rows) { return num_rows < 32 ? num_rows : round_up(num_rows, 32); }

/// Formats that have no column index per slot mark padding with the value +0.0.
template <class Scalar>
BITKIN_INLINE bool is_padding(Scalar value) {
  std::conditional_t<sizeof(Scalar) == 4, std::uint32_t, std::uint64_t> bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits == 0;
}

/// Stores an explicit zero as -0.0 to distinguish it from padding, because zero times inf must still give NaN.
template <class Scalar>
BITKIN_INLINE Scalar as_entry(Scalar value) {
  return is_padding(value) ? -value : value;
}

/// The scalars and vectors of y = alpha A x + beta y.
template <class Scalar>
struct Operands {
  Scalar alpha;
  Scalar const* x;
  Scalar beta;
  Scalar* y;

  /// With beta = 0, y is not read.
  BITKIN_INLINE void store(Index row, Scalar sum) const {
    y[row] = beta == 0 ? alpha * sum : alpha * sum + beta * y[row];
  }
};

template <class Scalar>
struct Strided {
  Scalar* data;
  Index row_stride;
  Index column_stride;

  BITKIN_INLINE Scalar* at(Index row, Index column) const { return data + row * row_stride + column * column_stride; }
};

/// The scalars and dense matrices of Y = alpha A X + beta Y.
template <class Scalar>
struct BlockOperands {
  Scalar alpha;
  Strided<Scalar const> x;
  Scalar beta;
  Strided<Scalar> y;
  Index columns;

  /// Whether each column is a contiguous vector.
  bool are_vectors() const { return x.row_stride == 1 && y.row_stride == 1; }
  Operands<Scalar> vectors(Index column) const { return {alpha, x.at(0, column), beta, y.at(0, column)}; }

  BlockOperands some(Range wanted) const {
    BlockOperands part = *this;
    part.x.data = x.at(0, wanted.begin);
    part.y.data = y.at(0, wanted.begin);
    part.columns = wanted.size();
    return part;
  }
};

}  // namespace bitkin::spmv_detail
