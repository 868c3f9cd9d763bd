#include "worklets/grm/host_results.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

namespace bitkin::grm_detail {
namespace {

/// A thread takes this many adjacent rows, because they share the cache lines of the sums that are read down a column.
constexpr Index rows_together = 32;

template <GrmMethod Method, class Body>
[[gnu::flatten]] void with_constant_method(Scaling scaling, Body const& body) {
  scaling.method = Method;
  body(scaling);
}

/// Calls body(scaling) with the method as a constant, which takes the choice of formula out of its loops.
template <class Body>
void specialize(Scaling const& scaling, Body const& body) {
  switch (scaling.method) {
    case GrmMethod::raw:
      return with_constant_method<GrmMethod::raw>(scaling, body);
    case GrmMethod::king:
      return with_constant_method<GrmMethod::king>(scaling, body);
    case GrmMethod::gcta:
      return with_constant_method<GrmMethod::gcta>(scaling, body);
    case GrmMethod::plink:
      return with_constant_method<GrmMethod::plink>(scaling, body);
    // centered differs only in its divisor.
    default:
      return with_constant_method<GrmMethod::vanraden>(scaling, body);
  }
}

template <class Body>
void for_each_segment(SegmentReader const& reader, Range segments, int threads, Body const& body) {
  for_each_piece(segments, rows_together / 4 * reader.segments.per_row(), threads, [&](Range some) {
    specialize(reader.scaling, [&](Scaling const& scaling) {
      SegmentReader const own{reader.sums, scaling, reader.selection, reader.segments};
      for (Index segment = some.begin; segment < some.end; ++segment) body(own, segment);
    });
  });
}

void write_results(PanelSums const& sums, Scaling const& scaling, Block const& block, Destination const& to,
                   int threads) {
  constexpr Index span = 4096;
  Index const down = ceil_div(block.rows.size(), rows_together);
  for_each_tile(down * ceil_div(block.columns.size(), span), threads, [&](Index tile) {
    Range const rows = piece_of(block.rows, rows_together, tile % down);
    Range const columns = piece_of(block.columns, span, tile / down);
    specialize(scaling, [&](Scaling const& constant) {
      // Local copies cannot alias the results.
      PanelSums const from = sums;
      Destination const own = to;
      for (Index row = rows.begin; row < rows.end; ++row) {
        for (Index column = columns.begin; column < min(columns.end, row + 1); ++column)
          own.write(from, constant, row, column);
      }
      if (own.stride == 0) return;
      // A square also has the entries above the diagonal, whose sums are adjacent down a column.
      for (Index column = max(columns.begin, rows.begin); column < columns.end; ++column) {
        for (Index row = rows.begin; row < min(rows.end, column); ++row) own.write(from, constant, row, column);
      }
    });
  });
}

}  // namespace

void fold_rows(PanelSums const& sums, Range rows, int threads) {
  for_each_piece(rows, rows_together, threads, [&](Range some) {
    constexpr Index patch = 8;
    PanelSums const own = sums;
    for (Index left = 0; left < some.end; left += patch) {
      for (Index i = some.begin; i < some.end; ++i) {
        for (Index j = left; j < min(left + patch, i + 1); ++j) own.missing_term(i, j) += own.missing_term(j, i);
      }
    }
  });
}

void emit_on_host(Task const& task, PanelSums const& sums, Scaling const& scaling, Block const& block,
                  std::byte* tile) {
  Destination const to =
      task.output.callback ? Destination::of_tile(tile, block, task.with_counts()) : *task.destination();
  write_results(sums, scaling, block, to, task.options.threads);
  if (task.output.callback) task.deliver(block, tile);
}

void survey_segments(SegmentReader const& reader, SegmentSurvey* found, int threads) {
  for_each_segment(reader, {0, reader.segments.count()}, threads,
                   [&](SegmentReader const& own, Index segment) { found[segment] = own.survey(segment); });
}

void select_pairs(SegmentReader const& reader, PairBatch const& batch, int threads) {
  for_each_segment(reader, batch.segments, threads, [&](SegmentReader const& own, Index segment) {
    Index const i = segment - batch.segments.begin;
    if (batch.has_pairs(i)) own.select(segment, batch.to + batch.offsets[i]);
  });
}

}  // namespace bitkin::grm_detail
