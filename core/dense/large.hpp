#pragma once

#include "core/dense/blas.hpp"

#include <memory>

namespace bitkin::dense {

/// A matrix in the memory of a LargeAlgebra.
struct LargeMatrix : Matrix {
  std::shared_ptr<void> memory;
};

/// Operations on large square matrices, on the host's threads or on a GPU. Unless stated, the operands are in the
/// memory that `allocate` gives. The results do not depend on the number of threads.
class LargeAlgebra {
 public:
  /// `gpu` is -1 for the host.
  static std::unique_ptr<LargeAlgebra> make(int gpu, int threads);
  virtual ~LargeAlgebra() = default;

  /// For small matrices in host memory.
  Blas const& blas() const { return blas_; }

  /// Its values are unspecified.
  virtual LargeMatrix allocate(Index rows, Index columns) const = 0;
  /// Either may be in host memory.
  virtual void copy(Matrix const& from, Matrix const& to) const = 0;
  /// c = alpha a + beta c. Unless it is transposed, a may be c.
  virtual void add(double alpha, Factor const& a, double beta, Matrix const& c) const = 0;
  /// As in Blas.
  virtual void gemm(double alpha, Factor const& a, Factor const& b, double beta, Matrix const& c) const = 0;
  /// The upper triangle of c -= a a'.
  virtual void subtract_square(Matrix const& a, Matrix const& c) const = 0;
  /// The product of each column of a with the same column of b.
  virtual std::vector<double> column_products(Matrix const& a, Matrix const& b) const = 0;

  OwnedMatrix download(Matrix const& a) const;
  LargeMatrix upload(Matrix const& a) const;
  void add_to_diagonal(double value, Matrix const& a) const;
  /// Copies the upper triangle to the lower.
  void mirror(Matrix const& a) const;

  /// Inverts a symmetric matrix in place, and returns its log-determinant. If it is not positive definite, it is lost
  /// and the result is nullopt.
  std::optional<double> invert(Matrix const& a) const;
  /// The memory that invert takes beside the matrix.
  static Index bytes_to_invert(Index side);

 private:
  Blas blas_;
};

std::unique_ptr<LargeAlgebra> make_gpu_algebra(int gpu);

}  // namespace bitkin::dense
