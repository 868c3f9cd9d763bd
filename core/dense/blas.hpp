#pragma once

#include "core/dense/matrix.hpp"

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

 private:
  struct Library;
  Library& library_;
};

}  // namespace bitkin::dense
