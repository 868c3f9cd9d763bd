#pragma once

#include <bitkin/worklets/spmv/detail/raw.hpp>

#include <functional>

struct CUstream_st;

namespace bitkin::bench {

/// Describes y = A x by device pointers, with 32-bit indices.
struct CusparseJob {
  enum class Algorithm { csr_alg1, csr_alg2, csr_alg3, sliced_ell };

  Algorithm algorithm;
  bool is_double;
  spmv_detail::Shape shape;
  Index num_entries;
  /// The row offsets for CSR, or the slice offsets for sliced ELL.
  void* offsets;
  int* columns;
  void* values;
  void* x;
  void* y;
  CUstream_st* stream;
  int slice_height = 0;
  Index slots = 0;
  /// With more than one, this is an SpMM.
  Index dense_columns = 1;
  bool by_rows = true;
};

/// Sets cuSPARSE up and preprocesses the matrix. The returned function enqueues one product.
std::function<void()> cusparse_product(CusparseJob const& job);

}  // namespace bitkin::bench
