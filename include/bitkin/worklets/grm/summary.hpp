#pragma once

#include <bitkin/worklets/grm/options.hpp>

#include <limits>

namespace bitkin {

/// How a product is carried out.
struct GrmPlan : DeviceChoice, Chunking {
  /// Empty unless the kernel has shapes.
  std::string shape;
  /// Whether the product is launched as a Kokkos TeamPolicy.
  bool team_policy = false;
  /// Rows of the result that the last pass over the genotypes has room for. Earlier rows are shorter, so more fit.
  Index panel_rows = 0;
  /// The passes, unless `panel_seconds` makes more.
  Index panels = 0;
  Index working_bytes = 0;
  /// On a CPU, the working memory; else what is staged on the host.
  Index host_bytes = 0;
};

/// An entry of the lower triangle: column <= row.
struct GrmPair {
  std::int32_t row;
  std::int32_t column;
  double value;
  /// N
  std::int32_t count;
  /// Of those variants, for `king`; otherwise 0.
  std::int32_t both_heterozygous;
  std::int32_t opposite_homozygous;
};

/// What is worth knowing of a result that is too large to look at.
struct GrmSurvey {
  static constexpr std::size_t max_examples = 5;

  /// For each row, its sample's own entry and N.
  std::vector<double> diagonal;
  std::vector<std::int32_t> calls;
  /// Off the diagonal, and without NaN. If there is no such entry, least > most.
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  /// By an output of pairs, off the diagonal.
  Index pairs_kept = 0;
  /// Pairs whose N is 0 although both samples have calls, and the first of them. Samples before the first row are taken
  /// to have calls.
  Index pairs_without_shared_calls = 0;
  std::vector<GrmPair> examples_without_shared_calls;
};

struct GrmSummary {
  GrmPlan plan;
  /// Among the first `samples_read` samples, which are all unless the options leave out the last rows.
  Index missing_calls = 0;
  /// Sum of 2p(1 - p) over the variants, and the variants at which it is not 0. Both are 0 for `raw` and `king`.
  double variance_sum = 0;
  Index polymorphic_variants = 0;
  /// If the options ask for it, or the output is of pairs.
  GrmSurvey survey;
  Range rows;
  Index samples_read = 0;

  /// Takes in the summary of the rows that follow.
  void append(GrmSummary const& later);
};

}  // namespace bitkin
