#pragma once

// The interface of the SIMD files. Each is compiled for its own instruction set and called only after a check of the
// CPU, so everything else that it defines, including template instantiations, must have internal linkage.

#include "worklets/grm/products.hpp"

namespace bitkin::grm_detail {

/// A strip is the samples in 32 bytes of a packed row. Each operand covers one strip.
inline constexpr Index strip_samples = 128;
/// The maximum bytes of an operand for each variant of the chunk, for dosages and for one bit plane.
inline constexpr Index dosage_operand_bytes = 64;
inline constexpr Index plane_operand_bytes = 32;

/// A variant's 64-bit term for each code, split into two parts so that 32-bit lanes can sum many without overflow. The
/// high part is signed.
struct TermTable {
  std::uint32_t low[4];
  std::uint32_t high[4];
};

struct TermTables {
  TermTable const* of_variant;
  /// The width of the low part. The high part is no wider, with its sign.
  int low_bits;
};

/// Rows of packed genotypes that begin at the first sample of a strip.
struct PackedRows {
  std::uint8_t const* first;
  Index pitch;
};

/// The variants of an operand. All runs but the last end at multiples of the kernel's granule.
struct OperandOrder {
  /// The entries of a list, or null for all variants in order.
  std::int32_t const* list;
  Run const* runs;
  int num_runs;
  Index size;
};

struct SimdKernel {
  /// Packs one strip into a 64-byte aligned operand. `plane` is all_dosages or a 1-bit plane.
  void (*pack)(PackedRows rows, OperandOrder const& order, int plane, std::uint8_t* operand);

  /// For each sample i of `rows` and j of the column strip, adds the sum of their products times the factors to sums[i
  /// * stride + j]. It may also write the rows up to the next multiple of four.
  void (*multiply)(std::uint8_t const* row_operand, Range rows, std::uint8_t const* column_operand,
                   OperandOrder const& order, bool of_dosages, std::int32_t* sums, Index stride);

  /// For each of the first `samples` samples s, adds the terms of the listed variants to sums[s].
  void (*add_terms)(PackedRows rows, Index samples, std::uint16_t const* list, Index count, TermTables tables,
                    Fixed* sums);
};

extern SimdKernel const avx2_kernel;
extern SimdKernel const avx512_kernel;

}  // namespace bitkin::grm_detail
