#pragma once

// Genotypes are packed as in a PLINK .bed file: one row per variant and two bits per sample, with the first sample in
// the lowest bits. Code 0 is two copies of the counted allele, 1 a missing call, 2 one copy, 3 none.

#include <bitkin/core/detail/bits.hpp>

namespace bitkin {

/// Stands for a missing call among the allele counts 0, 1 and 2.
inline constexpr int missing_call = -1;

inline constexpr std::uint32_t missing_code = 1;
inline constexpr Index samples_per_word = 16;

/// Bytes that `count` genotypes take in a .bed file.
BITKIN_INLINE constexpr Index bed_bytes(Index count) { return ceil_div(count, 4); }

/// Bytes from one variant's row to the next in memory: whole 32-byte sectors, so that vector loads stay aligned.
BITKIN_INLINE constexpr Index row_pitch(Index num_samples) { return round_up(bed_bytes(num_samples), 32); }

BITKIN_INLINE constexpr std::uint32_t code_of_call(int call) {
  return call == missing_call ? missing_code : call == 2 ? 0U : static_cast<std::uint32_t>(3 - call);
}

BITKIN_INLINE constexpr int call_of_code(std::uint32_t code) {
  return code == missing_code ? missing_call : code == 0 ? 2 : static_cast<int>(3 - code);
}

/// Copies of the counted allele; 0 for a missing call.
BITKIN_INLINE constexpr std::uint32_t dosage_of_code(std::uint32_t code) { return code == 0 ? 2 : code == 2 ? 1 : 0; }

/// The code at `position` of the packed byte or word that holds it.
template <class Word>
BITKIN_INLINE constexpr std::uint32_t code_at(Word packed, Index position) {
  return static_cast<std::uint32_t>(packed >> (2 * (position % Index{4 * sizeof(Word)}))) & 3U;
}

/// Sets the padding, which may hold anything, in word number `word` of a row to code 3 (no copies).
BITKIN_INLINE constexpr std::uint32_t without_padding(std::uint32_t codes, Index word, Index num_samples) {
  Index const samples = max(num_samples - word * samples_per_word, 0);
  return samples >= samples_per_word ? codes : codes | (0xFFFFFFFFU << (2 * samples));
}

/// Bit 2s is set where sample s of the word is missing.
BITKIN_INLINE constexpr std::uint32_t missing_bits(std::uint32_t codes) { return codes & ~(codes >> 1) & 0x55555555U; }

/// Copies of the counted allele in the word.
BITKIN_INLINE int count_alleles(std::uint32_t codes) {
  std::uint32_t const carriers = ~codes & 0x55555555U;
  return popcount(carriers | ((carriers << 1) & ~codes));
}

}  // namespace bitkin
