#include "worklets/ld/pair_kernel.hpp"

#include <immintrin.h>

namespace bitkin::ld_detail {
namespace {

struct Counter {
  __m512i lanes = _mm512_setzero_si512();

  void add(__m512i bits) { lanes += _mm512_popcnt_epi64(bits); }
};

/// Counts are below 2^32, so two share one horizontal sum.
void reduce(Counter const& first, Counter const& second, Index& first_sum, Index& second_sum) {
  __m512i const both = first.lanes + (second.lanes << 32);
  __m256i const half =
      __builtin_shufflevector(both, both, 0, 1, 2, 3) + __builtin_shufflevector(both, both, 4, 5, 6, 7);
  __m128i const quarter = _mm256_castsi256_si128(half) + _mm256_extracti128_si256(half, 1);
  Index const sum = quarter[0] + quarter[1];
  first_sum = sum & 0xFFFFFFFF;
  second_sum = sum >> 32;
}

template <bool WithMissing>
PairCounts count(PlaneBlock const* a, PlaneBlock const* b, Index blocks) {
  auto const load = [](std::uint64_t const* words) { return _mm512_load_si512(words); };
  Counter sums[7];
  for (PlaneBlock const* const end = a + blocks; a < end; ++a, ++b) {
    __m512i const both = load(a->homozygous) & load(b->homozygous);
    sums[0].add(both);
    sums[1].add(both & (load(a->two_copies) ^ load(b->two_copies)));
    if (!WithMissing) continue;
    sums[2].add(load(a->homozygous) & load(b->missing));
    sums[3].add(load(a->two_copies) & load(b->missing));
    sums[4].add(load(b->homozygous) & load(a->missing));
    sums[5].add(load(b->two_copies) & load(a->missing));
    sums[6].add(load(a->missing) & load(b->missing));
  }
  PairCounts counts;
  reduce(sums[0], sums[1], counts.both_homozygous, counts.opposite);
  if (!WithMissing) return counts;
  Index none = 0;
  reduce(sums[2], sums[3], counts.homozygous_a, counts.two_copies_a);
  reduce(sums[4], sums[5], counts.homozygous_b, counts.two_copies_b);
  reduce(sums[6], {}, counts.both_missing, none);
  return counts;
}

}  // namespace

PairCounts count_pair_avx512(PlaneBlock const* a, PlaneBlock const* b, Index blocks, bool with_missing) {
  return with_missing ? count<true>(a, b, blocks) : count<false>(a, b, blocks);
}

}  // namespace bitkin::ld_detail
