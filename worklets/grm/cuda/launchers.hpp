#pragma once

// Each function enqueues its kernels on `stream` of the current GPU. All pointers are device addresses.

#include "worklets/grm/dosages/weights.hpp"
#include "worklets/grm/groups.hpp"
#include "worklets/grm/product_job.hpp"
#include "worklets/grm/screen.hpp"
#include "worklets/grm/shapes.hpp"

#include <cuda_runtime_api.h>

namespace bitkin::grm_detail {

/// Sets each variant's weights and factor, and adds it to the totals. Unless `flipped_rows` is null, it receives the
/// rows with the alleles that the weights count.
void launch_weigh(WeightedChunk const& chunk, Weighting const& weighting, std::uint8_t* flipped_rows, Totals* totals,
                  cudaStream_t stream);
void launch_heavy_squares(WeightedChunk const& chunk, PanelSums const& sums, cudaStream_t stream);

/// Advances the counter of each entry's group. Unless `list` is null, the entry goes where the counter pointed.
void launch_grouping(WeightedChunk const& chunk, Grouping const& grouping, std::int32_t* counters, std::int32_t* list,
                     cudaStream_t stream);

/// Adds the chunk to u (see arithmetic.hpp).
void launch_sample_terms(WeightedChunk const& chunk, PanelSums const& sums, cudaStream_t stream);

/// Both add to one block of D. For the second, `listed` has the plane of the terms.
void launch_missing_terms(WeightedChunk const& chunk, PanelSums const& sums, Block const& block, cudaStream_t stream);
void launch_carrier_terms(WeightedChunk const& listed, CarrierTerms const& terms, PanelSums const& sums,
                          Block const& block, cudaStream_t stream);

void launch_int8_product(ProductJob const& job, cudaStream_t stream);
void launch_warp_product(WarpKernelChoice const& choice, ProductJob const& job, cudaStream_t stream);

/// The number of blocks of C that the wgmma kernel works on at once.
Index wgmma_concurrent_blocks();
void launch_wgmma_product(ProductJob const& job, Index clusters, ThrottleCounters* throttle_counters,
                          cudaStream_t stream);

/// The steps of ScreeningEngine. launch_screen adds the number of candidates to `count`.
void launch_sample_calls(Chunk const& chunk, Index samples, SampleCalls* calls, cudaStream_t stream);
void launch_screen(Screen const& screen, std::uint32_t* candidates, Fixed* count, cudaStream_t stream);
void launch_candidate_sums(WeightedChunk const& chunk, PanelSums const& sums, cudaStream_t stream);

/// The first fills the chunk's Z and masks. The second adds to N, for a chunk with this many incomplete variants.
void launch_standardize(DosageChunk const& chunk, cudaStream_t stream);
void launch_shared_calls(DosageChunk const& chunk, int incomplete, PanelSums const& sums, Range rows,
                         cudaStream_t stream);

void launch_results(PanelSums const& sums, Scaling const& scaling, Block const& block, Destination const& to,
                    cudaStream_t stream);

void launch_survey(SegmentReader const& reader, SegmentSurvey* found, cudaStream_t stream);
void launch_select(SegmentReader const& reader, PairBatch const& batch, cudaStream_t stream);

}  // namespace bitkin::grm_detail
