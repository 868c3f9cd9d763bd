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

}  // namespace bitkin::spmv_detail
