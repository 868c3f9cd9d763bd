#pragma once

#include <bitkin/core/index.hpp>

namespace bitkin::bench {

/// SplitMix64's output function.
BITKIN_INLINE std::uint64_t scramble(std::uint64_t word) {
  word = (word + 1) * 0x9E3779B97F4A7C15U;
  word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9U;
  word = (word ^ word >> 27) * 0x94D049BB133111EBU;
  return word ^ word >> 31;
}

/// A uniform number in [0, 1).
BITKIN_INLINE double uniform_from(std::uint64_t word) { return static_cast<double>(scramble(word) >> 11) * 0x1p-53; }

}  // namespace bitkin::bench
