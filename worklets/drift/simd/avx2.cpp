#include "worklets/drift/simd/kernel.hpp"

#include <immintrin.h>

namespace bitkin::drift_detail {
namespace {

struct Avx2 {
  using Lanes [[gnu::vector_size(32)]] = std::uint64_t;
  using Words [[gnu::vector_size(32)]] = std::uint32_t;
  static constexpr int ways = 2;

  static Lanes multiply(Lanes a, Lanes b) { return Lanes(_mm256_mul_epu32(__m256i(a), __m256i(b))); }
  static Words low_halves(Lanes even, Lanes odd) {
    return Words(_mm256_blend_epi32(__m256i(even), __m256i(odd << 32), 0xAA));
  }
};

}  // namespace

BatchCounts count_batch_avx2(PairBatch const& batch) { return BatchKernel<Avx2>::count(batch); }

}  // namespace bitkin::drift_detail
