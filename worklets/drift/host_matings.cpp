#include "worklets/drift/simd/batch.hpp"

namespace bitkin::drift_detail {
namespace {

PackedCounts count_exactly(Matings const& matings, Range pairs) {
  return matings.mutates() ? matings.count_offspring<true>(pairs, 1) : matings.count_offspring<false>(pairs, 1);
}

/// Counts up to `most` pairs at a time. A batch with an ambiguous comparison is counted again in smaller ones.
template <Index most>
PackedCounts count_whole_pairs(Matings const& matings, Range pairs, CountBatch* kernel) {
  PackedCounts sum = 0;
  // A batch ends at a multiple of its size, so that its pairs' numbers agree beyond their low 32 bits.
  for (Range some{pairs.begin, pairs.begin}; some.end < pairs.end; some.begin = some.end) {
    some.end = min(round_up(some.begin + 1, most), pairs.end);
    PhiloxStream const mating = matings.stream(Purpose::mating, some.begin);
    BatchCounts const counts =
        kernel({matings.digits(), matings.mutates(), mating.key(), mating.counter(),
                matings.stream(Purpose::mutation, some.begin).counter(), static_cast<int>(some.size())});
    if (!matings.is_ambiguous(counts.gaps)) {
      sum += counts.offspring.packed();
    } else if constexpr (most > 32) {
      sum += count_whole_pairs<32>(matings, some, kernel);
    } else {
      sum += count_exactly(matings, some);
    }
  }
  return sum;
}

}  // namespace

PackedCounts count_in_batches(Matings const& matings, Range pairs, CountBatch* kernel) {
  Index const end = max(min(pairs.end, matings.whole_pairs()), pairs.begin);
  return count_whole_pairs<512>(matings, {pairs.begin, end}, kernel) + count_exactly(matings, {end, pairs.end});
}

PackedCounts count_on_host(Matings const& matings, Range pairs) {
#ifdef BITKIN_HAS_SIMD
  if (pairs.size() > 4 && __builtin_cpu_supports("avx2"))
    return count_in_batches(matings, pairs, __builtin_cpu_supports("avx512f") ? count_batch_avx512 : count_batch_avx2);
#endif
  return count_exactly(matings, pairs);
}

}  // namespace bitkin::drift_detail
