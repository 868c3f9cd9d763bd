#pragma once

// The steps around the portable product. Each is invoked on the indices up to its calls().

#include <bitkin/core/spans.hpp>
#include <bitkin/core/worklet.hpp>
#include <bitkin/worklets/grm/planes.hpp>
#include <bitkin/worklets/grm/segments.hpp>

namespace bitkin::grm_detail {

/// Sets each variant's weights and factor, and adds it to the totals.
struct WeighVariants {
  static constexpr char const* label = "bitkin::grm::weigh";
  using Signature = void(FieldIn, FieldOut, WholeArrayInOut);
  Chunk chunk;
  Weighing weighing;

  Index calls() const { return chunk.num_variants; }

  KOKKOS_FUNCTION void operator()(Index variant, VariantFactor& factor, Span<Totals> totals) const {
    Index alleles = 0;
    Index called = chunk.num_samples;
    for (Index word = 0; word < ceil_div(chunk.num_samples, samples_per_word); ++word) {
      std::uint32_t const codes = chunk.codes(variant, word);
      alleles += count_alleles(codes);
      called -= popcount(missing_bits(codes));
    }
    VariantStatistics const statistics = weighing.of(variant, alleles, called);
    chunk.weights[variant] = statistics.weights;
    factor = statistics.factor;
    totals[0].add(statistics.totals, [](Fixed& total, Fixed own) { Kokkos::atomic_add(&total, own); });
  }
};

/// Fills the planes, and but for a round counts the missing calls. A thread turns 32 variants of 16 samples round.
struct SplitIntoPlanes {
  static constexpr char const* label = "bitkin::grm::split";
  using Signature = void(FieldIn, WholeArrayInOut);
  Chunk chunk;

  KOKKOS_FUNCTION Index words() const { return chunk.planes.samples / samples_per_word; }
  Index calls() const { return words() * chunk.planes.slices() * slice_words; }

  KOKKOS_FUNCTION void operator()(Index i, Span<Totals> totals) const {
    Index const word = i % words();
    Index const run = i / words();
    std::uint32_t bits[32];
    Fixed missing = 0;
    std::uint32_t taken = 0;
    for (int v = 0; v < 32; ++v) {
      Index const variant = chunk.variant_at(32 * run + v);
      if (variant != no_variant) taken |= 1U << v;
      bits[v] = chunk.codes(variant, word);
      missing += popcount(missing_bits(bits[v]));
    }
    if (missing != 0 && chunk.list == nullptr) Kokkos::atomic_add(&totals[0].missing_calls, missing);
    transpose_bits(bits);
    PlaneSet const stored = chunk.planes.stored;
    for (int plane = stored.first; plane < stored.first + stored.count; ++plane) {
      for (Index s = 0; s < samples_per_word; ++s) {
        chunk.planes.at(plane, word * samples_per_word + s, run / slice_words)[run % slice_words] =
            taken & plane_bits(plane, bits[2 * s], bits[2 * s + 1]);
      }
    }
  }
};

/// Adds the chunk to u.
struct AddSampleTerms {
  static constexpr char const* label = "bitkin::grm::sample_terms";
  using Signature = void(FieldIn);
  Chunk chunk;
  PanelSums sums;

  KOKKOS_FUNCTION Index words() const { return chunk.planes.samples / samples_per_word; }
  Index calls() const { return words() * chunk.planes.steps; }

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

/// Adds the chunk to one block of D. A thread takes a row's missing calls past 16 columns.
struct AddMissingTerms {
  static constexpr char const* label = "bitkin::grm::missing_terms";
  using Signature = void(FieldIn, WholeArrayIn);
  Chunk chunk;
  PanelSums sums;
  Block block;

  KOKKOS_FUNCTION Index words() const { return ceil_div(block.columns.size(), samples_per_word); }
  Index calls() const { return block.rows.size() * words(); }

  KOKKOS_FUNCTION void operator()(Index i, Span<Totals const> totals) const {
    if (totals[0].missing_calls == 0) return;
    Index const row = block.rows.begin + i / words();
    Index const word = block.columns.begin / samples_per_word + i % words();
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
  }
};

struct WriteResults {
  static constexpr char const* label = "bitkin::grm::results";
  using Signature = void(FieldIn);
  PanelSums sums;
  Scaling scaling;
  Block block;
  Destination to;

  Index calls() const { return block.rows.size() * block.columns.size(); }

  KOKKOS_FUNCTION void operator()(Index i) const {
    Index const row = block.rows.begin + i / block.columns.size();
    Index const column = block.columns.begin + i % block.columns.size();
    if (to.holds(row, column)) to.write(sums, scaling, row, column);
  }
};

struct SurveySegments {
  static constexpr char const* label = "bitkin::grm::survey";
  using Signature = void(FieldIn, FieldOut);
  SegmentReader reader;

  Index calls() const { return reader.segments.count(); }

  KOKKOS_FUNCTION void operator()(Index segment, SegmentSurvey& found) const { found = reader.survey(segment); }
};

struct SelectPairs {
  static constexpr char const* label = "bitkin::grm::select";
  using Signature = void(FieldIn);
  SegmentReader reader;
  PairBatch batch;

  Index calls() const { return batch.segments.size(); }

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (batch.has_pairs(i)) reader.select(batch.segments.begin + i, batch.to + batch.offsets[i]);
  }
};

}  // namespace bitkin::grm_detail
