#pragma once

// Bit planes: one bit for each sample and variant, which says whether the call has some property. The portable and
// tensor-core kernels multiply them. All planes but `missing` are 0 for a missing call.

#include <bitkin/core/genotype_codes.hpp>

namespace bitkin::genotype_detail {

/// Planes are padded to multiples of this many samples, and results are cut into blocks of this side.
inline constexpr Index block_side = 256;

/// In an order that makes the planes of each algorithm adjacent.
enum Plane : int {
  missing_plane,
  carrier_plane,       ///< x >= 1
  homozygous_plane,    ///< x = 2
  heterozygous_plane,  ///< x = 1
  noncarrier_plane,    ///< x = 0
  called_plane
};

/// A plane's bits, from the low and the high bits of the codes.
template <class Word>
BITKIN_INLINE Word plane_bits(int plane, Word low, Word high) {
  return plane == missing_plane        ? low & ~high
         : plane == carrier_plane      ? ~low
         : plane == homozygous_plane   ? ~low & ~high
         : plane == heterozygous_plane ? ~low & high
         : plane == noncarrier_plane   ? low & high
                                       : ~low | high;
}

struct PlaneSet {
  int first = 0;
  int count = 0;
};

inline constexpr int max_planes = 4;
inline constexpr PlaneSet dosage_planes{carrier_plane, 3};

// A plane is stored as [step][group of 8 samples][slice][sample of the group][128 variants]. The innermost two make the
// 128-byte matrix that wgmma, ldmatrix and WMMA all take as it is, and a step of adjacent samples is one linear copy.
inline constexpr Index group_samples = 8;
inline constexpr Index slice_variants = 128;
inline constexpr Index step_slices = 8;
inline constexpr Index step_variants = step_slices * slice_variants;
inline constexpr Index slice_words = slice_variants / 32;

/// One chunk of variants, padded with zeros to whole steps.
struct Planes {
  std::uint32_t* words = nullptr;
  /// A multiple of block_side.
  Index samples = 0;
  Index steps = 0;
  PlaneSet stored;

  BITKIN_INLINE Index slices() const { return steps * step_slices; }
  BITKIN_INLINE Index words_per_step() const { return samples * step_slices * slice_words; }
  BITKIN_INLINE Index words_per_plane() const { return steps * words_per_step(); }

  /// A sample's 16 bytes of one slice.
  BITKIN_INLINE std::uint32_t* at(int plane, Index sample, Index slice) const {
    Index const matrix = sample / group_samples * step_slices + slice % step_slices;
    return words + (plane - stored.first) * words_per_plane() + slice / step_slices * words_per_step() +
           (matrix * group_samples + sample % group_samples) * slice_words;
  }
};

/// Pads a list of variants.
inline constexpr std::int32_t no_variant = -1;

/// One chunk of variants as packed rows, and the memory for its planes.
struct Chunk {
  std::uint8_t const* rows = nullptr;
  Index pitch = 0;
  Index num_samples = 0;
  Index num_variants = 0;
  Planes planes;
  /// The `num_variants` rows that the planes hold. Null for all rows in order.
  std::int32_t const* list = nullptr;

  /// The row at a place of the planes, or no_variant.
  BITKIN_INLINE Index variant_at(Index place) const {
    return place >= num_variants ? no_variant : list == nullptr ? place : list[place];
  }

  /// The chunk of `count` listed rows, whose planes take the same memory. The kernels must be able to read `variants`.
  Chunk listed(std::int32_t const* variants, Index count, PlaneSet stored) const {
    return {rows,    pitch, num_samples, count, {planes.words, planes.samples, ceil_div(count, step_variants), stored},
            variants};
  }

  /// The codes of 16 samples. Beyond the last sample, and for no_variant, they are calls of no copy.
  BITKIN_INLINE std::uint32_t codes(Index variant, Index word) const {
    if (variant == no_variant || word * samples_per_word >= num_samples) return 0xFFFFFFFFU;
    return without_padding(reinterpret_cast<std::uint32_t const*>(rows + variant * pitch)[word], word, num_samples);
  }
};

}  // namespace bitkin::genotype_detail
