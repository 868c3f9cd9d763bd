#include "worklets/grm/cuda/launchers.hpp"
#include "worklets/grm/cuda/warp.cuh"

namespace bitkin::grm_detail {
namespace {

constexpr int patch_rows = 8;
constexpr int patch_columns = 256;

/// A warp writes along one row, with stores aligned in the destination so that they use PCIe efficiently. A thread
/// block takes adjacent rows, so that the sums that it reads down a column share cache sectors.
__global__ void __launch_bounds__(patch_rows* warp_size)
    results(PanelSums const sums, Scaling const scaling, Block const block, Destination const to) {
  Index const row = block.rows.begin + Index{blockIdx.x} * patch_rows + threadIdx.x / warp_size;
  if (row >= block.rows.end) return;
  Index const aligned = block.columns.begin - to.position(row, block.columns.begin) % warp_size;
  for (Index patch = blockIdx.y; aligned + patch * patch_columns < block.columns.end; patch += gridDim.y) {
#pragma unroll
    for (int offset = 0; offset < patch_columns; offset += warp_size) {
      Index const column = aligned + patch * patch_columns + offset + threadIdx.x % warp_size;
      if (column >= block.columns.begin && column < block.columns.end && to.holds(row, column)) {
        to.write(sums, scaling, row, column);
      }
    }
  }
}

/// The segment of this warp, or -1 beyond the last row. A thread block takes the same columns of adjacent rows.
__device__ Index own_segment(Segments const& segments, Index first_row) {
  Index const row = first_row + Index{blockIdx.x} * patch_rows + threadIdx.x / warp_size;
  return row < segments.rows.size() ? row * segments.per_row() + blockIdx.y : -1;
}

__global__ void __launch_bounds__(patch_rows* warp_size) survey(SegmentReader const reader, SegmentSurvey* found) {
  Index const segment = own_segment(reader.segments, 0);
  if (segment < 0) return;
  SegmentSurvey all = reader.survey(segment, threadIdx.x % warp_size, warp_size);
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    all.min_value = fmin(all.min_value, __shfl_xor_sync(all_lanes, all.min_value, distance));
    all.max_value = fmax(all.max_value, __shfl_xor_sync(all_lanes, all.max_value, distance));
  }
  all.kept = warp_sum(all.kept);
  all.without_shared_calls = warp_sum(all.without_shared_calls);
  // If the segment holds the diagonal entry, this is the lane that read it.
  if (threadIdx.x % warp_size == reader.segments.row(segment) % warp_size) found[segment] = all;
}

__global__ void __launch_bounds__(patch_rows* warp_size)
    select_pairs(SegmentReader const reader, PairBatch const batch) {
  Index const segment = own_segment(reader.segments, batch.segments.begin / reader.segments.per_row());
  if (segment < batch.segments.begin || segment >= batch.segments.end) return;
  if (!batch.has_pairs(segment - batch.segments.begin)) return;
  int const lane = threadIdx.x % warp_size;
  Index const row = reader.segments.row(segment);
  Range const columns = reader.segments.columns(segment);
  GrmPair* to = batch.to + batch.offsets[segment - batch.segments.begin];
  for (Index column = columns.begin + lane; column - lane < columns.end; column += warp_size) {
    bool const inside = column < columns.end && reader.sums.is_valid(row, column);
    double const value = inside ? reader.scaling.value(reader.sums, row, column) : 0;
    bool const keeps = inside && reader.selection.keeps(value, reader.scaling.count(reader.sums, row, column));
    unsigned const kept_lanes = __ballot_sync(all_lanes, keeps);
    if (keeps) to[__popc(kept_lanes & ((1U << lane) - 1))] = reader.scaling.pair(reader.sums, row, column, value);
    to += __popc(kept_lanes);
  }
}

}  // namespace

void launch_survey(SegmentReader const& reader, SegmentSurvey* found, cudaStream_t stream) {
  dim3 const grid = grid_of(ceil_div(reader.segments.rows.size(), patch_rows), reader.segments.per_row());
  survey<<<grid, patch_rows * warp_size, 0, stream>>>(reader, found);
  cuda::check(cudaGetLastError(), "launching the survey");
}

void launch_select(SegmentReader const& reader, PairBatch const& batch, cudaStream_t stream) {
  Index const rows = reader.segments.row(batch.segments.end - 1) - reader.segments.row(batch.segments.begin) + 1;
  dim3 const grid = grid_of(ceil_div(rows, patch_rows), reader.segments.per_row());
  select_pairs<<<grid, patch_rows * warp_size, 0, stream>>>(reader, batch);
  cuda::check(cudaGetLastError(), "launching the selection of pairs");
}

void launch_results(PanelSums const& sums, Scaling const& scaling, Block const& block, Destination const& to,
                    cudaStream_t stream) {
  dim3 const grid = grid_of(ceil_div(block.rows.size(), patch_rows), ceil_div(block.columns.size(), 4 * patch_columns));
  results<<<grid, patch_rows * warp_size, 0, stream>>>(sums, scaling, block, to);
  cuda::check(cudaGetLastError(), "launching the output of results");
}

}  // namespace bitkin::grm_detail
