#pragma once

// Code that the SIMD kernels share, for any vector width. `Isa` has internal linkage, so each instantiation does too.

#include "worklets/grm/simd/simd_kernel.hpp"

#include <cstring>

namespace bitkin::grm_detail {

template <class Isa>
struct RowSums {
  using Words = typename Isa::Words;
  static constexpr Index lanes = sizeof(Words) / sizeof(std::uint32_t);
  static constexpr Index vector_samples = lanes * samples_per_word;

  using Strip = std::uint32_t __attribute__((vector_size(strip_samples / 4)));

  /// The codes at this position of the order. Padding reads as a code whose bit in `plane` is 0.
  static Strip codes_at(PackedRows rows, OperandOrder const& order, Index position, int plane) {
    Index const entry = position >= order.size ? no_variant : order.list == nullptr ? position : order.list[position];
    Strip codes = Strip{} + (plane == missing_plane ? 0xFFFFFFFFU : 0x55555555U);
    if (entry == no_variant) return codes;
    std::memcpy(&codes, rows.first + entry % imputed_flag * rows.pitch, sizeof codes);
    Strip const missing = codes & ~(codes >> 1) & 0x55555555U;
    return entry >= imputed_flag ? codes + missing : codes;
  }

  static void add_terms(PackedRows rows, Index samples, std::uint16_t const* list, Index count, TermTables tables,
                        Fixed* sums) {
    // Keeps the partial sums within 32 bits.
    Index const batch_items = Index{1} << (32 - tables.low_bits);
    for (Index first = 0; first < samples; first += span_samples) {
      for (Index item = 0; item < count; item += batch_items) {
        add_batch({rows.first + first / 4, rows.pitch}, min(span_samples, samples - first), list + item,
                  min(batch_items, count - item), tables, sums + first);
      }
    }
  }

 private:
  /// The partial sums of this many samples stay in L1.
  static constexpr Index span_samples = 2048;
  /// One look-up serves this many items, whose tables are joined and whose codes are interleaved.
  static constexpr int together = Isa::items_per_look_up;
  static constexpr int items_at_once = 4 * together;

  /// Lane l of `low[f]` belongs to sample 16 l + f of a vector.
  struct PartialSums {
    Words low[samples_per_word];
    Words high[samples_per_word];
  };

  static void add_batch(PackedRows rows, Index samples, std::uint16_t const* list, Index count, TermTables tables,
                        Fixed* sums) {
    Index const vectors = ceil_div(samples, vector_samples);
    PartialSums partial[span_samples / vector_samples];
    std::memset(partial, 0, vectors * sizeof(PartialSums));

    for (Index item = 0; item < count; item += items_at_once) {
      std::uint8_t const* row[items_at_once];
      std::uint8_t const* upcoming[items_at_once];
      Words low[items_at_once];
      Words high[items_at_once];
      for (int i = 0; i < items_at_once; ++i) {
        Index const variant = list[min(item + i, count - 1)];
        row[i] = rows.first + variant * rows.pitch;
        upcoming[i] = rows.first + list[min(item + i + 2 * Index{items_at_once}, count - 1)] * rows.pitch;
        low[i] = item + i < count ? Isa::table(tables.of_variant[variant].low) : Words{};
        high[i] = item + i < count ? Isa::table(tables.of_variant[variant].high) : Words{};
      }
      for (int i = 0; i < items_at_once; i += together) {
        low[i] = Isa::joined(low + i);
        high[i] = Isa::joined(high + i);
      }
      for (Index v = 0; v < vectors; ++v) {
        Words codes[items_at_once];
        for (int i = 0; i < items_at_once; ++i) {
          codes[i] = Isa::load_strips(row[i] + v * sizeof(Words), samples - v * vector_samples);
          __builtin_prefetch(upcoming[i] + v * sizeof(Words));
        }
        for (int i = 0; i < items_at_once; i += together) Isa::interleave(codes + i);
#pragma GCC unroll 16
        for (int field = 0; field < samples_per_word; ++field) {
          Words low_sum = partial[v].low[field];
          Words high_sum = partial[v].high[field];
          for (int i = 0; i < items_at_once; i += together) {
            Words const index = codes[i + field % together] >> (field - field % together) * 2;
            low_sum += Isa::look_up(low[i], index);
            high_sum += Isa::look_up(high[i], index);
          }
          partial[v].low[field] = low_sum;
          partial[v].high[field] = high_sum;
        }
      }
    }
    for (Index first = 0; first < samples; first += samples_per_word) {
      PartialSums const& part = partial[first / vector_samples];
      Index const lane = first % vector_samples / samples_per_word;
      for (Index field = 0; field < min(samples_per_word, samples - first); ++field) {
        sums[first + field] +=
            part.low[field][lane] +
            (static_cast<Fixed>(static_cast<std::int32_t>(part.high[field][lane])) << tables.low_bits);
      }
    }
  }
};

}  // namespace bitkin::grm_detail
