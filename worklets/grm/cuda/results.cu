#include <bitkin/worklets/grm/cuda/launchers.hpp>
#include <bitkin/worklets/grm/cuda/warp.cuh>

namespace bitkin::grm_detail {
namespace {

constexpr int patch_rows = 8;
constexpr int patch_columns = 256;

/// A warp writes along a row, in stores aligned in the destination, as the link wants them. A block's rows are adjacent
/// so that the sums it reads down a column share their sectors.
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
        to.set(row, column, scaling.value(sums, row, column));
      }
    }
  }
}

}  // namespace

void launch_results(PanelSums const& sums, Scaling const& scaling, Block const& block, Destination const& to,
                    cudaStream_t stream) {
  dim3 const grid = grid_of(ceil_div(block.rows.size(), patch_rows), ceil_div(block.columns.size(), 4 * patch_columns));
  results<<<grid, patch_rows * warp_size, 0, stream>>>(sums, scaling, block, to);
  cuda::check(cudaGetLastError(), "launching the output of results");
}

}  // namespace bitkin::grm_detail
