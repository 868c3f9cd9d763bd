#include "worklets/grm/cuda/launchers.hpp"
#include "worklets/grm/cuda/warp.cuh"

namespace bitkin::grm_detail {
namespace {

/// A thread block takes adjacent rows, so that the sums that it reads down a column share cache sectors.
constexpr int block_rows = 8;
constexpr int threads = block_rows * warp_size;

__global__ void __launch_bounds__(threads) sample_calls(Chunk const chunk, Index samples, SampleCalls* calls) {
  Index const sample = Index{blockIdx.x} * threads + threadIdx.x;
  if (sample >= samples) return;
  SampleCalls const own = count_sample_calls(chunk, sample, blockIdx.y);
  atomicAdd(&calls[sample].missing, own.missing);
  atomicAdd(&calls[sample].heterozygous, own.heterozygous);
}

/// A warp has one segment of one row, which is empty beyond the panel or the diagonal.
__device__ Index own_row(PanelSums const& sums) {
  return sums.rows.begin + Index{blockIdx.x} * block_rows + threadIdx.x / warp_size;
}
__device__ Range own_columns(PanelSums const& sums) {
  return piece_of({0, own_row(sums) < sums.rows.end ? own_row(sums) + 1 : 0}, segment_columns, blockIdx.y);
}

__global__ void __launch_bounds__(threads)
    mark_candidates(Screen const screen, std::uint32_t* candidates, Fixed* count) {
  int const lane = threadIdx.x % warp_size;
  Index const row = own_row(screen.sums);
  Range const columns = own_columns(screen.sums);
  int found = 0;
  for (Index first = columns.begin; first < columns.end; first += warp_size) {
    std::uint32_t const bits = __ballot_sync(all_lanes, screen.admit(row, first + lane));
    if (lane == 0) candidates[screen.sums.cell(row, first) / 32] = bits;
    found += __popc(bits);
  }
  if (lane == 0 && found != 0) atomicAdd(count, static_cast<Fixed>(found));
}

/// The lanes of a warp share the slices of one candidate at a time.
__global__ void __launch_bounds__(threads) candidate_sums(WeightedChunk const chunk, PanelSums const sums) {
  int const lane = threadIdx.x % warp_size;
  Index const row = own_row(sums);
  Range const columns = own_columns(sums);
  for (Index first = columns.begin; first < columns.end; first += warp_size) {
    for (std::uint32_t bits = sums.candidates[sums.cell(row, first) / 32]; bits != 0; bits &= bits - 1) {
      Index const column = first + lowest_bit(bits);
      CandidateSums own;
      for (Index slice = lane; slice < chunk.planes.slices(); slice += warp_size)
        own.add_slice(chunk, row, column, slice);
      CandidateSums const all{warp_sum(own.products), warp_sum(own.shared), warp_sum(own.of_row),
                              warp_sum(own.of_column)};
      if (lane == 0) all.add_to(sums, chunk, row, column);
    }
  }
}

dim3 grid_over(PanelSums const& sums) {
  return grid_of(ceil_div(sums.rows.size(), block_rows), Segments{sums.rows}.per_row());
}

}  // namespace

void launch_sample_calls(Chunk const& chunk, Index samples, SampleCalls* calls, cudaStream_t stream) {
  sample_calls<<<grid_of(ceil_div(samples, threads), chunk.planes.steps), threads, 0, stream>>>(chunk, samples, calls);
  cuda::check(cudaGetLastError(), "launching the counts of each sample's calls");
}

void launch_screen(Screen const& screen, std::uint32_t* candidates, Fixed* count, cudaStream_t stream) {
  mark_candidates<<<grid_over(screen.sums), threads, 0, stream>>>(screen, candidates, count);
  cuda::check(cudaGetLastError(), "launching the screening of pairs");
}

void launch_candidate_sums(WeightedChunk const& chunk, PanelSums const& sums, cudaStream_t stream) {
  candidate_sums<<<grid_over(sums), threads, 0, stream>>>(chunk, sums);
  cuda::check(cudaGetLastError(), "launching the sums of the candidates");
}

}  // namespace bitkin::grm_detail
