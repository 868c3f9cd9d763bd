#include "worklets/grm/panel_scanner.hpp"

#include <algorithm>

namespace bitkin::grm_detail {

PanelScanner::PanelScanner(Engine& engine, Task const& task, GrmSurvey& survey)
    : engine_(engine), task_(task), survey_(survey) {
  if (auto const& pairs = task.output.pairs) {
    selection_ = {pairs->keeps_nan ? Selection::not_below : Selection::at_least, pairs->cutoff};
  }
}

void PanelScanner::visit(Range panel, Scaling const& scaling) {
  Index const height = max(task_.segment_capacity() / Segments{panel}.per_row(), 1);
  for (Index p = 0; p < ceil_div(panel.size(), height); ++p) {
    Segments const segments{piece_of(panel, height, p)};
    found_.resize(segments.count());
    engine_.survey(segments, scaling, selection_, found_.data());
    record(segments, scaling);
    if (task_.output.pairs) deliver_pairs(segments, scaling);
  }
}

void PanelScanner::record(Segments const& segments, Scaling const& scaling) {
  for (Index row = segments.rows.begin; row < segments.rows.end; ++row) {
    Index const first = (row - segments.rows.begin) * segments.per_row();
    Index const last = first + row / segment_columns;
    SegmentSurvey const& own = found_[last];
    survey_.diagonal.push_back(own.diagonal);
    survey_.calls.push_back(own.own_calls);
    if (own.own_calls == 0) uncalled_.push_back(row);
    if (selection_.keeps(own.diagonal, own.own_calls)) --survey_.pairs_kept;
    for (Index segment = first; segment <= last; ++segment) {
      survey_.least = std::min(survey_.least, found_[segment].min_value);
      survey_.most = std::max(survey_.most, found_[segment].max_value);
      survey_.pairs_kept += found_[segment].kept;
      if (own.own_calls > 0 && found_[segment].without_shared_calls > 0) record_unshared(segments, segment, scaling);
    }
  }
}

void PanelScanner::record_unshared(Segments const& segments, Index segment, Scaling const& scaling) {
  Range const columns = segments.columns(segment);
  auto const before = [&](Index sample) { return std::lower_bound(uncalled_.begin(), uncalled_.end(), sample); };
  std::int32_t const all = found_[segment].without_shared_calls;
  Index const between_called = all - (before(columns.end) - before(columns.begin));
  survey_.pairs_without_shared_calls += between_called;
  auto& examples = survey_.examples_without_shared_calls;
  if (between_called == 0 || examples.size() == GrmSurvey::max_examples) return;

  std::int32_t const offsets[] = {0, all};
  pairs_.resize(all);
  engine_.select(segments, scaling, {Selection::without_shared_calls}, {{segment, segment + 1}, offsets, pairs_.data()},
                 false);
  for (GrmPair const& pair : pairs_) {
    bool const has_calls = !std::binary_search(uncalled_.begin(), uncalled_.end(), pair.column);
    if (has_calls && examples.size() < GrmSurvey::max_examples) examples.push_back(pair);
  }
}

void PanelScanner::deliver_pairs(Segments const& segments, Scaling const& scaling) {
  GrmPairOutput const& output = *task_.output.pairs;
  std::vector<std::int32_t> offsets;
  for (Range batch; batch.end < segments.count(); batch.begin = batch.end) {
    offsets.assign(1, 0);
    for (; batch.end < segments.count() && offsets.back() + found_[batch.end].kept <= task_.pair_capacity();
         ++batch.end) {
      offsets.push_back(offsets.back() + found_[batch.end].kept);
    }
    Index const count = offsets.back();
    if (count == 0) continue;
    if (!output.allocate) pairs_.resize(count);
    GrmPair* const to = output.allocate ? output.allocate(count) : pairs_.data();
    engine_.select(segments, scaling, selection_, {batch, offsets.data(), to}, task_.output.on_device);
    if (output.take) output.take(to, count);
  }
}

}  // namespace bitkin::grm_detail
