#pragma once

// The kernels that run before and after the portable product. Each is launched on the index range [0, size()).

#include "worklets/grm/product_job.hpp"
#include "worklets/grm/segments.hpp"

#include <Kokkos_Core.hpp>

namespace bitkin::grm_detail {

/// Sets each variant's weights and factor, and adds it to the totals.
struct WeighVariants {
  static constexpr char const* label = "bitkin::grm::weigh";
  WeightedChunk chunk;
  Weighting weighting;
  /// Null for the unweighted methods.
  VariantFactor* factors;
  Totals* totals;

  Index size() const { return chunk.num_variants; }

  KOKKOS_FUNCTION void operator()(Index variant) const {
    VariantStatistics const statistics =
        weighting.of(variant, count_variant(chunk.rows + variant * chunk.pitch, chunk.num_samples));
    chunk.weights[variant] = statistics.weights;
    if (factors != nullptr) factors[variant] = statistics.factor;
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

/// Adds the chunk to one block of D. A thread sums over one row's missing calls for 16 columns.
struct AddMissingTerms {
  static constexpr char const* label = "bitkin::grm::missing_terms";
  WeightedChunk chunk;
  PanelSums sums;
  Block block;
  Totals const* totals;

  KOKKOS_FUNCTION Index words() const { return ceil_div(block.columns.size(), samples_per_word); }
  Index size() const { return block.rows.size() * words(); }

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (totals->missing_calls == 0) return;
    Index const row = block.rows.begin + i / words();
    Index const word = block.columns.begin / samples_per_word + i % words();
    Fixed terms[samples_per_word] = {};
    for (Index variant_word = 0; variant_word < ceil_div(chunk.num_variants, 32); ++variant_word) {
      std::uint32_t missing =
          chunk.planes.at(missing_plane, row, variant_word / slice_words)[variant_word % slice_words];
      for (; missing != 0; missing &= missing - 1) {
        Index const v = 32 * variant_word + lowest_bit(missing);
        std::uint32_t const codes = chunk.codes(v, word);
        for (Index s = 0; s < samples_per_word; ++s) terms[s] += chunk.weights[v].missing_term(code_at(codes, s));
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
