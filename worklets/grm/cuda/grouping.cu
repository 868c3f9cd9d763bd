#include "worklets/grm/cuda/launchers.hpp"
#include "worklets/grm/cuda/warp.cuh"

namespace bitkin::grm_detail {
namespace {

constexpr int threads = 512;
constexpr Index block_variants = 4096;

/// A thread block counts its entries in shared memory, and reserves their places with one atomic for each group.
__global__ void __launch_bounds__(threads)
    place_entries(WeightedChunk const chunk, Grouping const grouping, std::int32_t* counters, std::int32_t* list) {
  __shared__ std::int32_t own[max_groups];
  Range const variants = piece_of({0, chunk.num_variants}, block_variants, blockIdx.x);
  auto const for_each_entry = [&](auto const& add) {
    for (Index v = variants.begin + threadIdx.x; v < variants.end; v += threads) grouping.visit(chunk, v, add);
  };

  for (int group = threadIdx.x; group < grouping.num_groups(); group += threads) own[group] = 0;
  __syncthreads();
  for_each_entry([&](int group, std::int32_t /*entry*/) { atomicAdd(&own[group], 1); });
  __syncthreads();
  for (int group = threadIdx.x; group < grouping.num_groups(); group += threads) {
    if (own[group] != 0) own[group] = atomicAdd(&counters[group], own[group]);
  }
  if (list == nullptr) return;
  __syncthreads();
  for_each_entry([&](int group, std::int32_t entry) { list[atomicAdd(&own[group], 1)] = entry; });
}

}  // namespace

void launch_grouping(WeightedChunk const& chunk, Grouping const& grouping, std::int32_t* counters, std::int32_t* list,
                     cudaStream_t stream) {
  place_entries<<<grid_of(ceil_div(chunk.num_variants, block_variants)), threads, 0, stream>>>(chunk, grouping,
                                                                                               counters, list);
  cuda::check(cudaGetLastError(), "launching the sort into rounds");
}

}  // namespace bitkin::grm_detail
