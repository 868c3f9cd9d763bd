#pragma once

#include <cstdint>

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

/// The half-open interval [begin, end).
struct Range {
  Index begin = 0;
  Index end = 0;
  BITKIN_INLINE Index size() const { return end - begin; }
};

BITKIN_INLINE constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
BITKIN_INLINE constexpr Index round_up(Index value, Index multiple) { return ceil_div(value, multiple) * multiple; }
BITKIN_INLINE constexpr Index smaller(Index a, Index b) { return a < b ? a : b; }
BITKIN_INLINE constexpr Index larger(Index a, Index b) { return a < b ? b : a; }

/// The bits that it takes to write `value`, which is not negative.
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
  return {begin, smaller(begin + length, whole.end)};
}

BITKIN_INLINE int popcount(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}

BITKIN_INLINE int popcount(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return __popcll(word);
#else
  return __builtin_popcountll(word);
#endif
}

/// Position of the lowest set bit of a non-zero word.
BITKIN_INLINE int lowest_bit(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(word)) - 1;
#else
  return __builtin_ctz(word);
#endif
}

/// Transposes a 32 x 32 bit matrix: bit c of rows[r] trades places with bit r of rows[c].
/// `Word` is a 32-bit unsigned integer, or a vector of them for one matrix a lane.
template <class Word>
BITKIN_INLINE void transpose_bits(Word (&rows)[32]) {
  BITKIN_UNROLL
  for (int level = 0; level < 5; ++level) {
    int const distance = 16 >> level;
    std::uint32_t const low = 0xFFFFFFFFU / ((1U << distance) + 1U);
    BITKIN_UNROLL
    for (int r = 0; r < 32; ++r) {
      if ((r & distance) != 0) continue;
      Word const upper = rows[r];
      Word const lower = rows[r + distance];
#ifdef __CUDA_ARCH__
      // Whole bytes move in one instruction.
      if (distance >= 8) {
        rows[r] = __byte_perm(upper, lower, distance == 16 ? 0x5410 : 0x6240);
        rows[r + distance] = __byte_perm(upper, lower, distance == 16 ? 0x7632 : 0x7351);
        continue;
      }
#endif
      rows[r] = (upper & low) | ((lower << distance) & ~low);
      rows[r + distance] = ((upper >> distance) & low) | (lower & ~low);
    }
  }
}

}  // namespace bitkin
