#pragma once

// The kernels that run before and after the portable product. Each is launched on the index range [0, size()).

#include "worklets/grm/diagonal_bound.hpp"
#include "worklets/grm/groups.hpp"
#include "worklets/grm/product_job.hpp"
#include "worklets/grm/segments.hpp"

#include <Kokkos_Core.hpp>

namespace bitkin::grm_detail {

/// Sets each variant's weights and factor, and adds it to the totals.
struct WeighVariants {
  static constexpr char const* label = "bitkin::grm::weigh";
  WeightedChunk chunk;
  Weighting weighting;
  /// Receives the rows with the alleles that the weights count, unless it is null.
  std::uint8_t* flipped_rows;
  Totals* totals;

  Index size() const { return chunk.num_variants; }

  KOKKOS_FUNCTION void operator()(Index variant) const {
    VariantStatistics const statistics =
        weighting.of(variant, count_variant(chunk.rows + variant * chunk.pitch, chunk.num_samples));
    chunk.weights[variant] = statistics.weights;
    chunk.factors[variant] = statistics.factor;
    Index const offset = variant * chunk.pitch;
    if (flipped_rows != nullptr)
      copy_row(chunk.rows + offset, flipped_rows + offset, chunk.pitch, statistics.is_flipped);
    totals->add(statistics.totals, [](Fixed& total, Fixed own) { Kokkos::atomic_add(&total, own); });
  }
};

/// Adds the chunk to u.
struct AddSampleTerms {
  static constexpr char const* label = "bitkin::grm::sample_terms";
  WeightedChunk chunk;
  PanelSums sums;

  KOKKOS_FUNCTION Index words() const { return chunk.planes.samples / samples_per_word; }
  Index size() const { return words() * chunk.planes.steps; }

  KOKKOS_FUNCTION void operator()(Index i) const {
    Index const word = i % words();
    Range const variants = piece_of({0, chunk.num_variants}, step_variants, i / words());
    Fixed terms[samples_per_word] = {};
    for (Index v = variants.begin; v < variants.end; ++v) {
      VariantWeights const weights = chunk.weights[v].for_sample_terms();
      std::uint32_t const codes = chunk.codes(v, word);
      for (Index s = 0; s < samples_per_word; ++s) terms[s] += weights.missing_term(code_at(codes, s));
    }
    for (Index s = 0; s < samples_per_word; ++s) {
      Kokkos::atomic_add(&sums.sample_terms[word * samples_per_word + s], terms[s]);
    }
  }
};

struct AddHeavySquares {
  static constexpr char const* label = "bitkin::grm::heavy_squares";
  WeightedChunk chunk;
  PanelSums sums;

  KOKKOS_FUNCTION Index words() const { return ceil_div(sums.rows.end, samples_per_word); }
  Index size() const { return words() * ceil_div(chunk.num_variants, step_variants); }
  KOKKOS_FUNCTION void operator()(Index i) const {
    for_each_heavy_square(chunk, i % words(), i / words(),
                          [&](Index sample, Fixed square) { Kokkos::atomic_add(&sums.heavy_squares[sample], square); });
  }
};

/// Advances the counter of each entry's group. Unless `list` is null, the entry goes where the counter pointed.
struct PlaceEntries {
  static constexpr char const* label = "bitkin::grm::groups";
  WeightedChunk chunk;
  Grouping grouping;
  std::int32_t* counters;
  std::int32_t* list;

  Index size() const { return chunk.num_variants; }
  KOKKOS_FUNCTION void operator()(Index variant) const {
    grouping.visit(chunk, variant, [&](int group, std::int32_t entry) {
      std::int32_t const position = Kokkos::atomic_fetch_add(&counters[group], 1);
      if (list != nullptr) list[position] = entry;
    });
  }
};

/// Adds the terms of the missing calls, or else `carriers`, to one block of D. A thread sums over one row's calls for
/// 16 columns.
struct GatherTerms {
  static constexpr char const* label = "bitkin::grm::gather";
  WeightedChunk chunk;
  PanelSums sums;
  Block block;
  CarrierTerms carriers{missing_plane};

  KOKKOS_FUNCTION Index words() const { return ceil_div(block.columns.size(), samples_per_word); }
  Index size() const { return block.rows.size() * words(); }
  KOKKOS_FUNCTION void operator()(Index i) const {
    bool const of_missing = carriers.plane == missing_plane;
    Index const row = block.rows.begin + i / words();
    Index const word = block.columns.begin / samples_per_word + i % words();
    Fixed terms[samples_per_word] = {};
    for (Index variant_word = 0; variant_word < ceil_div(chunk.num_variants, 32); ++variant_word) {
      std::uint32_t calls =
          chunk.planes.at(carriers.plane, row, variant_word / slice_words)[variant_word % slice_words];
      for (; calls != 0; calls &= calls - 1) {
        Index const v = chunk.entry_at(32 * variant_word + lowest_bit(calls));
        std::uint32_t const codes = chunk.codes(v, word);
        CarrierTerms::Weights const weights = of_missing ? CarrierTerms::Weights{} : carriers.weights_of(chunk, v);
        for (Index s = 0; s < samples_per_word; ++s) {
          std::uint32_t const code = code_at(codes, s);
          terms[s] += of_missing ? chunk.weights[v].missing_term(code) : weights.term(code);
        }
      }
    }
    for (Index s = 0; s < samples_per_word; ++s) sums.missing_term(row, word * samples_per_word + s) += terms[s];
  }
};

struct WriteResults {
  static constexpr char const* label = "bitkin::grm::results";
  PanelSums sums;
  Scaling scaling;
  Block block;
  Destination to;

  Index size() const { return block.rows.size() * block.columns.size(); }

  KOKKOS_FUNCTION void operator()(Index i) const {
    Index const row = block.rows.begin + i / block.columns.size();
    Index const column = block.columns.begin + i % block.columns.size();
    if (to.holds(row, column)) to.write(sums, scaling, row, column);
  }
};

struct SurveySegments {
  static constexpr char const* label = "bitkin::grm::survey";
  SegmentReader reader;
  SegmentSurvey* found;

  Index size() const { return reader.segments.count(); }

  KOKKOS_FUNCTION void operator()(Index segment) const { found[segment] = reader.survey(segment); }
};

struct SelectPairs {
  static constexpr char const* label = "bitkin::grm::select";
  SegmentReader reader;
  PairBatch batch;

  Index size() const { return batch.segments.size(); }

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (batch.has_pairs(i)) reader.select(batch.segments.begin + i, batch.to + batch.offsets[i]);
  }
};

}  // namespace bitkin::grm_detail
