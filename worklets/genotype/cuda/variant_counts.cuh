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
  // POPC has a quarter of the rate of logic, so each instruction counts the bits of two words.
  AlleleCounts own;
  int carriers = 0;
  auto const count = [&](std::uint32_t first, std::uint32_t second) {
    std::uint32_t const low = (first & 0x55555555U) | (second << 1 & 0xAAAAAAAAU);
    std::uint32_t const high = (first >> 1 & 0x55555555U) | (second & 0xAAAAAAAAU);
    carriers += popcount(~low);
    own.missing += popcount(low & ~high);
    own.heterozygous += popcount(~low & high);
  };
#pragma unroll 4
  for (int i = lane; i < whole_vectors; i += cuda::warp_size) {
    uint4 const codes = row[i];
    count(codes.x, codes.y);
    count(codes.z, codes.w);
  }
  if (lane < 4) count(chunk.codes(variant, 4 * whole_vectors + lane), 0xFFFFFFFFU);
  return {cuda::warp_sum(2 * carriers - own.heterozygous), cuda::warp_sum(own.missing),
          cuda::warp_sum(own.heterozygous)};
}

/// copy_row for a whole warp.
__device__ inline void copy_row_in_warp(std::uint8_t const* from, std::uint8_t* to, Index pitch, bool flip) {
  if (!flip && from == to) return;
#pragma unroll 4
  for (int i = threadIdx.x % cuda::warp_size; i < static_cast<int>(pitch / 16); i += cuda::warp_size) {
    uint4 codes = reinterpret_cast<uint4 const*>(from)[i];
    if (flip) codes = {flip_alleles(codes.x), flip_alleles(codes.y), flip_alleles(codes.z), flip_alleles(codes.w)};
    reinterpret_cast<uint4*>(to)[i] = codes;
  }
}

}  // namespace bitkin::genotype_detail
