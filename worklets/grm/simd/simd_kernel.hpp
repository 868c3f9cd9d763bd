#pragma once

// What a SIMD file provides. Those files are compiled for their instruction set and entered only after a check of the
// CPU, so they keep all that they define, and any template that they instantiate, to themselves.

#include <bitkin/worklets/grm/arithmetic.hpp>

namespace bitkin::grm_detail {

/// The samples in 32 bytes of a row, which make one operand.
inline constexpr Index strip_samples = 128;
/// An operand's size for each variant of the chunk, at most.
inline constexpr Index operand_bytes_per_variant = 64;

inline constexpr int low_term_bits = 22;
static_assert(most_fraction_bits + 2 < 2 * low_term_bits);

/// A variant's terms by code, in two parts so that 32-bit lanes can add many.
struct TermTable {
  std::uint32_t low[4];
  std::uint32_t high[4];
};

struct AlleleCounts {
  Index alleles;
  Index missing;
};

/// Rows of packed genotypes, from some strip's first sample on.
struct PackedRows {
  std::uint8_t const* first;
  Index pitch;
};

struct SimdKernel {
  AlleleCounts (*count)(std::uint8_t const* row, Index num_samples);

  /// Makes an operand, aligned to 64 bytes, of one strip.
  void (*pack)(PackedRows rows, Index variants, std::uint8_t* operand);

  /// For each sample i of `rows` and j of the other strip, adds the sum of x x' to sums[i * stride + j].
  /// It may go on to the next multiple of four rows.
  void (*multiply)(std::uint8_t const* row_operand, Range rows, std::uint8_t const* column_operand, Index variants,
                   std::int32_t* sums, Index stride);

  /// For each of the first `samples` samples s, adds the terms of the listed variants to sums[s].
  void (*add_terms)(PackedRows rows, Index samples, std::uint16_t const* list, Index count, TermTable const* tables,
                    Fixed* sums);
};

extern SimdKernel const avx2_kernel;
extern SimdKernel const avx512_kernel;

}  // namespace bitkin::grm_detail
