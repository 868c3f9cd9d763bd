#pragma once

#include "core/cuda/runtime.hpp"
#include "core/cuda/warp.cuh"
#include "worklets/grm/product_job.hpp"

namespace bitkin::grm_detail {

using cuda::all_lanes;
using cuda::grid_of;
using cuda::warp_size;
using cuda::warp_sum;

__device__ inline std::uint32_t shared_address(void const* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

__device__ inline void add_atomically(void* sum, Fixed addend) {
  asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(sum)), "l"(addend) : "memory");
}

/// Calls use(add), where add(down, across, first, second) adds two adjacent results at that offset from (row, column).
/// A whole warp calls add together, and lane 4g + t holds the columns 2t and 2t + 1 of eight.
template <class Use>
__device__ inline void with_adder(ProductJob const& job, Index row, Index column, int lane, Use const& use) {
  Index const width = job.sums.width();
  if (job.shift == 0) {
    std::int32_t* const corner = &job.sums.counter(job.product.counter, row, column);
    if (job.overwrites) {
      use([=](int down, int across, int first, int second) {
        *reinterpret_cast<int2*>(corner + down * width + across) = {first, second};
      });
      return;
    }
    // One 64-bit atomic updates both counters. No value is negative, so no carry crosses between them.
    use([=](int down, int across, int first, int second) {
      add_atomically(corner + down * width + across,
                     static_cast<std::uint32_t>(first) | Fixed{static_cast<std::uint32_t>(second)} << 32);
    });
    return;
  }
  // Four lanes hold eight adjacent results. They exchange half of them, so that each instruction covers whole sectors.
  bool const is_left = lane % 4 < 2;
  column -= is_left ? 0 : 3;
  Fixed* const corner = job.sums.missing_terms + job.sums.cell(row, column);
  use([=, below = static_cast<int>(row - column), shift = job.shift](int down, int across, int first, int second) {
    int const other = __shfl_xor_sync(all_lanes, is_left ? second : first, 2);
    Fixed* const to = corner + down * width + across;
    add_atomically(to, weighted_addend(is_left ? first : other, shift, below + down - across));
    add_atomically(to + 4, weighted_addend(is_left ? other : second, shift, below + down - across - 4));
  });
}

/// Multiplies modulo 2^32.
__device__ inline int times(int sum, std::uint32_t factor) {
  return static_cast<int>(static_cast<std::uint32_t>(sum) * factor);
}

}  // namespace bitkin::grm_detail
