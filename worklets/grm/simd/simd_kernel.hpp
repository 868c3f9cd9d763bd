#pragma once

// What a SIMD file provides. Those files are compiled for their instruction set and entered only after a check of the
// CPU, so they keep all that they define, and any template that they instantiate, to themselves.

#include "worklets/grm/products.hpp"

namespace bitkin::grm_detail {

/// The samples in 32 bytes of a row, which make one operand.
inline constexpr Index strip_samples = 128;
/// An operand's size for each variant of the chunk, at most: of dosages, and of one plane.
inline constexpr Index dosage_operand_bytes = 64;
inline constexpr Index plane_operand_bytes = 32;

/// In place of a plane.
inline constexpr int all_dosages = -1;

/// A variant's terms by code, in two parts so that 32-bit lanes can add many.
struct TermTable {
  std::uint32_t low[4];
  std::uint32_t high[4];
};

struct TermTables {
  TermTable const* of_variant;
  /// Neither part is wider.
  int low_bits;
};

/// Rows of packed genotypes, from some strip's first sample on.
struct PackedRows {
  std::uint8_t const* first;
  Index pitch;
};

/// The variants of an operand. All runs but the last end at multiples of the kernel's granule.
struct OperandOrder {
  /// Null for all in order.
  std::int32_t const* list;
  Run const* runs;
  int num_runs;
  Index size;
};

struct SimdKernel {
  /// As in a RoundShape.
  Index granule;
  Index change_cost;

  /// Makes an operand, aligned to 64 bytes, of one strip: of a plane other than the missing one, or of all_dosages.
  void (*pack)(PackedRows rows, OperandOrder const& order, int plane, std::uint8_t* operand);

  /// For each sample i of `rows` and j of the other strip, adds the sum of their products times the factors to
  /// sums[i * stride + j]. It may go on to the next multiple of four rows.
  void (*multiply)(std::uint8_t const* row_operand, Range rows, std::uint8_t const* column_operand,
                   OperandOrder const& order, bool of_dosages, std::int32_t* sums, Index stride);

  /// For each of the first `samples` samples s, adds the terms of the listed variants to sums[s].
  void (*add_terms)(PackedRows rows, Index samples, std::uint16_t const* list, Index count, TermTables tables,
                    Fixed* sums);
};

extern SimdKernel const avx2_kernel;
extern SimdKernel const avx512_kernel;

}  // namespace bitkin::grm_detail
