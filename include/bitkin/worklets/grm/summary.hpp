#pragma once

#include <bitkin/worklets/grm/options.hpp>

#include <limits>

namespace bitkin {

/// How a call of grm is carried out.
struct GrmPlan : DeviceChoice, Chunking {
  /// Empty unless the kernel has shapes.
  std::string shape;
  /// Whether the product is launched as a Kokkos TeamPolicy.
  bool team_policy = false;
  /// The height of the last panel that fits into memory. Earlier rows are shorter, so earlier panels can be taller.
  Index panel_rows = 0;
  /// The number of panels, each of which is one pass over the genotypes. `panel_seconds` may cause more.
  Index panels = 0;
  Index working_bytes = 0;
  /// On a CPU this is the working memory, and otherwise the host memory for staging.
  Index host_bytes = 0;
  /// Whether the matrix comes from dosages. OpenBLAS or cuBLAS then takes the place of `kernel`.
  bool uses_dosages = false;
};

/// An entry of the lower triangle: column <= row.
struct GrmPair {
  std::int32_t row;
  std::int32_t column;
  double value;
  /// N, the number of variants that the entry is based on.
  std::int32_t count;
  /// For `king`, how many of the N variants are of each kind; otherwise 0.
  std::int32_t both_heterozygous;
  std::int32_t opposite_homozygous;
};

/// Summary statistics of a result that is too large to inspect.
struct GrmSurvey {
  static constexpr std::size_t max_examples = 5;

  /// The diagonal entry and its N, for each computed row.
  std::vector<double> diagonal;
  std::vector<std::int32_t> calls;
  /// The range of the off-diagonal entries, ignoring NaN. If there is no such entry, least > most. A large search for
  /// pairs without GrmOptions::survey may skip those below its cutoff; then `least` is NaN, and `most` is valid if it
  /// reaches the cutoff.
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  /// The number of off-diagonal entries that an output of pairs kept.
  Index pairs_kept = 0;
  /// The number of pairs whose N is 0 although both samples have calls, and the first few of them. Samples before the
  /// first computed row are assumed to have calls.
  Index pairs_without_shared_calls = 0;
  std::vector<GrmPair> examples_without_shared_calls;
};

struct GrmSummary {
  GrmPlan plan;
  /// Counted among the first `samples_read` samples, which are all samples unless the options omit the last rows.
  Index missing_calls = 0;
  /// The sum of 2p(1 - p) over the variants, and the number of its nonzero terms. Both are 0 for `raw` and `king`.
  double variance_sum = 0;
  Index polymorphic_variants = 0;
  /// Filled in if the options ask for it or the output is of pairs.
  GrmSurvey survey;
  Range rows;
  Index samples_read = 0;

  /// Merges the summary of the rows that immediately follow these.
  void append(GrmSummary const& later);
};

}  // namespace bitkin
