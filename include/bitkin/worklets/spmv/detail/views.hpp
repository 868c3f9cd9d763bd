#pragma once

// Converts Views to the library's raw pointers, and checks their types and shapes.

#include <bitkin/core/sparse_entries.hpp>
#include <bitkin/core/sparse_formats.hpp>
#include <bitkin/worklets/spmv/detail/library.hpp>

namespace bitkin::spmv_detail {

template <class Space, class View>
auto* data_of(char const* function, char const* name, View const& view) {
  static_assert(can_access<Space, typename View::memory_space>,
                "bitkin: the execution space must be able to reach the matrix and the vectors");
  if (view.extent(0) > 1 && view.stride(0) != 1) {
    throw InputError("{}: {} has a stride of {}; copy it to adjacent memory", function, name, view.stride(0));
  }
  return const_cast<typename View::non_const_value_type*>(view.data());
}

inline void require_count(char const* function, char const* name, std::size_t found, Index expected) {
  if (static_cast<Index>(found) == expected) return;
  throw InputError("{}: expected {} {}, but there are {}", function, expected, name, found);
}

template <class Scalar>
Shape shape_of(char const* function, Index num_rows, Index num_columns) {
  static_assert(std::is_same_v<Scalar, float> || std::is_same_v<Scalar, double>,
                "bitkin: a sparse matrix holds float or double");
  if (min(num_rows, num_columns) < 0 || max(num_rows, num_columns) > sparse_max_side) {
    throw InputError("{}: a matrix cannot be {} by {}; the limit is {} each way", function, num_rows, num_columns,
                     sparse_max_side);
  }
  return {num_rows, num_columns};
}

/// Returns the leading dimension of a column-major View, which must have at least the matrix's rows.
template <class View>
Index pitch_of(char const* function, View const& view, Index num_rows) {
  if (view.extent(1) > 0 && static_cast<Index>(view.extent(0)) < num_rows) {
    require_count(function, "rows of slots", view.extent(0), num_rows);
  }
  return static_cast<Index>(view.extent(1) > 1 ? view.stride(1) : view.extent(0));
}

template <class Space, class Value, class Ordinal, class Device, class Traits, class Offset>
Csr<std::remove_const_t<Value>> raw(char const* function,
                                    KokkosSparse::CrsMatrix<Value, Ordinal, Device, Traits, Offset> const& matrix) {
  static_assert(std::is_same_v<Ordinal const, int const>, "bitkin: a CrsMatrix's ordinal type must be int");
  static_assert(sizeof(Offset) == 4 || sizeof(Offset) == 8, "bitkin: a CrsMatrix's offsets must have 32 or 64 bits");
  auto const num_entries = static_cast<Index>(matrix.graph.entries.extent(0));
  require_count(function, "values", matrix.values.extent(0), num_entries);
  return {{shape_of<std::remove_const_t<Value>>(function, matrix.numRows(), matrix.numCols()),
           num_entries,
           {data_of<Space>(function, "row_map", matrix.graph.row_map), sizeof(Offset) == 8},
           data_of<Space>(function, "entries", matrix.graph.entries)},
          data_of<Space>(function, "values", matrix.values)};
}

template <class Space, class Scalar, class MemorySpace>
Coo<Scalar> raw(char const* function, CooMatrix<Scalar, MemorySpace> const& matrix) {
  auto const num_entries = static_cast<Index>(matrix.values.extent(0));
  require_count(function, "row indices", matrix.rows.extent(0), num_entries);
  require_count(function, "column indices", matrix.columns.extent(0), num_entries);
  return {shape_of<Scalar>(function, matrix.num_rows, matrix.num_columns), num_entries, matrix.rows.data(),
          matrix.columns.data(), data_of<Space>(function, "values", matrix.values)};
}

template <class Space, class Scalar, class MemorySpace>
Dia<Scalar> raw(char const* function, DiaMatrix<Scalar, MemorySpace> const& matrix) {
  auto const num_diagonals = static_cast<Index>(matrix.offsets.extent(0));
  require_count(function, "diagonals of values", matrix.values.extent(1), num_diagonals);
  return {shape_of<Scalar>(function, matrix.num_rows, matrix.num_columns),
          pitch_of(function, matrix.values, matrix.num_rows), num_diagonals,
          data_of<Space>(function, "offsets", matrix.offsets), matrix.values.data()};
}

template <class Space, class Scalar, class MemorySpace>
Ell<Scalar> raw(char const* function, EllMatrix<Scalar, MemorySpace> const& matrix) {
  Index const pitch = pitch_of(function, matrix.values, matrix.num_rows);
  auto const width = static_cast<Index>(matrix.values.extent(1));
  require_count(function, "columns for each row", matrix.columns.extent(1), width);
  require_count(function, "rows of columns", pitch_of(function, matrix.columns, matrix.num_rows), pitch);
  return {shape_of<Scalar>(function, matrix.num_rows, matrix.num_columns),
          pitch,
          width,
          nullptr,
          matrix.columns.data(),
          data_of<Space>(function, "values", matrix.values)};
}

inline void require_slice_height(char const* function, int height) {
  if (height < 1) throw InputError("{}: a slice cannot have {} rows", function, height);
}

template <class Space, class Scalar, class MemorySpace>
Ell<Scalar> raw(char const* function, SlicedEllMatrix<Scalar, MemorySpace> const& matrix) {
  require_slice_height(function, matrix.slice_height);
  if (matrix.num_rows > 0) {
    require_count(function, "slice offsets", matrix.slice_offsets.extent(0),
                  ceil_div(matrix.num_rows, matrix.slice_height) + 1);
  }
  require_count(function, "columns", matrix.columns.extent(0), static_cast<Index>(matrix.values.extent(0)));
  return {shape_of<Scalar>(function, matrix.num_rows, matrix.num_columns),
          matrix.slice_height,
          0,
          matrix.slice_offsets.data(),
          matrix.columns.data(),
          data_of<Space>(function, "values", matrix.values)};
}

template <class Scalar>
struct Hyb : Ell<Scalar> {
  Coo<Scalar> rest;
};

template <class Space, class Scalar, class MemorySpace>
Hyb<Scalar> raw(char const* function, HybMatrix<Scalar, MemorySpace> const& matrix) {
  require_count(function, "rows in the COO part", matrix.coo.num_rows, matrix.ell.num_rows);
  require_count(function, "columns in the COO part", matrix.coo.num_columns, matrix.ell.num_columns);
  return {raw<Space>(function, matrix.ell), raw<Space>(function, matrix.coo)};
}

/// The type of a matrix's values, in any format.
template <class Space, class Matrix>
using ScalarOf = std::remove_pointer_t<decltype(raw<Space>("", std::declval<Matrix>()).values)>;

template <class Space, class Scalar, class View>
Scalar* vector_of(char const* function, char const* name, View const& view, Index size) {
  static_assert(static_cast<int>(View::rank) == 1 && std::is_same_v<typename View::non_const_value_type, Scalar>,
                "bitkin: a vector must be a rank-1 View of the matrix's value type");
  if (static_cast<Index>(view.extent(0)) != size) {
    throw InputError("{}: {} has {} elements, but the matrix needs {}", function, name, view.extent(0), size);
  }
  return data_of<Space>(function, name, view);
}

template <class Scalar>
bool overlap(Scalar const* x, Index x_size, Scalar const* y, Index y_size) {
  std::less<Scalar const*> const is_before;
  return x_size > 0 && y_size > 0 && is_before(x, y + y_size) && is_before(y, x + x_size);
}

template <class Space, class Scalar, class View>
Strided<Scalar> block_of(char const* function, char const* name, View const& view, Index rows) {
  using Value = std::remove_const_t<Scalar>;
  if constexpr (int{View::rank} == 1) {
    return {vector_of<Space, Value>(function, name, view, rows), 1, 0};
  } else {
    static_assert(int{View::rank} == 2 && std::is_same_v<typename View::non_const_value_type, Value>,
                  "bitkin: x and y must be Views of rank 1 or 2 and of the matrix's value type");
    static_assert(can_access<Space, typename View::memory_space>,
                  "bitkin: the execution space must be able to reach the matrix and the vectors");
    if (static_cast<Index>(view.extent(0)) != rows)
      throw InputError("{}: {} has {} rows, but the matrix needs {}", function, name, view.extent(0), rows);
    return {view.data(), rows > 1 ? static_cast<Index>(view.stride(0)) : 1, static_cast<Index>(view.stride(1))};
  }
}

template <class Space, class Scalar, class X, class Y>
BlockOperands<Scalar> operands_of(char const* function, Shape shape, Scalar alpha, X const& x, Scalar beta,
                                  Y const& y) {
  static_assert(!std::is_const_v<typename Y::value_type>, "bitkin: y is written, so it cannot be a View of constants");
  BlockOperands<Scalar> const operands{alpha, block_of<Space, Scalar const>(function, "x", x, shape.num_columns), beta,
                                       block_of<Space, Scalar>(function, "y", y, shape.num_rows),
                                       static_cast<Index>(x.extent(1))};
  require_count(function, "columns of y", y.extent(1), operands.columns);
  if (overlap<Scalar>(x.data(), static_cast<Index>(x.span()), y.data(), static_cast<Index>(y.span())))
    throw InputError("{}: x and y overlap; give y memory of its own", function);
  return operands;
}

inline Shape transposed(Shape shape) { return {shape.num_columns, shape.num_rows}; }

}  // namespace bitkin::spmv_detail
