#pragma once

namespace bitkin::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xFFFFFFFFU;

template <class Value>
__device__ inline Value warp_sum(Value value) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(all_lanes, value, distance);
  return value;
}

/// The sum of `value` over this lane and the lower ones.
template <class Value>
__device__ inline Value warp_sum_through(Value value) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    Value const lower = __shfl_up_sync(all_lanes, value, distance);
    if (static_cast<int>(threadIdx.x % warp_size) >= distance) value += lower;
  }
  return value;
}

}  // namespace bitkin::cuda
