#include "worklets/drift/matings.hpp"

namespace bitkin::drift_detail {
namespace {

template <bool mutates>
[[gnu::always_inline, gnu::flatten]] inline PackedCounts count_in_batches(Matings const& matings, Range pairs) {
  // The fast loop vectorizes. If any comparison in a batch is ambiguous, the batch is counted again pair by pair.
  constexpr Index batch_pairs = 128;
  PackedCounts sum = 0;
  for (Index first = pairs.begin; first < pairs.end; first += batch_pairs) {
    Index const end = min(first + batch_pairs, pairs.end);
    OffspringCounts offspring;
    MinGaps gaps;
    for (Index pair = first; pair < end; ++pair) matings.add_pair_fast<mutates>(pair, offspring, gaps);
    bool const ambiguous = matings.is_ambiguous(gaps) || end > matings.whole_pairs();
    sum += ambiguous ? matings.count_offspring<mutates>({first, end}, 1) : offspring.packed();
  }
  return sum;
}

}  // namespace

// This needs external linkage; otherwise Clang does not emit the constructors that it calls.
#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
PackedCounts
count_with_simd(Matings const& matings, Range pairs) {
  return matings.mutates() ? count_in_batches<true>(matings, pairs) : count_in_batches<false>(matings, pairs);
}

PackedCounts count_on_host(Matings const& matings, Range pairs) { return count_with_simd(matings, pairs); }

}  // namespace bitkin::drift_detail
