#pragma once

// A panel's part of the lower triangle as pieces of rows, which are surveyed and searched for pairs where they lie.

#include "worklets/grm/arithmetic.hpp"

namespace bitkin::grm_detail {

inline constexpr Index segment_columns = 8192;
/// Surveyed at a time.
inline constexpr Index max_segments = 65536;
/// Selected at a time.
inline constexpr Index max_pairs = Index{1} << 18;
static_assert(max_pairs >= segment_columns && max_segments * segment_columns >= max_samples);

/// Numbered along each row in turn. Those beyond the diagonal are empty.
struct Segments {
  Range rows;

  BITKIN_INLINE Index per_row() const { return ceil_div(rows.end, segment_columns); }
  BITKIN_INLINE Index count() const { return rows.size() * per_row(); }
  BITKIN_INLINE Index row(Index segment) const { return rows.begin + segment / per_row(); }
  BITKIN_INLINE Range columns(Index segment) const {
    return piece_of({0, row(segment) + 1}, segment_columns, segment % per_row());
  }
};

/// Which pairs are wanted.
struct Selection {
  enum Rule { at_least, not_below, without_shared_calls };
  Rule rule = at_least;
  double cutoff = infinity;

  BITKIN_INLINE bool keeps(double value, std::int32_t count) const {
    return rule == at_least ? value >= cutoff : rule == not_below ? !(value < cutoff) : count == 0;
  }
};

struct SegmentSurvey {
  /// Off the diagonal, and without NaN.
  double least = infinity;
  double most = -infinity;
  /// Both count the diagonal too.
  std::int32_t kept = 0;
  std::int32_t without_shared_calls = 0;
  /// Of the row's last segment; 0 in the others.
  double diagonal = 0;
  std::int32_t own_calls = 0;
};

/// Reads segments of a panel's result.
struct SegmentReader {
  PanelSums sums;
  Scaling scaling;
  Selection selection;
  Segments segments;

  /// Of every `stride`-th pair, from number `first` on.
  BITKIN_INLINE SegmentSurvey survey(Index segment, Index first = 0, Index stride = 1) const {
    Index const row = segments.row(segment);
    Range const columns = segments.columns(segment);
    SegmentSurvey found;
    for (Index column = columns.begin + first; column < columns.end; column += stride) {
      double const value = scaling.value(sums, row, column);
      std::int32_t const count = scaling.count(sums, row, column);
      found.kept += selection.keeps(value, count) ? 1 : 0;
      found.without_shared_calls += count == 0 ? 1 : 0;
      if (column == row) {
        found.diagonal = value;
        found.own_calls = count;
      } else {
        found.least = value < found.least ? value : found.least;
        found.most = value > found.most ? value : found.most;
      }
    }
    return found;
  }

  /// Writes the pairs that are kept, in order.
  BITKIN_INLINE void select(Index segment, GrmPair* to) const {
    Index const row = segments.row(segment);
    Range const columns = segments.columns(segment);
    for (Index column = columns.begin; column < columns.end; ++column) {
      double const value = scaling.value(sums, row, column);
      if (selection.keeps(value, scaling.count(sums, row, column))) *to++ = scaling.pair(sums, row, column, value);
    }
  }
};

/// Adjacent segments whose kept pairs are written together.
struct PairBatch {
  Range segments;
  /// Where the pairs of each begin, and after them the number of all.
  std::int32_t const* offsets = nullptr;
  GrmPair* to = nullptr;

  /// Segment number `i` of the batch.
  BITKIN_INLINE bool has_pairs(Index i) const { return offsets[i + 1] > offsets[i]; }
  Index num_pairs() const { return offsets[segments.size()]; }
};

}  // namespace bitkin::grm_detail
