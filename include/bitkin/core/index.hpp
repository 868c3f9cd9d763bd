#pragma once

#include <cstdint>
#include <type_traits>

// For code shared by Kokkos worklets and by the CUDA and SIMD files, which cannot see Kokkos's own macros.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define BITKIN_INLINE __host__ __device__ inline
#else
#define BITKIN_INLINE inline
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define BITKIN_ON_DEVICE
#define BITKIN_UNROLL _Pragma("unroll")
#define BITKIN_DO_NOT_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define BITKIN_UNROLL
#define BITKIN_DO_NOT_UNROLL
#else
#define BITKIN_UNROLL _Pragma("GCC unroll 32")
#define BITKIN_DO_NOT_UNROLL
#endif

namespace bitkin {

/// Type of every size and position.
using Index = std::int64_t;

inline constexpr Index mebibyte = Index{1} << 20;

/// The half-open interval [begin, end).
struct Range {
  Index begin = 0;
  Index end = 0;
  BITKIN_INLINE Index size() const { return end - begin; }
};

BITKIN_INLINE constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
BITKIN_INLINE constexpr Index round_up(Index value, Index multiple) { return ceil_div(value, multiple) * multiple; }

/// Like std::min and std::max, but usable in device code and on integers of different types.
template <class A, class B, class = std::enable_if_t<std::is_integral_v<decltype(A{} + B{})>>>
BITKIN_INLINE constexpr Index min(A a, B b) {
  return static_cast<Index>(a) < static_cast<Index>(b) ? static_cast<Index>(a) : static_cast<Index>(b);
}
template <class A, class B, class = std::enable_if_t<std::is_integral_v<decltype(A{} + B{})>>>
BITKIN_INLINE constexpr Index max(A a, B b) {
  return static_cast<Index>(a) < static_cast<Index>(b) ? static_cast<Index>(b) : static_cast<Index>(a);
}

/// The number of bits needed to represent `value`, which must not be negative.
BITKIN_INLINE constexpr int bit_width(Index value) {
  int width = 0;
  for (int step = 32; step > 0; step /= 2) width += value >> (width + step) != 0 ? step : 0;
  return value == 0 ? 0 : width + 1;
}

/// Elements before row `row` of a lower triangle stored by rows, diagonal included.
BITKIN_INLINE constexpr Index triangle_size(Index row) { return row * (row + 1) / 2; }

/// Piece number `piece` of `whole` cut into pieces of `length`; the last may be shorter.
BITKIN_INLINE Range piece_of(Range whole, Index length, Index piece) {
  Index const begin = whole.begin + piece * length;
  return {begin, min(begin + length, whole.end)};
}

}  // namespace bitkin
