#pragma once

// The steps around the portable product.

#include <bitkin/core/kokkos_bridge.hpp>
#include <bitkin/worklets/grm/planes.hpp>

namespace bitkin::grm_detail {

/// Sets each variant's weights and adds it to the totals.
template <class Space>
void weigh_variants(Space const& space, Chunk const& chunk, int fraction_bits, Totals* totals) {
  Index const words = ceil_div(chunk.num_samples, samples_per_word);
  Kokkos::parallel_for(
      "bitkin::grm::weigh", range_policy(space, chunk.num_variants), KOKKOS_LAMBDA(Index variant) {
        Index alleles = 0;
        Index calls = chunk.num_samples;
        for (Index word = 0; word < words; ++word) {
          std::uint32_t const codes = chunk.codes(variant, word);
          alleles += count_alleles(codes);
          calls -= popcount(missing_bits(codes));
        }
        VariantStatistics const statistics = variant_statistics(alleles, calls, fraction_bits);
        chunk.weights[variant] = statistics.weights;
        Kokkos::atomic_add(&totals->squares, 2 * statistics.weights.half_square);
        Kokkos::atomic_add(&totals->variances, statistics.variance);
        Kokkos::atomic_add(&totals->polymorphic, Fixed{statistics.polymorphic});
      });
}

/// Fills the planes and counts the missing calls. A thread turns 32 variants of 16 samples round.
template <class Space>
void split_into_planes(Space const& space, Chunk const& chunk, int planes, Totals* totals) {
  Index const words = chunk.planes.samples / samples_per_word;
  Kokkos::parallel_for(
      "bitkin::grm::split", range_policy(space, words * chunk.planes.slices() * slice_words), KOKKOS_LAMBDA(Index i) {
        Index const word = i % words;
        Index const run = i / words;
        std::uint32_t bits[32];
        Fixed missing = 0;
        for (int v = 0; v < 32; ++v) {
          bits[v] = chunk.codes(32 * run + v, word);
          missing += popcount(missing_bits(bits[v]));
        }
        if (missing != 0) Kokkos::atomic_add(&totals->missing_calls, missing);
        transpose_bits(bits);
        for (int plane = 0; plane < planes; ++plane) {
          for (Index s = 0; s < samples_per_word; ++s) {
            chunk.planes.at(plane, word * samples_per_word + s, run / slice_words)[run % slice_words] =
                plane_bits(plane, bits[2 * s], bits[2 * s + 1]);
          }
        }
      });
}

/// Adds the chunk to u.
template <class Space>
void add_sample_terms(Space const& space, Chunk const& chunk, PanelSums const& sums) {
  Index const words = chunk.planes.samples / samples_per_word;
  Kokkos::parallel_for(
      "bitkin::grm::sample_terms", range_policy(space, words * chunk.planes.steps), KOKKOS_LAMBDA(Index i) {
        Index const word = i % words;
        Range const variants = piece_of({0, chunk.num_variants}, step_variants, i / words);
        Fixed terms[samples_per_word] = {};
        for (Index v = variants.begin; v < variants.end; ++v) {
          VariantWeights const weights = chunk.weights[v].for_sample_terms();
          std::uint32_t const codes = chunk.codes(v, word);
          for (Index s = 0; s < samples_per_word; ++s) terms[s] += weights.missing_term(code_at(codes, s));
        }
        for (Index s = 0; s < samples_per_word; ++s) {
          Kokkos::atomic_add(&sums.sample_terms[word * samples_per_word + s], terms[s]);
        }
      });
}

/// Adds the chunk to one block of D. A thread takes a row's missing calls past 16 columns.
template <class Space>
void add_missing_terms(Space const& space, Chunk const& chunk, PanelSums const& sums, Block const& block,
                       Totals const* totals) {
  Index const words = ceil_div(block.columns.size(), samples_per_word);
  Kokkos::parallel_for(
      "bitkin::grm::missing_terms", range_policy(space, block.rows.size() * words), KOKKOS_LAMBDA(Index i) {
        if (totals->missing_calls == 0) return;
        Index const row = block.rows.begin + i / words;
        Index const word = block.columns.begin / samples_per_word + i % words;
        Fixed terms[samples_per_word] = {};
        for (Index run = 0; run < ceil_div(chunk.num_variants, 32); ++run) {
          std::uint32_t missing = chunk.planes.at(missing_plane, row, run / slice_words)[run % slice_words];
          for (; missing != 0; missing &= missing - 1) {
            Index const v = 32 * run + lowest_bit(missing);
            std::uint32_t const codes = chunk.codes(v, word);
            for (Index s = 0; s < samples_per_word; ++s) terms[s] += chunk.weights[v].missing_term(code_at(codes, s));
          }
        }
        for (Index s = 0; s < samples_per_word; ++s) sums.missing_term(row, word * samples_per_word + s) += terms[s];
      });
}

template <class Space>
void write_results(Space const& space, PanelSums const& sums, Scaling const& scaling, Block const& block,
                   Destination const& to) {
  Index const width = block.columns.size();
  Kokkos::parallel_for(
      "bitkin::grm::results", range_policy(space, block.rows.size() * width), KOKKOS_LAMBDA(Index i) {
        Index const row = block.rows.begin + i / width;
        Index const column = block.columns.begin + i % width;
        if (to.holds(row, column)) to.set(row, column, scaling.value(sums, row, column));
      });
}

}  // namespace bitkin::grm_detail
