#pragma once

// The SIMD kernel. A few adjacent calls select a row of a table that has all sums of their terms, so that one vector
// addition does several calls in several columns. That is faster than 8-bit dot products, which would take six bytes of
// each integer, twice.

#include "worklets/product/simd/kernels.hpp"

#include <cstring>

namespace bitkin::product_detail {

/// `Bytes` is the width of a vector register. It also keeps the two instruction sets' code apart.
template <int Bytes, int Lanes>
class LookupKernel {
 public:
  LookupKernel(IntegerProduct const& product, ProductTile const& tile) : product_(product), tile_(tile) {}

  void multiply() { product_.is_transposed ? multiply_transposed() : multiply_plain(); }

 private:
  static constexpr int vector_lanes = Lanes < Bytes / 8 ? Lanes : Bytes / 8;
  /// The tables of one word fill no more than 32 KiB.
  static constexpr int bits = Lanes <= 2 ? 8 : 4;
  static constexpr int word_calls = 32;

  struct Values {
    // NOLINTNEXTLINE(modernize-use-using): GCC needs a typedef here
    typedef Integer Vector __attribute__((vector_size(8 * vector_lanes), may_alias));
    Vector vectors[Lanes / vector_lanes];

    Values& operator+=(Values const& other) {
      BITKIN_UNROLL
      for (int i = 0; i < Lanes / vector_lanes; ++i) vectors[i] += other.vectors[i];
      return *this;
    }
    Values operator+(Values const& other) const { return Values(*this) += other; }
  };

  /// A term past the end is 0, whatever the padding's calls.
  Values load(Rows<Integer> const& from, Index term) const {
    Values values{};
    if (term >= tile_.terms.end) return values;
    Integer const* const first = from.data + term * from.columns + tile_.columns.begin;
    tile_.columns.end - tile_.columns.begin == Lanes
        ? std::memcpy(&values, first, sizeof values)
        : std::memcpy(&values, first, (tile_.columns.end - tile_.columns.begin) * sizeof(Integer));
    return values;
  }

  /// Fills the tables of the word that begins at this term.
  void build_tables(Rows<Integer> const& steps, Rows<Integer> const* of_missing, Index first) {
    for (int t = 0; t < 64 / bits; ++t) {
      tables_[t][0] = Values{};
      for (int call = 0, size = 1; call < bits / 2; ++call, size *= 4) {
        Index const term = first + t * bits / 2 + call;
        Values const step = load(steps, term);
        Values const missing = of_missing == nullptr ? Values{} : load(*of_missing, term);
        for (int i = 0; i < size; ++i) {
          Values const none = tables_[t][3 * size + i] = tables_[t][i];
          tables_[t][2 * size + i] = none + step;
          tables_[t][size + i] = none + missing;
          tables_[t][i] = none + step + step;
        }
      }
    }
  }

  void look_up(std::uint64_t word, Values& sums) const {
    Values own = sums;
    BITKIN_UNROLL
    for (int t = 0; t < 64 / bits; ++t) own += tables_[t][word >> bits * t & ((1 << bits) - 1)];
    sums = own;
  }

  void multiply_transposed() {
    auto* const sums = reinterpret_cast<Values*>(tile_.sums);
    auto* const of_missing = reinterpret_cast<Values*>(tile_.sums_of_missing);
    Index const pitch = product_.pitch();
    Index const count = tile_.outputs.end - tile_.outputs.begin;
    for (Index first = tile_.terms.begin; first < tile_.terms.end; first += word_calls) {
      build_tables(product_.of_samples, nullptr, first);
      Values singles[word_calls];
      for (int s = 0; s < word_calls; ++s) singles[s] = load(product_.of_samples, first + s);
      std::uint64_t const mask = product_.has_missing ? 0x5555555555555555U : 0;
      std::uint8_t const* row = product_.rows + tile_.outputs.begin * pitch + first / 4;
      // Listing the words with missing calls first takes an unpredictable branch out of the main loop.
      for (Index begin = 0; begin < count; begin += list_length) {
        int listed = 0;
        for (Index v = begin; v < begin + list_length && v < count; ++v, row += pitch) {
          std::uint64_t word = 0;
          std::memcpy(&word, row, sizeof word);
          __builtin_prefetch(row + 8 * pitch);
          look_up(word, sums[v]);
          list_[listed] = {word & ~(word >> 1) & mask, v};
          listed += list_[listed].calls != 0 ? 1 : 0;
        }
        for (int i = 0; i < listed; ++i) {
          Values own = of_missing[list_[i].variant];
          for (std::uint64_t calls = list_[i].calls; calls != 0; calls &= calls - 1)
            own += singles[__builtin_ctzll(calls) / 2];
          of_missing[list_[i].variant] = own;
        }
      }
    }
  }

  /// The four words of a sector of each of 32 variants, which become the words of 128 samples.
  typedef std::uint64_t Sector __attribute__((vector_size(32)));  // NOLINT(modernize-use-using)

  static void transpose(Sector (&rows)[word_calls]) {
    BITKIN_UNROLL
    for (int level = 0; level < 5; ++level) {
      int const distance = 16 >> level;
      std::uint64_t const low = ~std::uint64_t{0} / ((std::uint64_t{1} << 2 * distance) + 1);
      BITKIN_UNROLL
      for (int r = 0; r < word_calls; ++r) {
        if ((r & distance) != 0) continue;
        Sector const change = (rows[r] >> 2 * distance ^ rows[r + distance]) & low;
        rows[r] ^= change << 2 * distance;
        rows[r + distance] ^= change;
      }
    }
  }

  void multiply_plain() {
    auto* const sums = reinterpret_cast<Values*>(tile_.sums);
    Index const pitch = product_.pitch();
    for (Index first = tile_.terms.begin; first < tile_.terms.end; first += word_calls) {
      build_tables(product_.of_dosages, &product_.of_missing, first);
      for (Index sample = tile_.outputs.begin; sample < tile_.outputs.end; sample += 4 * Index{word_calls}) {
        Sector rows[word_calls];
        for (int v = 0; v < word_calls; ++v) {
          std::uint8_t const* const from =
              product_.rows + (first + v < tile_.terms.end ? first + v : first) * pitch + sample / 4;
          std::memcpy(&rows[v], from, sizeof(Sector));
          __builtin_prefetch(from + word_calls * pitch, 0, 2);
        }
        transpose(rows);
        Values* const own = sums + (sample - tile_.outputs.begin);
        for (int s = 0; s < 4 * word_calls; ++s) look_up(rows[s % word_calls][s / word_calls], own[s]);
      }
    }
  }

  static constexpr int list_length = 256;
  struct Missing {
    std::uint64_t calls;
    Index variant;
  };

  IntegerProduct product_;
  ProductTile tile_;
  Values tables_[64 / bits][1 << bits];
  Missing list_[list_length];
};

template <int Bytes, int Lanes = 16>
void multiply_tile(IntegerProduct const& product, ProductTile const& tile) {
  if (tile.lanes == Lanes) return LookupKernel<Bytes, Lanes>(product, tile).multiply();
  if constexpr (Lanes > 1) multiply_tile<Bytes, Lanes / 2>(product, tile);
}

}  // namespace bitkin::product_detail
