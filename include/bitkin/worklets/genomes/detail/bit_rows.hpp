#pragma once

#include <bitkin/core/index.hpp>

namespace bitkin::genome_detail {

inline constexpr int unit_words = 4;
inline constexpr int unit_sites = 32 * unit_words;

/// 128 adjacent sites of a haplotype, which one instruction loads or stores.
struct alignas(16) Unit {
  std::uint32_t words[unit_words];
};

/// Two rows per individual, the paternal one first. Site s is bit s % 32 of word s / 32, and padding bits are 0.
struct Haplotypes {
  std::uint32_t* words = nullptr;
  Index individuals = 0;
  Index row_words = 0;

  BITKIN_INLINE std::uint32_t* row(Index haplotype) const { return words + haplotype * row_words; }
  BITKIN_INLINE Unit* units(Index haplotype) const { return reinterpret_cast<Unit*>(row(haplotype)); }
  BITKIN_INLINE Index row_units() const { return row_words / unit_words; }
};

}  // namespace bitkin::genome_detail
