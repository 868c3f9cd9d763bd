#pragma once

// The counts from which a variant's frequency, variance and call rate follow.

#include <bitkin/core/genotype_codes.hpp>

#include <cstring>

namespace bitkin::genotype_detail {

struct AlleleCounts {
  /// Copies of the counted allele.
  int alleles = 0;
  int missing = 0;
  int heterozygous = 0;

  BITKIN_INLINE int homozygous() const { return (alleles - heterozygous) / 2; }
  /// The counts for the other allele.
  BITKIN_INLINE AlleleCounts flipped(Index num_samples) const {
    return {2 * static_cast<int>(num_samples - missing) - alleles, missing, heterozygous};
  }
};

/// Exchanges the two homozygous codes in a word, so that it counts the other allele.
BITKIN_INLINE std::uint32_t flip_alleles(std::uint32_t codes) {
  return codes ^ (~(codes ^ codes >> 1) & 0x55555555U) * 3;
}

/// Copies a packed row on one thread, and flips its alleles if asked to. The two rows may be the same.
BITKIN_INLINE void copy_row(std::uint8_t const* from, std::uint8_t* to, Index pitch, bool flip) {
  if (!flip && from == to) return;
  for (Index word = 0; word < pitch / 4; ++word) {
    std::uint32_t const codes = reinterpret_cast<std::uint32_t const*>(from)[word];
    reinterpret_cast<std::uint32_t*>(to)[word] = flip ? flip_alleles(codes) : codes;
  }
}

/// Counts a packed row on one thread. The row's padding is ignored.
BITKIN_INLINE AlleleCounts count_variant(std::uint8_t const* row, Index num_samples) {
  constexpr std::uint64_t low_bits = 0x5555555555555555U;
  AlleleCounts counts;
  for (Index first = 0; first < num_samples; first += 32) {
    std::uint64_t codes = 0;
    memcpy(&codes, __builtin_assume_aligned(row + first / 4, sizeof codes), sizeof codes);
    if (num_samples - first < 32) codes |= ~std::uint64_t{0} << 2 * (num_samples - first);
    std::uint64_t const carriers = ~codes & low_bits;
    counts.alleles += popcount(carriers | ((carriers << 1) & ~codes));
    counts.heterozygous += popcount(carriers & (codes >> 1));
    counts.missing += popcount(codes & ~(codes >> 1) & low_bits);
  }
  return counts;
}

}  // namespace bitkin::genotype_detail
