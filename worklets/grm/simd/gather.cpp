#include "worklets/grm/simd/gather.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <algorithm>
#include <cstring>
#include <vector>

namespace bitkin::grm_detail {

template <class TermOf>
void SimdGather::fill_tables(TermOf const& term_of) {
  Index widest = 0;
  for (Index position = 0; position < chunk_.num_variants; ++position) {
    for (std::uint32_t code = 0; code < 4; ++code)
      widest |= std::abs(static_cast<Index>(term_of(chunk_.entry_at(position), code)));
  }
  int const low_bits = bit_width(widest) / 2 + 1;
  tables_ = {buffers_.tables, low_bits};
  for (Index position = 0; position < chunk_.num_variants; ++position) {
    Index const variant = chunk_.entry_at(position);
    for (std::uint32_t code = 0; code < 4; ++code) {
      Fixed const term = term_of(variant, code);
      buffers_.tables[variant].low[code] = static_cast<std::uint32_t>(term % (Fixed{1} << low_bits));
      buffers_.tables[variant].high[code] = static_cast<std::uint32_t>(term >> low_bits);
    }
  }
}

void SimdGather::add_sample_terms(WeightedChunk const& chunk) {
  chunk_ = chunk;
  fill_tables([&](Index v, std::uint32_t code) { return chunk.weights[v].for_sample_terms().missing_term(code); });
  PanelSums const& sums = buffers_.sums;
  for_each_piece({0, sums.rows.end}, 2 * strip_samples, threads_, [&](Range some) {
    kernel_.add_terms({chunk.rows + some.begin / 4, chunk.pitch}, some.size(), buffers_.every_variant,
                      chunk.num_variants, tables_, sums.sample_terms + some.begin);
  });
}

void SimdGather::prepare(WeightedChunk const& chunk, CarrierTerms const& terms) {
  chunk_ = chunk;
  fill_tables([&](Index v, std::uint32_t code) {
    return terms.plane == missing_plane ? chunk.weights[v].missing_term(code) : terms.weights_of(chunk, v).term(code);
  });
  // A tile takes whole cache lines of both the rows and the bit masks.
  constexpr Index tile_variants = 512;
  Index const samples = buffers_.sums.rows.end;
  for_each_piece({0, chunk.num_variants}, tile_variants, threads_, [&](Range positions) {
    for (Index sample = 0; sample < samples; ++sample)
      std::fill(calls_of(sample) + positions.begin / 32, calls_of(sample) + ceil_div(positions.end, 32), 0);
    for (Index position = positions.begin; position < positions.end; ++position) {
      std::uint8_t const* const row = chunk.rows + chunk.entry_at(position) * chunk.pitch;
      for (Index first = 0; first < samples; first += 32) {
        std::uint64_t codes = 0;
        std::memcpy(&codes, row + first / 4, sizeof codes);
        std::uint64_t calls = plane_bits(terms.plane, codes, codes >> 1) & 0x5555555555555555U;
        for (; calls != 0; calls &= calls - 1) {
          Index const sample = first + __builtin_ctzll(calls) / 2;
          if (sample < samples) calls_of(sample)[position / 32] |= 1U << position % 32;
        }
      }
    }
  });
}

void SimdGather::add(Range rows) const {
  for (Block const& block : MissingBlocks(rows).parts) add_block(block);
}

/// All rows process one span of columns before the next span begins, so that the span stays in cache.
void SimdGather::add_block(Block const& block) const {
  constexpr Index tile_rows = 16;
  constexpr Index span = 4096;
  Index const down = ceil_div(block.rows.size(), tile_rows);
  for_each_tile(down * ceil_div(block.columns.size(), span), threads_, [&](Index tile) {
    Range const rows = piece_of(block.rows, tile_rows, tile % down);
    Range const columns = piece_of(block.columns, span, tile / down);
    std::vector<std::uint16_t> variants;
    for (Index row = rows.begin; row < rows.end; ++row) {
      variants.clear();
      for (Index first = 0; first < chunk_.num_variants; first += 32) {
        for (std::uint32_t calls = calls_of(row)[first / 32]; calls != 0; calls &= calls - 1)
          variants.push_back(static_cast<std::uint16_t>(chunk_.entry_at(first + lowest_bit(calls))));
      }
      kernel_.add_terms({chunk_.rows + columns.begin / 4, chunk_.pitch}, columns.size(), variants.data(),
                        static_cast<Index>(variants.size()), tables_, &buffers_.sums.missing_term(row, columns.begin));
    }
  });
}

}  // namespace bitkin::grm_detail
