#pragma once

// Each function enqueues its kernels on `stream` of the current GPU. All pointers are device addresses.

#include <bitkin/worklets/grm/planes.hpp>
#include <bitkin/worklets/grm/segments.hpp>
#include <bitkin/worklets/grm/shapes.hpp>

#include <cuda_runtime_api.h>

namespace bitkin::grm_detail {

/// Sets each variant's weights, and its factor unless `factors` is null, and adds it to the totals.
void launch_weigh(Chunk const& chunk, Weighing const& weighing, VariantFactor* factors, Totals* totals,
                  cudaStream_t stream);

/// Fills the chunk's planes, and counts the missing calls unless the chunk is a round's.
void launch_split(Chunk const& chunk, Totals* totals, cudaStream_t stream);

/// Adds the chunk to u.
void launch_sample_terms(Chunk const& chunk, PanelSums const& sums, cudaStream_t stream);

/// Adds the chunk to one block of D.
void launch_missing_terms(Chunk const& chunk, PanelSums const& sums, Block const& block, Totals const* totals,
                          cudaStream_t stream);

void launch_warp_product(WarpKernelChoice const& choice, ProductJob const& job, cudaStream_t stream);

/// The variants of one wgmma instruction, and so the granule of that kernel's runs.
inline constexpr int wgmma_variants = 256;

/// Scratch for the wgmma kernel.
struct PaceCounters {
  unsigned arrivals[4];
};

/// The blocks that the wgmma kernel works on at once.
Index wgmma_slots();
void launch_wgmma_product(ProductJob const& job, Index slots, PaceCounters* pace, cudaStream_t stream);

void launch_results(PanelSums const& sums, Scaling const& scaling, Block const& block, Destination const& to,
                    cudaStream_t stream);

void launch_survey(SegmentReader const& reader, SegmentSurvey* found, cudaStream_t stream);
void launch_select(SegmentReader const& reader, PairBatch const& batch, cudaStream_t stream);

}  // namespace bitkin::grm_detail
