#include "benchmarks/grm/cublas.cuh"
#include "benchmarks/product/trials.hpp"

namespace bitkin::bench {

DenseProduct cublas_product(GenotypeSource const& on_device, bool is_transposed, Index columns) {
  auto const n = static_cast<int>(on_device.num_samples);
  auto const m = static_cast<int>(on_device.num_variants);
  Bytes const memory = allocate(Memory::device, Index{8} * n * m);
  auto* const z = reinterpret_cast<double*>(memory.get());
  standardize<<<m, 256>>>(on_device.rows, n, n, z);
  cuda::check(cudaDeviceSynchronize(), "standardizing for cuBLAS");
  return [=, kept = memory, handle = make_handle()](double const* b, double* c) {
    double const one = 1;
    double const zero = 0;
    cublasOperation_t const operation = is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    int const rows = is_transposed ? m : n;
    int const terms = is_transposed ? n : m;
    check(columns == 1 ? cublasDgemv(handle.get(), operation, n, m, &one, z, n, b, 1, &zero, c, 1)
                       : cublasDgemm(handle.get(), operation, CUBLAS_OP_N, rows, columns, terms, &one, z, n, b, terms,
                                     &zero, c, rows));
    cuda::check(cudaDeviceSynchronize(), "running cuBLAS");
  };
}

}  // namespace bitkin::bench
