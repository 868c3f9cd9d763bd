#pragma once

// What the baselines on unpacked genotypes share.

#include "core/cuda/runtime.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_codes.hpp>

#include <cublas_v2.h>

namespace bitkin::bench {

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw DeviceError("cuBLAS failed: {}", cublasGetStatusString(status));
}

inline std::shared_ptr<cublasContext> make_handle() {
  cublasHandle_t created = nullptr;
  check(cublasCreate(&created));
  return {created, cublasDestroy};
}

/// One thread block for each variant writes z / sqrt(v), or 0 for a missing call or a monomorphic variant.
static __global__ void standardize(std::uint8_t const* rows, Index samples, Index stride, double* z) {
  __shared__ int alleles;
  __shared__ int calls;
  std::uint8_t const* const row = rows + blockIdx.x * row_pitch(samples);
  if (threadIdx.x == 0) alleles = calls = 0;
  __syncthreads();
  int own_alleles = 0;
  int own_calls = 0;
  for (Index s = threadIdx.x; s < samples; s += blockDim.x) {
    own_alleles += dosage_of_code(code_at(row[s / 4], s));
    own_calls += code_at(row[s / 4], s) != missing_code ? 1 : 0;
  }
  atomicAdd(&alleles, own_alleles);
  atomicAdd(&calls, own_calls);
  __syncthreads();
  double const mean = static_cast<double>(alleles) / ::max(calls, 1);
  double const scale = alleles == 0 || alleles == 2 * calls ? 0 : 1 / sqrt(mean * (1 - mean / 2));
  for (Index s = threadIdx.x; s < samples; s += blockDim.x) {
    std::uint32_t const code = code_at(row[s / 4], s);
    z[blockIdx.x * stride + s] = code == missing_code ? 0 : (dosage_of_code(code) - mean) * scale;
  }
}

}  // namespace bitkin::bench
