#pragma once

// Turns a panel's sums into results on the host's threads.

#include "worklets/grm/segments.hpp"

namespace bitkin::grm_detail {

/// Adds D(j,i) to D(i,j) in these rows of the lower triangle, so that the results need not read down columns.
void fold_rows(PanelSums const& sums, Range rows, int threads);

void write_results(PanelSums const& sums, Scaling const& scaling, Block const& block, Destination const& to,
                   int threads);
void survey_segments(SegmentReader const& reader, SegmentSurvey* found, int threads);
void select_pairs(SegmentReader const& reader, PairBatch const& batch, int threads);

}  // namespace bitkin::grm_detail
