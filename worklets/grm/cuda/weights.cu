#include "worklets/genotype/cuda/variant_counts.cuh"
#include "worklets/grm/cuda/launchers.hpp"
#include "worklets/grm/cuda/warp.cuh"

namespace bitkin::grm_detail {
namespace {

constexpr int weigh_warps = 4;
constexpr int variants_per_warp = 8;

/// A warp counts the alleles of its variants one after another. Then one lane computes the weights of each variant.
__global__ void __launch_bounds__(weigh_warps* warp_size)
    weigh(WeightedChunk const chunk, Weighting const weighting, VariantFactor* factors, Totals* totals) {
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
    if (factors != nullptr) factors[first + lane] = statistics.factor;
  }
  totals->add(statistics.totals, [&](Fixed& total, Fixed own) {
    Fixed const sum = warp_sum(own);
    if (lane == 0 && sum != 0) atomicAdd(&total, sum);
  });
}

}  // namespace

void launch_weigh(WeightedChunk const& chunk, Weighting const& weighting, VariantFactor* factors, Totals* totals,
                  cudaStream_t stream) {
  dim3 const grid = grid_of(ceil_div(chunk.num_variants, weigh_warps * variants_per_warp));
  weigh<<<grid, weigh_warps * warp_size, 0, stream>>>(chunk, weighting, factors, totals);
  cuda::check(cudaGetLastError(), "launching the allele counts");
}

}  // namespace bitkin::grm_detail
