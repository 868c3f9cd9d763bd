#pragma once

// The CPU counts one pair at a time, because pruning asks for few of the pairs in a window.

#include <bitkin/core/index.hpp>

namespace bitkin::ld_detail {

/// 512 samples of one variant. A missing call and the padding count as heterozygous in the first two planes.
struct alignas(64) PlaneBlock {
  std::uint64_t homozygous[8];
  std::uint64_t two_copies[8];
  std::uint64_t missing[8];
};

/// Numbers of samples, for two variants a and b.
struct PairCounts {
  Index both_homozygous = 0;
  Index opposite = 0;
  /// Homozygous at a, and with two copies there, while missing at b; the reverse; and missing at both.
  Index homozygous_a = 0;
  Index two_copies_a = 0;
  Index homozygous_b = 0;
  Index two_copies_b = 0;
  Index both_missing = 0;
};

/// Without `with_missing`, only the first two counts are made.
using PairKernel = PairCounts (*)(PlaneBlock const* a, PlaneBlock const* b, Index blocks, bool with_missing);

PairCounts count_pair_popcnt(PlaneBlock const* a, PlaneBlock const* b, Index blocks, bool with_missing);
PairCounts count_pair_avx512(PlaneBlock const* a, PlaneBlock const* b, Index blocks, bool with_missing);

/// Each file that compiles this for its own instruction set has a copy of its own.
static inline PairCounts count_pair(PlaneBlock const* a, PlaneBlock const* b, Index blocks, bool with_missing) {
  PairCounts counts;
  for (PlaneBlock const* const end = a + blocks; a < end; ++a, ++b) {
    for (int w = 0; w < 8; ++w) {
      std::uint64_t const both = a->homozygous[w] & b->homozygous[w];
      counts.both_homozygous += __builtin_popcountll(both);
      counts.opposite += __builtin_popcountll(both & (a->two_copies[w] ^ b->two_copies[w]));
    }
    for (int w = 0; w < 8 && with_missing; ++w) {
      counts.homozygous_a += __builtin_popcountll(a->homozygous[w] & b->missing[w]);
      counts.two_copies_a += __builtin_popcountll(a->two_copies[w] & b->missing[w]);
      counts.homozygous_b += __builtin_popcountll(b->homozygous[w] & a->missing[w]);
      counts.two_copies_b += __builtin_popcountll(b->two_copies[w] & a->missing[w]);
      counts.both_missing += __builtin_popcountll(a->missing[w] & b->missing[w]);
    }
  }
  return counts;
}

}  // namespace bitkin::ld_detail
