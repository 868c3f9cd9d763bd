#pragma once

// A search for the pairs at a cutoff, in two passes over the genotypes. The first computes cheap sums from which an
// upper bound of every entry follows. The second computes the exact sums of only the pairs whose bound reaches the
// cutoff, the candidates. The diagonal and all pairs that may lack a value are candidates too.
//
// gcta and plink round their weights up (see Expansion) and skip N. king multiplies only the heterozygotes that a pair
// shares and its opposite homozygotes. The rest is bounded through each sample's numbers of calls.

#include "worklets/grm/segments.hpp"

namespace bitkin::grm_detail {

/// A sample's calls over all chunks. Only king counts the heterozygous ones.
struct SampleCalls {
  std::int32_t missing;
  std::int32_t heterozygous;
};

/// The calls of one sample in one step of a chunk that has its method's planes.
BITKIN_INLINE SampleCalls count_sample_calls(Chunk const& chunk, Index sample, Index step) {
  auto const count = [&](int plane) {
    int sum = 0;
    for (Index slice = step * step_slices; slice < (step + 1) * step_slices; ++slice) {
      std::uint32_t const* const words = chunk.planes.at(plane, sample, slice);
      for (Index w = 0; w < slice_words; ++w) sum += popcount(words[w]);
    }
    return sum;
  };
  if (chunk.planes.stored.first == missing_plane) return {count(missing_plane), 0};
  auto const variants = static_cast<int>(piece_of({0, chunk.num_variants}, step_variants, step).size());
  return {variants - count(called_plane), count(heterozygous_plane)};
}

/// Finds the candidates after the first pass.
struct Screen {
  PanelSums sums;
  /// Its `complete` counts all the variants that are used.
  Scaling scaling;
  SampleCalls const* calls = nullptr;
  /// It is positive.
  double cutoff = 0;

  /// If the pair is a candidate, this also zeroes the sums that the second pass computes.
  BITKIN_INLINE bool admit(Index i, Index j) const {
    bool const is_king = scaling.method == GrmMethod::king;
    if (j > i || (j < i && !(is_king ? may_be_kin(i, j) : may_reach_cutoff(i, j)))) return false;
    sums.counter(shared_calls, i, j) = 0;
    if (is_king) {
      sums.counter(row_heterozygous, i, j) = sums.counter(column_heterozygous, i, j) = 0;
    } else {
      sums.missing_term(i, j) = sums.missing_term(j, i) = 0;
    }
    return true;
  }

 private:
  /// Covers the rounding of doubles, here and in Scaling.
  static constexpr double margin = 1e-9;

  BITKIN_INLINE bool may_reach_cutoff(Index i, Index j) const {
    std::int32_t const min_shared = scaling.complete - calls[i].missing - calls[j].missing;
    auto const bound = static_cast<double>(static_cast<long long>(scaling.centered_sum(sums, i, j)));
    return min_shared <= 0 || bound >= (1 - margin) * cutoff * scaling.divisor * min_shared;
  }

  BITKIN_INLINE bool may_be_kin(Index i, Index j) const {
    Index const both = sums.counter(both_heterozygous, i, j);
    Index const min_of_row = max(calls[i].heterozygous - calls[j].missing, both);
    Index const min_of_column = max(calls[j].heterozygous - calls[i].missing, both);
    Index const min_distance =
        4 * Index{sums.counter(opposite_homozygous, i, j)} + min_of_row + min_of_column - 2 * both;
    auto const max_fewer = static_cast<double>(min(calls[i].heterozygous, calls[j].heterozygous));
    return min(min_of_row, min_of_column) == 0 ||
           static_cast<double>(min_distance) <= (2 - 4 * cutoff + margin) * max_fewer;
  }
};

/// The planes that the second pass of gcta and plink reads. king keeps its own.
inline constexpr PlaneSet candidate_planes{missing_plane, max_planes};

/// What the second pass adds for one candidate.
struct CandidateSums {
  /// C + D + D'.
  Fixed products = 0;
  /// For gcta and plink, this is minus the number of used variants that the pair does not share.
  std::int32_t shared = 0;
  std::int32_t of_row = 0;
  std::int32_t of_column = 0;

  BITKIN_INLINE void add_slice(WeightedChunk const& chunk, Index i, Index j, Index slice) {
    for (Index w = 0; w < slice_words; ++w) {
      auto const bits = [&](int plane, Index sample) { return chunk.planes.at(plane, sample, slice)[w]; };
      if (chunk.planes.stored.first != candidate_planes.first) {
        shared += popcount(bits(called_plane, i) & bits(called_plane, j));
        of_row += popcount(bits(heterozygous_plane, i) & bits(called_plane, j));
        of_column += popcount(bits(called_plane, i) & bits(heterozygous_plane, j));
      } else {
        add_word(chunk, (slice * slice_words + w) * 32,
                 {bits(missing_plane, i), bits(carrier_plane, i), bits(homozygous_plane, i)},
                 {bits(missing_plane, j), bits(carrier_plane, j), bits(homozygous_plane, j)});
      }
    }
  }

  BITKIN_INLINE void add_to(PanelSums const& sums, WeightedChunk const& chunk, Index i, Index j) const {
    sums.counter(shared_calls, i, j) += shared;
    if (chunk.planes.stored.first == candidate_planes.first) {
      // D counts twice on the diagonal, where all its terms are even.
      sums.missing_term(i, j) += i == j ? products / 2 : products;
    } else {
      sums.counter(row_heterozygous, i, j) += of_row;
      sums.counter(column_heterozygous, i, j) += of_column;
    }
  }

 private:
  /// One sample's calls at 32 variants.
  struct Calls {
    std::uint32_t missing;
    std::uint32_t carrier;
    std::uint32_t homozygous;

    BITKIN_INLINE Fixed dosage(int v) const { return (carrier >> v & 1U) + (homozygous >> v & 1U); }
  };

  BITKIN_INLINE void add_word(WeightedChunk const& chunk, Index first, Calls const& a, Calls const& b) {
    for (std::uint32_t both = a.carrier & b.carrier; both != 0; both &= both - 1) {
      int const v = lowest_bit(both);
      products += Fixed{chunk.factors[first + v].weight} * a.dosage(v) * b.dosage(v);
    }
    for (std::uint32_t either = a.missing | b.missing; either != 0; either &= either - 1) {
      int const v = lowest_bit(either);
      VariantWeights const weights = chunk.weights[first + v];
      bool const lack_both = ((a.missing & b.missing) >> v & 1U) != 0;
      products += lack_both ? 2 * weights.half_square : weights.mean * (a.dosage(v) + b.dosage(v));
      shared -= static_cast<std::int32_t>(chunk.factors[first + v].incomplete);
    }
  }
};

/// The further calls of an engine that can screen.
class ScreeningEngine {
 public:
  /// Adds the current chunk to the samples' calls. It must come before any round.
  virtual void add_sample_calls() = 0;
  /// Ends the first pass, and waits for the number of candidates. The totals and u start again from zero.
  virtual Index mark_candidates(Scaling const& scaling, double cutoff) = 0;
  /// Adds the current chunk to the sums of the candidates.
  virtual void add_candidate_sums() = 0;

 protected:
  ~ScreeningEngine() = default;
};

}  // namespace bitkin::grm_detail
