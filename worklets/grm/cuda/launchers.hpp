#pragma once

// Each function enqueues its kernels on `stream` of the current GPU. All pointers are device addresses.

#include "worklets/grm/product_job.hpp"
#include "worklets/grm/segments.hpp"
#include "worklets/grm/shapes.hpp"

#include <cuda_runtime_api.h>

namespace bitkin::grm_detail {

/// Sets each variant's weights, and its factor unless `factors` is null, and adds it to the totals.
void launch_weigh(WeightedChunk const& chunk, Weighting const& weighting, VariantFactor* factors, Totals* totals,
                  cudaStream_t stream);

/// Adds the chunk to u (see arithmetic.hpp).
void launch_sample_terms(WeightedChunk const& chunk, PanelSums const& sums, cudaStream_t stream);

/// Adds the chunk to one block of D.
void launch_missing_terms(WeightedChunk const& chunk, PanelSums const& sums, Block const& block, Totals const* totals,
                          cudaStream_t stream);

void launch_warp_product(WarpKernelChoice const& choice, ProductJob const& job, cudaStream_t stream);

/// The number of blocks of C that the wgmma kernel works on at once.
Index wgmma_concurrent_blocks();
void launch_wgmma_product(ProductJob const& job, Index clusters, ThrottleCounters* throttle_counters,
                          cudaStream_t stream);

void launch_results(PanelSums const& sums, Scaling const& scaling, Block const& block, Destination const& to,
                    cudaStream_t stream);

void launch_survey(SegmentReader const& reader, SegmentSurvey* found, cudaStream_t stream);
void launch_select(SegmentReader const& reader, PairBatch const& batch, cudaStream_t stream);

}  // namespace bitkin::grm_detail
