#include "worklets/grm/cuda/launchers.hpp"
#include "worklets/grm/cuda/warp_tile.cuh"

namespace bitkin::grm_detail {

void launch_warp_product(WarpKernelChoice const& choice, ProductJob const& job, cudaStream_t stream) {
  with_warp_tile(choice, [&](auto tile) { launch_tiles<decltype(tile)>(job, stream); });
}

}  // namespace bitkin::grm_detail
