#pragma once

#include <bitkin/core/index.hpp>

#include <algorithm>
#include <vector>

namespace bitkin::dense {

/// A column-major matrix in memory that another object owns, as BLAS and LAPACK take it.
struct Matrix {
  double* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  /// The distance from one column to the next.
  Index stride = rows;

  BITKIN_INLINE double& operator()(Index row, Index column) const { return data[column * stride + row]; }
  Matrix block(Range some_rows, Range some_columns) const {
    return {data + some_columns.begin * stride + some_rows.begin, some_rows.size(), some_columns.size(), stride};
  }
  Matrix with_rows(Range some) const { return block(some, {0, columns}); }
  Matrix with_columns(Range some) const { return block({0, rows}, some); }
  Matrix column(Index which) const { return with_columns({which, which + 1}); }
  /// The diagonal of a square, as a row.
  Matrix diagonal() const { return {data, 1, columns, stride + 1}; }
};

/// A matrix of zeros that owns its memory.
class OwnedMatrix : public Matrix {
 public:
  OwnedMatrix() = default;
  OwnedMatrix(Index num_rows, Index num_columns)
      : Matrix{nullptr, num_rows, num_columns}, values_(num_rows * num_columns) {
    data = values_.data();
  }
  /// A copy of a matrix in host memory.
  explicit OwnedMatrix(Matrix const& other) : OwnedMatrix(other.rows, other.columns) {
    for (Index c = 0; c < columns; ++c) std::copy_n(other.data + c * other.stride, rows, data + c * rows);
  }
  explicit OwnedMatrix(OwnedMatrix const& other) : OwnedMatrix(static_cast<Matrix const&>(other)) {}
  OwnedMatrix(OwnedMatrix&&) = default;
  OwnedMatrix& operator=(OwnedMatrix&&) = default;
  ~OwnedMatrix() = default;

  std::vector<double> release() && { return std::move(values_); }

 private:
  std::vector<double> values_;
};

/// A factor of a product: a matrix, or its transpose.
struct Factor {
  Factor(Matrix const& stored, bool transpose = false) : matrix(stored), is_transposed(transpose) {}

  Matrix matrix;
  bool is_transposed;

  Index rows() const { return is_transposed ? matrix.columns : matrix.rows; }
  Index columns() const { return is_transposed ? matrix.rows : matrix.columns; }
};

inline Factor transposed(Matrix const& matrix) { return {matrix, true}; }

}  // namespace bitkin::dense
