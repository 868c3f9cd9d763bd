// AVX2 has no vector popcount, but a byte shuffle looks up x x' summed over two variants for 32 samples at once: 64
// products for two instructions, about twice what carry-save popcounts reach.
//
// An operand is [pair of variants][128 bytes]; a byte holds one sample's two codes, and sample 4b + f lies at 32f + b.

#include <bitkin/worklets/grm/simd/row_sums.hpp>

#include <immintrin.h>

namespace bitkin::grm_detail {
namespace {

struct Avx2 {
  using Words = std::uint32_t __attribute__((vector_size(32)));

  static Words load_strips(std::uint8_t const* bytes, Index /*samples*/) {
    return Words(_mm256_loadu_si256(reinterpret_cast<__m256i const*>(bytes)));
  }
  static Words table(void const* entries) {
    return Words(_mm256_broadcastsi128_si256(_mm_loadu_si128(static_cast<__m128i const*>(entries))));
  }
  /// Each lane's entry for its lowest two bits.
  static Words look_up(Words entries, Words codes) {
    return Words(_mm256_permutevar_ps(__m256(entries), __m256i(codes)));
  }
};

using Words = Avx2::Words;
using Bytes = std::uint8_t __attribute__((vector_size(32)));
using Shorts = std::uint16_t __attribute__((vector_size(32)));

constexpr int fields = 4;
constexpr Index rows_at_once = 2;
constexpr Index block_rows = 32;
/// A pair adds at most 8.
constexpr Index byte_pairs = 255 / 8;
constexpr Index short_pairs = 65535 / 8;

struct PairProducts {
  std::uint8_t of[16][16] = {};

  constexpr PairProducts() {
    for (std::uint32_t a = 0; a < 16; ++a) {
      for (std::uint32_t b = 0; b < 16; ++b) {
        of[a][b] = dosage_of_code(a % 4) * dosage_of_code(b % 4) + dosage_of_code(a / 4) * dosage_of_code(b / 4);
      }
    }
  }
};
alignas(64) constexpr PairProducts pair_products;

void pack(PackedRows rows, Index variants, std::uint8_t* operand) {
  auto* out = reinterpret_cast<Words*>(operand);
  for (Index v = 0; v < variants; v += 2) {
    Words const first = Avx2::load_strips(rows.first + v * rows.pitch, strip_samples);
    Words const second =
        v + 1 < variants ? Avx2::load_strips(rows.first + (v + 1) * rows.pitch, strip_samples) : ~Words{};
    for (int f = 0; f < fields; ++f) *out++ = (first >> 2 * f & 0x03030303U) | (second >> 2 * f & 0x03030303U) << 2;
  }
}

/// One row's byte sums, added up as 16-bit lanes: whole, and the odd bytes alone, from which the even ones follow.
struct RowShorts {
  Shorts whole[fields];
  Shorts odd[fields];
};

/// `row` and the sample after it, 32 bytes further on, against a whole strip.
void add_pairs(std::uint8_t const* row, std::uint8_t const* columns, Index pairs, RowShorts* shorts) {
  Bytes sums[rows_at_once][fields] = {};
  for (Index offset = 0; offset < pairs * strip_samples; offset += strip_samples) {
    __m256i codes[fields];
    for (int f = 0; f < fields; ++f) {
      codes[f] = reinterpret_cast<__m256i const*>(columns + offset)[f];
      asm("" : "+x"(codes[f]));  // Or the compiler loads them again for each row, and the loads set the pace.
    }
    for (Index r = 0; r < rows_at_once; ++r) {
      auto const products = __m256i(Avx2::table(pair_products.of[row[offset + 32 * r]]));
      for (int f = 0; f < fields; ++f) sums[r][f] += Bytes(_mm256_shuffle_epi8(products, codes[f]));
    }
  }
  for (Index r = 0; r < rows_at_once; ++r) {
    for (int f = 0; f < fields; ++f) {
      shorts[r].whole[f] += Shorts(sums[r][f]);
      shorts[r].odd[f] += Shorts(sums[r][f]) >> 8;
    }
  }
}

void add_row(RowShorts const& shorts, std::int32_t* sums) {
  for (int f = 0; f < fields; ++f) {
    Shorts const even = shorts.whole[f] - (shorts.odd[f] << 8);
    for (int lane = 0; lane < 16; ++lane) {
      sums[8 * lane + f] += even[lane];
      sums[8 * lane + 4 + f] += shorts.odd[f][lane];
    }
  }
}

void multiply(std::uint8_t const* row_operand, Range rows, std::uint8_t const* column_operand, Index variants,
              std::int32_t* sums, Index stride) {
  Index const pairs = ceil_div(variants, 2);
  for (Index top = rows.begin; top < rows.end; top += block_rows) {
    Index const height = smaller(block_rows, rows.end - top);
    for (Index first = 0; first < pairs; first += short_pairs) {
      Index const end = smaller(first + short_pairs, pairs);
      RowShorts shorts[block_rows] = {};
      for (Index pair = first; pair < end; pair += byte_pairs) {
        for (Index r = 0; r < height; r += rows_at_once) {
          add_pairs(row_operand + pair * strip_samples + (top + r) % 4 * 32 + (top + r) / 4,
                    column_operand + pair * strip_samples, smaller(byte_pairs, end - pair), shorts + r);
        }
      }
      for (Index r = 0; r < height; ++r) add_row(shorts[r], sums + (top + r) * stride);
    }
  }
}

}  // namespace

SimdKernel const avx2_kernel{RowSums<Avx2>::count, pack, multiply, RowSums<Avx2>::add_terms};

}  // namespace bitkin::grm_detail
