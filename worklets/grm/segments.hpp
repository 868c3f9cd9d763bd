#pragma once

// A segment is up to segment_columns adjacent entries of one row of the lower triangle. A panel is surveyed and
// searched for pairs segment by segment, on the device that holds its sums.

#include "worklets/grm/arithmetic.hpp"

namespace bitkin::grm_detail {

inline constexpr Index segment_columns = 8192;
/// The limits on the segments surveyed at a time and on the pairs selected at a time.
inline constexpr Index max_segments = 65536;
inline constexpr Index max_pairs = Index{1} << 18;
static_assert(max_pairs >= segment_columns && max_segments * segment_columns >= max_samples);

/// The segments of some rows, numbered in row-major order. Those beyond the diagonal are empty.
struct Segments {
  Range rows;

  BITKIN_INLINE Index per_row() const { return ceil_div(rows.end, segment_columns); }
  BITKIN_INLINE Index count() const { return rows.size() * per_row(); }
  BITKIN_INLINE Index row(Index segment) const { return rows.begin + segment / per_row(); }
  BITKIN_INLINE Range columns(Index segment) const {
    return piece_of({0, row(segment) + 1}, segment_columns, segment % per_row());
  }
};

/// Which pairs are kept. `not_below` differs from `at_least` in that it keeps NaN.
struct Selection {
  enum Rule { at_least, not_below, without_shared_calls };
  Rule rule = at_least;
  double cutoff = infinity;

  BITKIN_INLINE bool keeps(double value, std::int32_t count) const {
    return rule == at_least ? value >= cutoff : rule == not_below ? !(value < cutoff) : count == 0;
  }
};

struct SegmentSurvey {
  /// The range of the off-diagonal entries, ignoring NaN.
  double min_value = infinity;
  double max_value = -infinity;
  /// Both counts include the diagonal entry.
  std::int32_t kept = 0;
  std::int32_t without_shared_calls = 0;
  /// The diagonal entry and its N in a row's last segment; 0 in the other segments.
  double diagonal = 0;
  std::int32_t own_calls = 0;
};

struct SegmentReader {
  PanelSums sums;
  Scaling scaling;
  Selection selection;
  Segments segments;

  /// Surveys every `stride`-th entry of the segment, starting with number `first`.
  BITKIN_INLINE SegmentSurvey survey(Index segment, Index first = 0, Index stride = 1) const {
    Index const row = segments.row(segment);
    Range const columns = segments.columns(segment);
    SegmentSurvey found;
    for (Index column = columns.begin + first; column < columns.end; column += stride) {
      if (!sums.is_valid(row, column)) continue;
      double const value = scaling.value(sums, row, column);
      std::int32_t const count = scaling.count(sums, row, column);
      found.kept += selection.keeps(value, count) ? 1 : 0;
      found.without_shared_calls += count == 0 ? 1 : 0;
      if (column == row) {
        found.diagonal = value;
        found.own_calls = count;
      } else {
        found.min_value = value < found.min_value ? value : found.min_value;
        found.max_value = value > found.max_value ? value : found.max_value;
      }
    }
    return found;
  }

  /// Writes the pairs that are kept, in order.
  BITKIN_INLINE void select(Index segment, GrmPair* to) const {
    Index const row = segments.row(segment);
    Range const columns = segments.columns(segment);
    for (Index column = columns.begin; column < columns.end; ++column) {
      if (!sums.is_valid(row, column)) continue;
      double const value = scaling.value(sums, row, column);
      if (selection.keeps(value, scaling.count(sums, row, column))) *to++ = scaling.pair(sums, row, column, value);
    }
  }
};

/// Adjacent segments whose kept pairs are written together.
struct PairBatch {
  Range segments;
  /// The offset of each segment's pairs in `to`, followed by the total number of pairs.
  std::int32_t const* offsets = nullptr;
  GrmPair* to = nullptr;

  /// `i` counts from the batch's first segment.
  BITKIN_INLINE bool has_pairs(Index i) const { return offsets[i + 1] > offsets[i]; }
  Index num_pairs() const { return offsets[segments.size()]; }
};

}  // namespace bitkin::grm_detail
