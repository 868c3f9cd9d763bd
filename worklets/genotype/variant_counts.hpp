#pragma once

// The counts from which a variant's frequency, variance and call rate follow.

#include <bitkin/core/genotype_codes.hpp>

#include <cstring>

namespace bitkin::genotype_detail {

struct AlleleCounts {
  /// Copies of the counted allele.
  int alleles = 0;
  int missing = 0;
};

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
    counts.missing += popcount(codes & ~(codes >> 1) & low_bits);
  }
  return counts;
}

}  // namespace bitkin::genotype_detail
