#include "core/cuda/runtime.hpp"
#include "core/cuda/warp.cuh"
#include "worklets/grm/cuda/launchers.hpp"

namespace bitkin::grm_detail {
namespace {

constexpr int block_threads = 256;
constexpr int rows_per_thread = 16;

/// A thread takes one sample at 64 variants. Here the masks are stored word by word, so that a warp's are adjacent.
__global__ void __launch_bounds__(block_threads) standardize(DosageChunk const chunk) {
  Index const sample = Index{blockIdx.x} * block_threads + threadIdx.x;
  Index const padded = padded_samples(chunk.num_samples);
  if (sample >= padded) return;
  Range const variants = piece_of({0, chunk.num_variants}, 64, blockIdx.y);
  std::uint64_t missing = 0;
  for (Index v = variants.begin; v < variants.end; ++v) {
    float const dosage = sample < chunk.num_samples ? chunk.dosages[v * chunk.num_samples + sample] : nanf("");
    chunk.z[v * padded + sample] = chunk.weights[v].standardized(dosage);
    if (chunk.weights[v].is_incomplete && DosageWeights::is_missing(dosage)) missing |= std::uint64_t{1} << v % 64;
  }
  chunk.missing[blockIdx.y * padded + sample] = missing;
}

__global__ void __launch_bounds__(block_threads)
    add_shared_calls(DosageChunk const chunk, int incomplete, PanelSums const sums, Range const rows) {
  Index const top = rows.begin + Index{blockIdx.x} * rows_per_thread;
  Index const bottom = min(top + rows_per_thread, rows.end);
  Index const padded = padded_samples(chunk.num_samples);
  for (Index column = Index{blockIdx.y} * block_threads + threadIdx.x; column < bottom;
       column += Index{gridDim.y} * block_threads) {
    int lacking[rows_per_thread] = {};
    for (Index word = 0; word < chunk.mask_words(); ++word) {
      std::uint64_t const* const masks = chunk.missing + word * padded;
#pragma unroll
      for (int r = 0; r < rows_per_thread; ++r) lacking[r] += __popcll(masks[top + r] | masks[column]);
    }
#pragma unroll
    for (int r = 0; r < rows_per_thread; ++r) {
      if (top + r < bottom) sums.counter(shared_calls, top + r, column) += incomplete - lacking[r];
    }
  }
}

}  // namespace

void launch_standardize(DosageChunk const& chunk, cudaStream_t stream) {
  dim3 const grid = cuda::grid_of(ceil_div(chunk.num_samples, block_threads), chunk.mask_words());
  standardize<<<grid, block_threads, 0, stream>>>(chunk);
  cuda::check(cudaGetLastError(), "launching the standardization of dosages");
}

void launch_shared_calls(DosageChunk const& chunk, int incomplete, PanelSums const& sums, Range rows,
                         cudaStream_t stream) {
  dim3 const grid = cuda::grid_of(ceil_div(rows.size(), rows_per_thread), ceil_div(rows.end, 4 * block_threads));
  add_shared_calls<<<grid, block_threads, 0, stream>>>(chunk, incomplete, sums, rows);
  cuda::check(cudaGetLastError(), "launching the count of shared calls");
}

}  // namespace bitkin::grm_detail
