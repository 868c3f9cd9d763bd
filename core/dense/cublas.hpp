#pragma once

#include "core/dense/matrix.hpp"

#include <memory>
#include <string>

struct CUstream_st;
struct cublasContext;

namespace bitkin::dense {

/// Empty if cuBLAS can be loaded.
std::string why_no_cublas();

/// cuBLAS on one stream of the current GPU. The functions are those of Blas, and take device memory.
class Cublas {
 public:
  explicit Cublas(CUstream_st* stream);

  void gemm(double alpha, Factor const& a, Factor const& b, double beta, Matrix const& c) const;
  void syrk(double alpha, Factor const& a, double beta, Matrix const& c) const;
  /// c = alpha a + beta c.
  void add(double alpha, Factor const& a, double beta, Matrix const& c) const;
  /// Writes the product of each column of a with the same column of b.
  void column_products(Matrix const& a, Matrix const& b, double* products) const;

 private:
  std::shared_ptr<cublasContext> handle_;
};

}  // namespace bitkin::dense
