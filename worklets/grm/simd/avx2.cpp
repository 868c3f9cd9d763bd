// AVX2 has no vector popcount, but a byte shuffle looks up x x' summed over two variants for 32 samples at once: 64
// products in two instructions, about twice the rate of carry-save popcounts. For a bit plane it covers four variants.
//
// An operand is an array of 128-byte lines. Byte 32f + b of a line holds two codes, or four bits, of sample 4b + f.

#include "worklets/grm/simd/row_sums.hpp"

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

  static constexpr int items_per_look_up = 1;
  static Words joined(Words const* tables) { return tables[0]; }
  static void interleave(Words* /*codes*/) {}
  /// In each lane, selects the table entry given by the lowest two bits of the code.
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

/// The lookup table for the product of two bytes of a line.
struct LineProducts {
  std::uint8_t of[16][16] = {};
  Index variants;

  explicit constexpr LineProducts(bool of_dosages) : variants(of_dosages ? 2 : 4) {
    for (std::uint32_t a = 0; a < 16; ++a) {
      for (std::uint32_t b = 0; b < 16; ++b) {
        of[a][b] = of_dosages
                       ? dosage_of_code(a % 4) * dosage_of_code(b % 4) + dosage_of_code(a / 4) * dosage_of_code(b / 4)
                       : __builtin_popcount(a & b);
      }
    }
  }

  constexpr Index max_product() const { return 16 / variants; }
};
alignas(64) constexpr LineProducts dosage_lines(true);
alignas(64) constexpr LineProducts plane_lines(false);

void pack(PackedRows rows, OperandOrder const& order, int plane, std::uint8_t* operand) {
  auto const codes = [&](Index position) { return RowSums<Avx2>::codes_at(rows, order, position, plane); };
  auto const bits = [&](Index position) {
    Words const low = codes(position);
    return plane_bits(plane, low, low >> 1) & 0x55555555U;
  };
  bool const of_dosages = plane == all_dosages;
  auto* out = reinterpret_cast<Words*>(operand);
  for (Index v = 0; v < order.size; v += of_dosages ? 2 : 4) {
    Words const first = of_dosages ? codes(v) : bits(v) | bits(v + 1) << 1;
    Words const second = of_dosages ? codes(v + 1) : bits(v + 2) | bits(v + 3) << 1;
    for (int f = 0; f < fields; ++f) *out++ = (first >> 2 * f & 0x03030303U) | (second >> 2 * f & 0x03030303U) << 2;
  }
}

/// One row's byte sums, accumulated in 16-bit lanes: as whole lanes, and the odd bytes alone. The even bytes follow.
struct RowShorts {
  Shorts whole[fields];
  Shorts odd[fields];
};

/// Lane l of `of[s]` belongs to sample 16 l + s.
struct RowWords {
  Words of[samples_per_word];
};

/// Multiplies the sample at `row` and the next one, 32 bytes further on, with a whole strip.
void add_lines(LineProducts const& table, std::uint8_t const* row, std::uint8_t const* columns, Index lines,
               RowShorts* shorts) {
  Bytes sums[rows_at_once][fields] = {};
  for (Index offset = 0; offset < lines * strip_samples; offset += strip_samples) {
    __m256i codes[fields];
    for (int f = 0; f < fields; ++f) {
      codes[f] = reinterpret_cast<__m256i const*>(columns + offset)[f];
      asm("" : "+x"(codes[f]));  // Otherwise the compiler reloads them for each row, and the loop is load-bound.
    }
    for (Index r = 0; r < rows_at_once; ++r) {
      auto const products = __m256i(Avx2::table(table.of[row[offset + 32 * r]]));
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

/// Adds the 16-bit sums times `factor` to the 32-bit sums, and zeroes the 16-bit sums.
void move_scaled(RowShorts& shorts, std::int32_t factor, RowWords& words) {
  Words const low = Words{} + (static_cast<std::uint32_t>(factor) & 0xFFFFU);
  auto const scaled = [](Shorts values, Words by) { return Words(_mm256_madd_epi16(__m256i(values), __m256i(by))); };
  for (int f = 0; f < fields; ++f) {
    Shorts const even = shorts.whole[f] - (shorts.odd[f] << 8);
    words.of[f] += scaled(even, low);
    words.of[4 + f] += scaled(shorts.odd[f], low);
    words.of[8 + f] += scaled(even, low << 16);
    words.of[12 + f] += scaled(shorts.odd[f], low << 16);
    shorts.whole[f] = shorts.odd[f] = Shorts{};
  }
}

void multiply(std::uint8_t const* row_operand, Range rows, std::uint8_t const* column_operand,
              OperandOrder const& order, bool of_dosages, std::int32_t* sums, Index stride) {
  LineProducts const& table = of_dosages ? dosage_lines : plane_lines;
  Index const byte_lines = 255 / table.max_product();
  Index const short_lines = 32767 / table.max_product();
  for (Index top = rows.begin; top < rows.end; top += block_rows) {
    Index const height = min(block_rows, rows.end - top);
    RowShorts shorts[block_rows] = {};
    RowWords words[block_rows] = {};
    Index line = 0;
    for (Run const* run = order.runs; run != order.runs + order.num_runs; ++run) {
      for (Index const run_end = ceil_div(run->end, table.variants); line < run_end;) {
        for (Index const end = min(line + short_lines, run_end); line < end;) {
          Index const lines = min(byte_lines, end - line);
          for (Index r = 0; r < height; r += rows_at_once) {
            add_lines(table, row_operand + line * strip_samples + (top + r) % 4 * 32 + (top + r) / 4,
                      column_operand + line * strip_samples, lines, shorts + r);
          }
          line += lines;
        }
        for (Index r = 0; r < height; ++r) move_scaled(shorts[r], run->factor, words[r]);
      }
    }
    for (Index r = 0; r < height; ++r) {
      for (Index s = 0; s < strip_samples; ++s) {
        sums[(top + r) * stride + s] +=
            static_cast<std::int32_t>(words[r].of[s % samples_per_word][s / samples_per_word]);
      }
    }
  }
}

}  // namespace

SimdKernel const avx2_kernel{pack, multiply, RowSums<Avx2>::add_terms};

}  // namespace bitkin::grm_detail
