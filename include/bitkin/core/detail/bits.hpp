#pragma once

#include <bitkin/core/index.hpp>

namespace bitkin {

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
/// `Word` is a 32-bit unsigned integer, or a SIMD vector of them with one matrix per lane.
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
