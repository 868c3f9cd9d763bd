#pragma once

#include "core/cuda/warp.cuh"
#include "worklets/genotype/planes.hpp"
#include "worklets/genotype/variant_counts.hpp"

namespace bitkin::genotype_detail {

/// A whole warp counts one variant of the chunk, at nearly the bandwidth of device memory. Every lane gets the result.
__device__ inline AlleleCounts count_variant_in_warp(Chunk const& chunk, Index variant) {
  int const lane = threadIdx.x % cuda::warp_size;
  int const whole_vectors = static_cast<int>(chunk.num_samples / (4 * samples_per_word));
  auto const* const row = reinterpret_cast<uint4 const*>(chunk.rows + variant * chunk.pitch);
  AlleleCounts own;
  auto const count = [&](std::uint32_t codes) {
    own.alleles += count_alleles(codes);
    own.missing += popcount(missing_bits(codes));
  };
#pragma unroll 4
  for (int i = lane; i < whole_vectors; i += cuda::warp_size) {
    uint4 const codes = __ldg(row + i);
    count(codes.x);
    count(codes.y);
    count(codes.z);
    count(codes.w);
  }
  if (lane < 4) count(chunk.codes(variant, 4 * whole_vectors + lane));
  return {cuda::warp_sum(own.alleles), cuda::warp_sum(own.missing)};
}

}  // namespace bitkin::genotype_detail
