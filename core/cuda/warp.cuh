#pragma once

#include <bitkin/core/index.hpp>

namespace bitkin::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xFFFFFFFFU;

template <class Value>
__device__ inline Value warp_sum(Value value) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(all_lanes, value, distance);
  return value;
}

template <class Value>
__device__ inline Value warp_inclusive_sum(Value value) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    Value const lower = __shfl_up_sync(all_lanes, value, distance);
    if (static_cast<int>(threadIdx.x % warp_size) >= distance) value += lower;
  }
  return value;
}

/// The exclusive prefix sum of `value` over the first `warps` warps. The whole block calls it; it has one barrier.
template <class Number, int warps>
__device__ inline Number sum_before(Number value, Number (&warp_totals)[warps]) {
  int const lane = threadIdx.x % warp_size;
  int const warp = threadIdx.x / warp_size;
  Number through = warp_inclusive_sum(value);
  if (lane == warp_size - 1 && warp < warps) warp_totals[warp] = through;
  __syncthreads();
#pragma unroll
  for (int w = 0; w < warps - 1; ++w) through += w < warp ? warp_totals[w] : 0;
  return through - value;
}

inline dim3 grid_of(Index x, Index y = 1, Index z = 1) {
  return {static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
}

}  // namespace bitkin::cuda
