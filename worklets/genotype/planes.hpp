#pragma once

// Bit planes: one bit for each sample and variant, which says whether the call has some property. The portable and
// tensor-core kernels multiply them. All planes but `missing` are 0 for a missing call.

#include <bitkin/core/genotype_codes.hpp>

namespace bitkin::genotype_detail {

/// The result is divided into square blocks of this many samples a side, and planes are padded to whole blocks.
inline constexpr Index block_side = 256;

/// Ordered so that the planes that each method needs are adjacent. x is the allele count.
enum Plane : int {
  /// For 8-bit tensor cores, these two hold x itself in two bits: for the even variants of a word, and for the odd.
  even_dosage_plane,
  odd_dosage_plane,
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
  if (plane == even_dosage_plane) return (~low & high & 0x55555555U) | (~low & ~high & 0x55555555U) << 1;
  if (plane == odd_dosage_plane) return (~low & high & 0xAAAAAAAAU) >> 1 | (~low & ~high & 0xAAAAAAAAU);
  return plane == missing_plane        ? low & ~high
         : plane == carrier_plane      ? ~low
         : plane == homozygous_plane   ? ~low & ~high
         : plane == heterozygous_plane ? ~low & high
         : plane == noncarrier_plane   ? low & high
                                       : ~low | high;
}

/// The same for a word of 32 variants, in which only those in `present` are not padding, and those in `imputed` count a
/// missing call as heterozygous.
BITKIN_INLINE std::uint32_t plane_bits(int plane, std::uint32_t low, std::uint32_t high, std::uint32_t present,
                                       std::uint32_t imputed) {
  std::uint32_t const swapped = low & ~high & imputed;
  if (plane == missing_plane) return plane_bits(plane, low, high) & present;
  return plane_bits(plane, (low ^ swapped) | ~present, (high ^ swapped) & present);
}

struct PlaneSet {
  int first = 0;
  int count = 0;
};

inline constexpr int max_planes = 4;

// A group is 8 samples, a slice is 128 variants, and a step is 8 slices. A plane is stored as [step][group][slice of
// the step][sample of the group][128 bits]. The last two form the 128-byte matrix that wgmma, ldmatrix and WMMA all
// read directly, and one step of adjacent samples is contiguous.
inline constexpr Index group_samples = 8;
inline constexpr Index slice_variants = 128;
inline constexpr Index step_slices = 8;
inline constexpr Index step_variants = step_slices * slice_variants;
inline constexpr Index slice_words = slice_variants / 32;

/// The bit planes of one chunk, padded with zeros to whole steps.
struct Planes {
  std::uint32_t* words = nullptr;
  /// A multiple of block_side.
  Index samples = 0;
  Index steps = 0;
  PlaneSet stored;

  BITKIN_INLINE Index slices() const { return steps * step_slices; }
  BITKIN_INLINE Index words_per_step() const { return samples * step_slices * slice_words; }
  BITKIN_INLINE Index words_per_plane() const { return steps * words_per_step(); }

  /// The 16 bytes that hold one slice of one sample.
  BITKIN_INLINE std::uint32_t* at(int plane, Index sample, Index slice) const {
    Index const matrix = sample / group_samples * step_slices + slice % step_slices;
    return words + (plane - stored.first) * words_per_plane() + slice / step_slices * words_per_step() +
           (matrix * group_samples + sample % group_samples) * slice_words;
  }
};

/// Adds the popcount of the AND of a row's plane and a column's plane, then multiplies the sum so far by `then_times`.
struct Term {
  int row_plane = 0;
  int column_plane = 0;
  int then_times = 1;
};

/// Pads a list of variants.
inline constexpr std::int32_t no_variant = -1;
/// Added to an entry of a list, so that the variant's missing calls count as heterozygous.
inline constexpr std::int32_t imputed_flag = 1 << 30;

BITKIN_INLINE bool is_imputed(Index entry) { return entry >= imputed_flag; }
BITKIN_INLINE Index variant_of(Index entry) { return is_imputed(entry) ? entry - imputed_flag : entry; }

/// One chunk of variants as packed rows, and the memory for its planes.
struct Chunk {
  std::uint8_t const* rows = nullptr;
  Index pitch = 0;
  Index num_samples = 0;
  Index num_variants = 0;
  Planes planes;
  /// The indices of the `num_variants` rows that the planes hold, or null for all rows in order.
  std::int32_t const* list = nullptr;

  /// The entry of the list that is stored at this position of the planes, or no_variant for padding.
  BITKIN_INLINE Index entry_at(Index position) const {
    return position >= num_variants ? no_variant : list == nullptr ? position : list[position];
  }

  /// A chunk of the rows listed in `variants`, which kernels must be able to read. Its planes reuse this memory.
  Chunk listed(std::int32_t const* variants, Index count, PlaneSet stored) const {
    return {rows,    pitch, num_samples, count, {planes.words, planes.samples, ceil_div(count, step_variants), stored},
            variants};
  }

  /// The 2-bit codes of 16 samples. Samples past the last one, and all samples of no_variant, read as allele count 0.
  BITKIN_INLINE std::uint32_t codes(Index variant, Index word) const {
    if (variant == no_variant || word * samples_per_word >= num_samples) return 0xFFFFFFFFU;
    return without_padding(reinterpret_cast<std::uint32_t const*>(rows + variant * pitch)[word], word, num_samples);
  }
};

}  // namespace bitkin::genotype_detail
