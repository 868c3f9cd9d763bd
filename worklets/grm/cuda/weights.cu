#include "worklets/genotype/cuda/variant_counts.cuh"
#include "worklets/grm/cuda/launchers.hpp"
#include "worklets/grm/cuda/warp.cuh"
#include "worklets/grm/diagonal_bound.hpp"

#include <algorithm>

namespace bitkin::grm_detail {
namespace {

constexpr int weigh_warps = 4;

/// A warp counts the alleles of its variants one after another. Then one lane computes the weights of each variant.
__global__ void __launch_bounds__(weigh_warps* warp_size)
    weigh(WeightedChunk const chunk, Weighting const weighting, std::uint8_t* flipped_rows, Totals* totals,
          int variants_per_warp) {
  int const lane = threadIdx.x % warp_size;
  Index const first = (Index{blockIdx.x} * weigh_warps + threadIdx.x / warp_size) * variants_per_warp;
  AlleleCounts own_counts;
  for (int v = 0; v < variants_per_warp && first + v < chunk.num_variants; ++v) {
    AlleleCounts const counts = count_variant_in_warp(chunk, first + v);
    if (lane == v) own_counts = counts;
  }
  VariantStatistics statistics;
  if (lane < variants_per_warp && first + lane < chunk.num_variants) {
    statistics = weighting.of(first + lane, own_counts);
    chunk.weights[first + lane] = statistics.weights;
    chunk.factors[first + lane] = statistics.factor;
  }
  unsigned const flipped = __ballot_sync(all_lanes, statistics.is_flipped);
  for (int v = 0; flipped_rows != nullptr && v < variants_per_warp && first + v < chunk.num_variants; ++v) {
    Index const offset = (first + v) * chunk.pitch;
    copy_row_in_warp(chunk.rows + offset, flipped_rows + offset, chunk.pitch, (flipped >> v & 1U) != 0);
  }
  totals->add(statistics.totals, [&](Fixed& total, Fixed own) {
    Fixed const sum = warp_sum(own);
    if (lane == 0 && sum != 0) atomicAdd(&total, sum);
  });
}

constexpr int heavy_threads = 128;

__global__ void __launch_bounds__(heavy_threads) heavy_squares(WeightedChunk const chunk, PanelSums const sums) {
  Index const word = Index{blockIdx.x} * heavy_threads + threadIdx.x;
  if (word * samples_per_word >= sums.rows.end) return;
  for_each_heavy_square(chunk, word, blockIdx.y,
                        [&](Index sample, Fixed square) { atomicAdd(&sums.heavy_squares[sample], square); });
}

}  // namespace

void launch_weigh(WeightedChunk const& chunk, Weighting const& weighting, std::uint8_t* flipped_rows, Totals* totals,
                  cudaStream_t stream) {
  // Short rows need more variants in a warp to amortize its weights and atomics. Long ones should stay in L2 for the
  // copy.
  auto const variants_per_warp = static_cast<int>(std::clamp<Index>(32768 / chunk.pitch, 2, warp_size));
  dim3 const grid = grid_of(ceil_div(chunk.num_variants, weigh_warps * variants_per_warp));
  weigh<<<grid, weigh_warps * warp_size, 0, stream>>>(chunk, weighting, flipped_rows, totals, variants_per_warp);
  cuda::check(cudaGetLastError(), "launching the allele counts");
}

void launch_heavy_squares(WeightedChunk const& chunk, PanelSums const& sums, cudaStream_t stream) {
  dim3 const grid =
      grid_of(ceil_div(sums.rows.end, heavy_threads * samples_per_word), ceil_div(chunk.num_variants, step_variants));
  heavy_squares<<<grid, heavy_threads, 0, stream>>>(chunk, sums);
  cuda::check(cudaGetLastError(), "launching the bound on the diagonal");
}

}  // namespace bitkin::grm_detail
