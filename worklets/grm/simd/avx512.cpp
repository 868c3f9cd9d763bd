// With a = [x >= 1] and b = [x = 2], three-input logic makes two popcounts enough:
//
//   x x' = (a' ? b : !a) + (b' ? a : !b) + (x - 1) + (x' - 1)
//
// An operand is the 128 samples' sums of x - 1, then [32 variants][a, b][128 samples]. Lanes are samples, so nothing is
// ever summed across a vector.

#include <bitkin/worklets/grm/simd/row_sums.hpp>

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
  static Words look_up(Words entries, Words codes) {
    return Words(_mm512_maskz_permutevar_ps(all_lanes, __m512(entries), __m512i(codes)));
  }
};

using Words = Avx512::Words;

constexpr Index lanes = 16;
constexpr Index run_variants = 32;
constexpr Index run_words = 2 * strip_samples;
constexpr Index rows_at_once = 4;
constexpr Index vectors_at_once = 4;
/// Both operands' share of this many runs stays in L1.
constexpr Index block_runs = 32;

Words popcounts(Words words) { return Words(_mm512_popcnt_epi32(__m512i(words))); }

/// choice ? when_set : !when_clear, bit by bit.
Words choose(Words choice, Words when_set, Words when_clear) {
  return Words(_mm512_ternarylogic_epi32(__m512i(when_set), __m512i(choice), __m512i(when_clear), 0xD1));
}

Words load(void const* words) { return Words(_mm512_loadu_si512(words)); }

void add_to(void* words, Words addend) { _mm512_storeu_si512(words, __m512i(load(words) + addend)); }

void pack(PackedRows rows, Index variants, std::uint8_t* operand) {
  using Strip = std::uint32_t __attribute__((vector_size(32)));
  auto* const totals = reinterpret_cast<std::uint32_t*>(operand);
  std::memset(totals, 0, strip_samples * sizeof(std::uint32_t));
  std::uint32_t* run = totals + strip_samples;
  for (Index first = 0; first < variants; first += run_variants, run += run_words) {
    Strip bits[run_variants];
    for (Index v = 0; v < run_variants; ++v) {
      bits[v] = ~Strip{};
      if (first + v < variants) std::memcpy(&bits[v], rows.first + (first + v) * rows.pitch, sizeof(Strip));
    }
    transpose_bits(bits);
    for (Index s = 0; s < samples_per_word; ++s) {
      Strip const carrier = ~bits[2 * s];
      Strip const homozygous = carrier & ~bits[2 * s + 1];
      for (Index word = 0; word < strip_samples / samples_per_word; ++word) {
        run[word * samples_per_word + s] = carrier[word];
        run[strip_samples + word * samples_per_word + s] = homozygous[word];
      }
    }
    for (Index s = 0; s < strip_samples; s += lanes) {
      add_to(totals + s,
             popcounts(load(run + s)) + popcounts(load(run + strip_samples + s)) - std::uint32_t{run_variants});
    }
  }
}

void add_runs(std::uint32_t const* rows, std::uint32_t const* columns, Index runs, std::int32_t* sums, Index stride) {
  Words counts[rows_at_once][vectors_at_once] = {};
  for (Index offset = 0; offset < runs * run_words; offset += run_words) {
    for (Index r = 0; r < rows_at_once; ++r) {
      Words const a = Words{} + rows[offset + r];
      Words const b = Words{} + rows[offset + strip_samples + r];
      for (Index v = 0; v < vectors_at_once; ++v) {
        std::uint32_t const* const other = columns + offset + v * lanes;
        counts[r][v] += popcounts(choose(load(other), b, a)) + popcounts(choose(load(other + strip_samples), a, b));
      }
    }
  }
  for (Index r = 0; r < rows_at_once; ++r) {
    for (Index v = 0; v < vectors_at_once; ++v) add_to(sums + r * stride + v * lanes, counts[r][v]);
  }
}

void multiply(std::uint8_t const* row_operand, Range rows, std::uint8_t const* column_operand, Index variants,
              std::int32_t* sums, Index stride) {
  auto const* const row_totals = reinterpret_cast<std::uint32_t const*>(row_operand);
  auto const* const column_totals = reinterpret_cast<std::uint32_t const*>(column_operand);
  Index const runs = ceil_div(variants, run_variants);
  for (Index run = 0; run < runs; run += block_runs) {
    Index const offset = strip_samples + run * run_words;
    for (Index column = 0; column < strip_samples; column += vectors_at_once * lanes) {
      for (Index row = rows.begin; row < rows.end; row += rows_at_once) {
        add_runs(row_totals + offset + row, column_totals + offset + column, smaller(block_runs, runs - run),
                 sums + row * stride + column, stride);
      }
    }
  }
  for (Index row = rows.begin; row < round_up(rows.end, rows_at_once); ++row) {
    for (Index column = 0; column < strip_samples; column += lanes) {
      add_to(sums + row * stride + column, load(column_totals + column) + row_totals[row]);
    }
  }
}

}  // namespace

SimdKernel const avx512_kernel{RowSums<Avx512>::count, pack, multiply, RowSums<Avx512>::add_terms};

}  // namespace bitkin::grm_detail
