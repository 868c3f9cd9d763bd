#pragma once

// Turns a panel's sums into results on the host's threads.

#include "worklets/grm/engine.hpp"

namespace bitkin::grm_detail {

/// Adds D(j,i) to D(i,j) in these rows of the lower triangle, so that the results need not read down columns.
void fold_rows(PanelSums const& sums, Range rows, int threads);

/// Writes a block to the caller's memory, or passes it to the callback by way of `tile`.
void emit_on_host(Task const& task, PanelSums const& sums, Scaling const& scaling, Block const& block, std::byte* tile);
void survey_segments(SegmentReader const& reader, SegmentSurvey* found, int threads);
void select_pairs(SegmentReader const& reader, PairBatch const& batch, int threads);

}  // namespace bitkin::grm_detail
