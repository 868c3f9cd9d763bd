#pragma once

#include "core/dense/matrix.hpp"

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
  ~Cublas();
  Cublas(Cublas const&) = delete;
  Cublas& operator=(Cublas const&) = delete;

  void gemm(double alpha, Factor const& a, Factor const& b, double beta, Matrix const& c) const;
  void syrk(double alpha, Factor const& a, double beta, Matrix const& c) const;

 private:
  cublasContext* handle_ = nullptr;
};

}  // namespace bitkin::dense
