#pragma once

#include <bitkin/core/detail/kokkos_bridge.hpp>

namespace bitkin::spmv_detail {

/// Loads an element of x, through the GPU's read-only cache if `cached` is set.
template <bool cached, class T>
KOKKOS_FORCEINLINE_FUNCTION T gather(T const* value) {
#ifdef __CUDA_ARCH__
  if constexpr (cached) return __ldg(value);
#endif
  return *value;
}

/// Loads matrix data that a warp reads once, in whole sectors. It is evicted first, so that x stays in cache.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T stream(T const* value) {
#ifdef __CUDA_ARCH__
  return __ldcs(value);
#else
  return *value;
#endif
}

KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] void const* value) {
#ifndef BITKIN_ON_DEVICE
  __builtin_prefetch(value);
#endif
}

/// Prefetches for a stream that is read `count` values at a time. A CPU's own prefetcher stops at the end of each page.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_ahead(T const* values, Index count) {
  constexpr std::uintptr_t distance = 6144;
  // The address may be past the array's end, where a pointer must not be formed by addition.
  std::uintptr_t const first = reinterpret_cast<std::uintptr_t>(values) + distance;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  for (std::uintptr_t byte = 0; byte < count * sizeof(T); byte += 64) prefetch(reinterpret_cast<void*>(first + byte));
}

}  // namespace bitkin::spmv_detail
