#include "worklets/drift/simd/kernel.hpp"

#include <immintrin.h>

namespace bitkin::drift_detail {
namespace {

struct Avx512 {
  using Lanes [[gnu::vector_size(64)]] = std::uint64_t;
  using Words [[gnu::vector_size(64)]] = std::uint32_t;
  static constexpr int ways = 4;

  static Lanes multiply(Lanes a, Lanes b) { return Lanes(_mm512_maskz_mul_epu32(0xFF, __m512i(a), __m512i(b))); }
  static Words low_halves(Lanes even, Lanes odd) {
    return Words(_mm512_mask_shuffle_epi32(__m512i(even), 0xAAAA, __m512i(odd), _MM_PERM_CDAB));
  }
};

}  // namespace

BatchCounts count_batch_avx512(PairBatch const& batch) { return BatchKernel<Avx512>::count(batch); }

}  // namespace bitkin::drift_detail
