#pragma once

#include "core/dense/matrix.hpp"

#include <optional>

namespace bitkin::dense {

/// OpenBLAS on the calling thread. Callers divide their work among OpenMP's threads, because OpenBLAS's own would all
/// inherit the one core to which OMP_PROC_BIND binds the caller. Several threads may use one object at once.
class Blas {
 public:
  /// Loads the library, or throws a DeviceError. While any object lives, OpenBLAS uses none of its threads.
  Blas();
  ~Blas();
  Blas(Blas const&) = delete;
  Blas& operator=(Blas const&) = delete;

  /// c = alpha a b + beta c.
  void gemm(double alpha, Factor const& a, Factor const& b, double beta, Matrix const& c) const;
  /// The upper triangle of c = alpha a a' + beta c.
  void syrk(double alpha, Factor const& a, double beta, Matrix const& c) const;

  struct Eigenpairs {
    std::vector<double> values;
    OwnedMatrix vectors;
  };
  /// The `count` largest, in falling order, of the symmetric matrix whose upper triangle is in `a`.
  Eigenpairs eigenpairs(Matrix const& a, Index count) const;

  struct Factorization {
    /// The number of leading columns that are positive definite.
    Index columns = 0;
    double log_determinant = 0;
  };
  /// Replaces a = U' U by the inverse of the upper triangle U, if a is positive definite. A pivot counts as 0 unless it
  /// is above `tolerance` times its diagonal entry.
  Factorization invert_factor(Matrix const& a, double tolerance = 0) const;
  /// Inverts such a matrix in place and returns its log-determinant, or nullopt if it is not positive definite.
  std::optional<double> invert_small(Matrix const& a, double tolerance = 0) const;

 private:
  struct Library;
  Library& library_;
};

}  // namespace bitkin::dense
