#pragma once

// Philox and the matings on SIMD vectors. Each pair of offspring has a 64-bit lane, since x86 multiplies the low halves
// of such lanes. Their high halves may hold anything. Isa has the vectors Lanes and Words, of 64 and 32 bits.

#include "worklets/drift/simd/batch.hpp"

namespace bitkin::drift_detail {

template <class Isa>
class BatchKernel {
 public:
  static BatchCounts count(PairBatch const& batch) { return batch.mutates ? count<true>(batch) : count<false>(batch); }

 private:
  using Lanes = typename Isa::Lanes;
  using Words = typename Isa::Words;
  static constexpr int lanes = sizeof(Lanes) / 8;
  /// Independent vectors, which hide the latency of the multiplications.
  static constexpr int ways = Isa::ways;

  /// The two offspring of each pair are in adjacent words.
  struct Drawn {
    Words first[ways];
    Words second[ways];
  };

  struct Counts {
    Words aa;
    Words ab;
  };

  /// `pairs` has the numbers within the batch of the first vector's pairs.
  static Drawn draw(PhiloxWords counter, std::uint64_t key, Lanes pairs) {
    using namespace detail;
    Lanes a[ways];
    Lanes b[ways];
    Lanes c[ways];
    Lanes d[ways];
    for (int w = 0; w < ways; ++w) {
      a[w] = pairs + (counter.a + w * lanes);
      b[w] = Lanes{} + counter.b;
      c[w] = Lanes{} + counter.c;
      d[w] = Lanes{} + counter.d;
    }
    auto low_key = static_cast<std::uint32_t>(key);
    auto high_key = static_cast<std::uint32_t>(key >> 32);
#pragma GCC unroll 10
    for (int round = 0; round < philox_rounds; ++round) {
#pragma GCC unroll 8
      for (int w = 0; w < ways; ++w) {
        Lanes const first = Isa::multiply(a[w], Lanes{} + philox_first);
        Lanes const second = Isa::multiply(c[w], Lanes{} + philox_second);
        a[w] = second >> 32 ^ b[w] ^ low_key;
        b[w] = second;
        c[w] = first >> 32 ^ d[w] ^ high_key;
        d[w] = first;
      }
      low_key += philox_low_step;
      high_key += philox_high_step;
    }
    Drawn drawn;
    for (int w = 0; w < ways; ++w) {
      drawn.first[w] = Isa::low_halves(a[w], c[w]);
      drawn.second[w] = Isa::low_halves(b[w], d[w]);
    }
    return drawn;
  }

  // Every callee is inlined. Otherwise the linker could use this file's SIMD copy of one on a CPU that cannot run it.
  template <bool mutates>
  [[gnu::flatten]] static BatchCounts count(PairBatch const& batch) {
    Lanes pairs{};
    for (int lane = 0; lane < lanes; ++lane) pairs[lane] = lane;
    Words long_gaps = ~Words{};
    Words short_gaps = ~Words{};
    auto const below = [&](std::uint32_t threshold, LazyUniformOf<Words> const& uniform) {
      Words const gap = uniform.digits - threshold;
      Words& least = uniform.count == long_prefix ? long_gaps : short_gaps;
      least = gap < least ? gap : least;
      return gap;
    };
    Counts sums{};
    for (int left = batch.pairs; left > 0; left -= ways * lanes, pairs += ways * lanes) {
      Drawn const own = draw(batch.mating, batch.key, pairs);
      Drawn const more = mutates ? draw(batch.mutation, batch.key, pairs) : Drawn{};
#pragma GCC unroll 8
      for (int w = 0; w < ways; ++w) {
        Counts counts{};
        mate<mutates>(batch.digits, OffspringWordsOf<Words>{own.first[w], own.second[w], more.first[w], more.second[w]},
                      below, counts);
        Words const is_wanted = (Isa::low_halves(pairs, pairs) + (w * lanes - batch.pairs)) >> 31;
        sums.aa += counts.aa & is_wanted;
        sums.ab += counts.ab & is_wanted;
      }
    }
    BatchCounts all;
    for (int i = 0; i < 2 * lanes; ++i) {
      all.offspring.aa += sums.aa[i];
      all.offspring.ab += sums.ab[i];
      all.gaps.long_gap = long_gaps[i] < all.gaps.long_gap ? long_gaps[i] : all.gaps.long_gap;
      all.gaps.short_gap = short_gaps[i] < all.gaps.short_gap ? short_gaps[i] : all.gaps.short_gap;
    }
    return all;
  }
};

}  // namespace bitkin::drift_detail
