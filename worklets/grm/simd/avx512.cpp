// With a = [x >= 1] and b = [x = 2], three-input logic makes two popcounts enough:
//
//   x x' = (a' ? b : !a) + (b' ? a : !b) + (x - 1) + (x' - 1)
//
// An operand holds the 128 samples' sums of (x - 1) times the factors, then [word of 32 variants][a, b][128 samples]. A
// bit plane's operand has sums of 0 and only a. Each lane is a sample, so no horizontal sum is needed.

#include "worklets/grm/simd/row_sums.hpp"

#include <immintrin.h>

namespace bitkin::grm_detail {
namespace {

struct Avx512 {
  using Words = std::uint32_t __attribute__((vector_size(64)));
  static constexpr __mmask16 all_lanes = 0xFFFF;

  /// A row may end after the first of a vector's two strips.
  static Words load_strips(std::uint8_t const* bytes, Index samples) {
    return Words(_mm512_maskz_loadu_epi32(samples > strip_samples ? all_lanes : 0x00FF, bytes));
  }
  static Words table(void const* entries) {
    return Words(_mm512_maskz_broadcast_i32x4(all_lanes, _mm_loadu_si128(static_cast<__m128i const*>(entries))));
  }

  static constexpr int items_per_look_up = 2;
  /// Entry a + 4b is the sum of entry a of the first table and entry b of the second.
  static Words joined(Words const* tables) {
    return tables[0] + look_up(tables[1], Words{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3});
  }
  /// Puts both items' codes for the even samples into the first word, and for the odd samples into the second.
  static void interleave(Words* codes) {
    Words const even = (codes[0] & 0x33333333U) | (codes[1] << 2 & 0xCCCCCCCCU);
    codes[1] = (codes[0] >> 2 & 0x33333333U) | (codes[1] & 0xCCCCCCCCU);
    codes[0] = even;
  }
  static Words look_up(Words entries, Words indices) {
    return Words(_mm512_maskz_permutexvar_epi32(all_lanes, __m512i(indices), __m512i(entries)));
  }
};

using Words = Avx512::Words;

constexpr Index lanes = 16;
constexpr Index word_variants = 32;
constexpr Index rows_at_once = 4;
constexpr Index vectors_at_once = 4;
/// This many words of both operands stay in L1 together.
constexpr Index block_words = 32;

constexpr Index word_stride(bool of_dosages) { return (of_dosages ? 2 : 1) * strip_samples; }

Words popcounts(Words words) { return Words(_mm512_popcnt_epi32(__m512i(words))); }

/// choice ? when_set : !when_clear, bit by bit.
Words choose(Words choice, Words when_set, Words when_clear) {
  return Words(_mm512_ternarylogic_epi32(__m512i(when_set), __m512i(choice), __m512i(when_clear), 0xD1));
}

Words load(void const* words) { return Words(_mm512_loadu_si512(words)); }

void add_to(void* words, Words addend) { _mm512_storeu_si512(words, __m512i(load(words) + addend)); }

void pack(PackedRows rows, OperandOrder const& order, int plane, std::uint8_t* operand) {
  using Strip = RowSums<Avx512>::Strip;
  bool const of_dosages = plane == all_dosages;
  auto* const totals = reinterpret_cast<std::uint32_t*>(operand);
  std::memset(totals, 0, strip_samples * sizeof(std::uint32_t));
  std::uint32_t* out = totals + strip_samples;
  Run const* run = order.runs;
  for (Index first = 0; first < order.size; first += word_variants, out += word_stride(of_dosages)) {
    Strip bits[word_variants];
    for (Index v = 0; v < word_variants; ++v) bits[v] = RowSums<Avx512>::codes_at(rows, order, first + v, plane);
    transpose_bits(bits);
    auto const spread = [&](int which, std::uint32_t* to) {
      for (Index s = 0; s < samples_per_word; ++s) {
        Strip const words = plane_bits(which, bits[2 * s], bits[2 * s + 1]);
        for (Index w = 0; w < strip_samples / samples_per_word; ++w) to[w * samples_per_word + s] = words[w];
      }
    };
    spread(of_dosages ? carrier_plane : plane, out);
    if (!of_dosages) continue;
    spread(homozygous_plane, out + strip_samples);
    if (first == run->end) ++run;
    for (Index s = 0; s < strip_samples; s += lanes) {
      Words const dosages = popcounts(load(out + s)) + popcounts(load(out + strip_samples + s));
      add_to(totals + s, (dosages - std::uint32_t{word_variants}) * static_cast<std::uint32_t>(run->factor));
    }
  }
}

template <bool OfDosages>
[[gnu::always_inline]] inline void add_words(std::uint32_t const* rows, std::uint32_t const* columns, Index words,
                                             std::uint32_t factor, std::int32_t* sums, Index stride) {
  Words counts[rows_at_once][vectors_at_once] = {};
  for (Index offset = 0; offset < words * word_stride(OfDosages); offset += word_stride(OfDosages)) {
    for (Index r = 0; r < rows_at_once; ++r) {
      Words const a = Words{} + rows[offset + r];
      for (Index v = 0; v < vectors_at_once; ++v) {
        std::uint32_t const* const other = columns + offset + v * lanes;
        if constexpr (OfDosages) {
          Words const b = Words{} + rows[offset + strip_samples + r];
          counts[r][v] += popcounts(choose(load(other), b, a)) + popcounts(choose(load(other + strip_samples), a, b));
        } else {
          counts[r][v] += popcounts(load(other) & a);
        }
      }
    }
  }
  // Counts and factors fit into 16 bits, whose multiplication costs half as much.
  auto const low_factor = __m512i(Words{} + (factor & 0xFFFFU));
  for (Index r = 0; r < rows_at_once; ++r) {
    for (Index v = 0; v < vectors_at_once; ++v)
      add_to(sums + r * stride + v * lanes, Words(_mm512_madd_epi16(__m512i(counts[r][v]), low_factor)));
  }
}

template <bool OfDosages>
void add_block(std::uint32_t const* row_words, Range rows, std::uint32_t const* column_words, Index words,
               std::uint32_t factor, std::int32_t* sums, Index stride) {
  for (Index column = 0; column < strip_samples; column += vectors_at_once * lanes) {
    for (Index row = rows.begin; row < rows.end; row += rows_at_once)
      add_words<OfDosages>(row_words + row, column_words + column, words, factor, sums + row * stride + column, stride);
  }
}

void multiply(std::uint8_t const* row_operand, Range rows, std::uint8_t const* column_operand,
              OperandOrder const& order, bool of_dosages, std::int32_t* sums, Index stride) {
  auto const* const row_totals = reinterpret_cast<std::uint32_t const*>(row_operand);
  auto const* const column_totals = reinterpret_cast<std::uint32_t const*>(column_operand);
  Index word = 0;
  for (Run const* run = order.runs; run != order.runs + order.num_runs; ++run) {
    for (Index const end = ceil_div(run->end, word_variants); word < end;) {
      Index const offset = strip_samples + word * word_stride(of_dosages);
      Index const words = min(block_words, end - word);
      (of_dosages ? add_block<true> : add_block<false>)(row_totals + offset, rows, column_totals + offset, words,
                                                        run->factor, sums, stride);
      word += words;
    }
  }
  for (Index row = rows.begin; row < round_up(rows.end, rows_at_once); ++row) {
    for (Index column = 0; column < strip_samples; column += lanes) {
      add_to(sums + row * stride + column, load(column_totals + column) + row_totals[row]);
    }
  }
}

}  // namespace

SimdKernel const avx512_kernel{pack, multiply, RowSums<Avx512>::add_terms};

}  // namespace bitkin::grm_detail
