#pragma once

// An LSD radix sort that drops each digit of the keys once it has sorted by it. Each pass histograms the digits of
// every tile, scans the histograms, and scatters the tiles. The offsets come from the histograms, not from sorted keys:
// if the pairs whose lower digits equal j begin at position p, then after the pass those that also have digit d begin
// at the destination of the first pair with digit d at or after p.

#include "core/cuda/runtime.hpp"

#include <bitkin/worklets/group/detail/job.hpp>

namespace bitkin::group_detail {

inline constexpr int digit_bits = 8;
inline constexpr int max_digits = 1 << digit_bits;
/// Each digit's run in a tile ends in partly written L2 sectors, which limit the speed. So tiles are as large as
/// Turing's shared memory allows.
inline constexpr int tile_pairs = 6144;
inline constexpr Index max_groups = 1024;

/// Tiles are counted in at most max_groups groups, so that the scan stays small for any input.
struct Pass {
  Index count;
  Index tiles;
  int tiles_per_group;
  int groups;
  int digits;
  Words keys;
  Values values;
  /// The keys' remaining digits, for the next pass. Null in the last pass.
  Words higher_digits;
  Values sorted_values;

  /// [tile][digit]: pairs with the digit in the earlier tiles of the group.
  std::uint32_t* before_tile;
  /// [digit][group], to one past the last digit: the group's pairs with a lower digit.
  std::uint32_t* below_digit;
  /// [group][digit]: where the group's first pair with the digit goes.
  Index* group_starts;

  BITKIN_INLINE Range pairs_of(Index tile) const { return piece_of({0, count}, tile_pairs, tile); }
  BITKIN_INLINE Index start_of(Index tile, int digit) const {
    return group_starts[static_cast<unsigned>(tile) / tiles_per_group * digits + digit] +
           before_tile[tile * digits + digit];
  }
};

/// Fills the pass's tables, and extends the job's offsets from the `known` keys that the earlier digits form.
void enqueue_counts(Pass const& pass, Job const& job, Index known, int* bad_key, cudaStream_t stream);
void enqueue_scatter(Pass const& pass, cudaStream_t stream);

}  // namespace bitkin::group_detail
