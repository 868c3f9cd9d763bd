#pragma once

#include <bitkin/core/cuda/runtime.hpp>
#include <bitkin/core/cuda/warp.cuh>
#include <bitkin/worklets/grm/planes.hpp>

namespace bitkin::grm_detail {

using cuda::all_lanes;
using cuda::warp_size;
using cuda::warp_sum;

__device__ inline std::uint32_t shared_address(void const* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Adds to two adjacent sums of C in one atomic. Sums and addends are never negative, so no carry crosses.
__device__ inline void add_pair(std::int32_t* sums, int first, int second) {
  Fixed const both = static_cast<std::uint32_t>(first) | Fixed{static_cast<std::uint32_t>(second)} << 32;
  asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(sums)), "l"(both) : "memory");
}

inline dim3 grid_of(Index x, Index y = 1, Index z = 1) {
  return {static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
}

}  // namespace bitkin::grm_detail
