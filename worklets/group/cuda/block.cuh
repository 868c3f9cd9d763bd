#pragma once

#include "core/cuda/warp.cuh"

#include <bitkin/worklets/group/detail/job.hpp>

namespace bitkin::group_detail {

using cuda::all_lanes;
using cuda::sum_before;
using cuda::warp_size;

/// Stands for a key past the end of the input, or one of more than 32 bits.
inline constexpr std::uint32_t no_key = UINT32_MAX;

/// Calls step(i) for each of a thread's items. They lie `stride` apart, and those from offset `left` on are skipped.
template <int items, int stride, class Step>
__device__ inline void for_items(int left, Step const& step) {
#pragma unroll
  for (int i = 0; i < items; ++i) {
    if (i * stride < left) step(i);
  }
}

/// The `left` of a full tile. As a compile-time constant it removes each item's bounds test and address calculation.
inline constexpr int all_items = INT32_MAX;

template <int items, class Step>
__device__ inline void for_items(Step const& step) {
  for_items<items, 1>(all_items, step);
}

template <int stride, int items>
__device__ inline void load_keys(Words const& keys, Index first, int left, std::uint32_t (&loaded)[items]) {
  for_items<items>([&](int i) { loaded[i] = no_key; });
  keys.visit([&](auto const* data) {
    data += first;
    for_items<items, stride>(left, [&](int i) {
      loaded[i] = static_cast<std::uint32_t>(::min(std::uint64_t{__ldg(data + i * stride)}, std::uint64_t{no_key}));
    });
  });
}

/// Adds the lanes in `peers`, which share `counter`, to it, and returns this lane's rank in that count. Lower lanes
/// come first, which keeps the sort stable. The whole warp calls it; the result is unspecified where `peers` is 0.
__device__ inline int rank_among_peers(std::uint16_t& counter, unsigned peers) {
  int const lane = threadIdx.x % warp_size;
  int const place = counter + __popc(peers & ((1U << lane) - 1U));
  __syncwarp();
  if (peers >> lane == 1U) counter = static_cast<std::uint16_t>(place + 1);
  __syncwarp();
  return place;
}

/// Replaces the warps' counts in `column` by their exclusive prefix sum, and returns the total.
template <int warps, int columns>
__device__ inline int scan_column(std::uint16_t (&counters)[warps][columns], int column) {
  int sum = 0;
#pragma unroll
  for (int w = 0; w < warps; ++w) {
    int const count = counters[w][column];
    counters[w][column] = static_cast<std::uint16_t>(sum);
    sum += count;
  }
  return sum;
}

}  // namespace bitkin::group_detail
