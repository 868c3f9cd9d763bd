#include "worklets/grm/cuda/launchers.hpp"
#include "worklets/grm/cuda/warp_tile.cuh"

namespace bitkin::grm_detail {
namespace {

template <class Tile>
__global__ void __launch_bounds__(Tile::threads, Tile::blocks_per_processor) warp_product(ProductJob const job) {
  __shared__ __align__(Tile::shared_alignment) std::uint8_t shared[Tile::shared_bytes];
  Tile::multiply(job, blockIdx.x, threadIdx.x, shared);
}

}  // namespace

void launch_warp_product(WarpKernelChoice const& choice, ProductJob const& job, cudaStream_t stream) {
  with_warp_tile(choice, [&](auto tile) {
    using Tile = decltype(tile);
    warp_product<Tile><<<grid_of(job.num_tiles<Tile::rows, Tile::columns>()), Tile::threads, 0, stream>>>(job);
  });
  cuda::check(cudaGetLastError(), "launching the product");
}

}  // namespace bitkin::grm_detail
