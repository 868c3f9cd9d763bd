// This is CUDA source. It is compiled by Kokkos's compiler wrapper, and only if Kokkos has CUDA.

#include "worklets/grm/kokkos/tensor_worklet.hpp"

#include "worklets/grm/cuda/warp_tile.cuh"
#include "worklets/grm/kokkos/product_worklet.hpp"

namespace bitkin::grm_detail {

/// On Kokkos::Cuda a team multiplies its tile on tensor cores, through its scratch memory.
template <class Instruction, std::size_t Shape, bool Pipelined>
struct ProductWorklet<Kokkos::Cuda, WarpTile<Instruction, Shape, Pipelined>> {
  using Tile = WarpTile<Instruction, Shape, Pipelined>;
  using Policy = Kokkos::TeamPolicy<Kokkos::Cuda, Kokkos::LaunchBounds<Tile::threads, Tile::blocks_per_processor>>;

  ProductJob job;

  void launch(Kokkos::Cuda const& space) const {
    Policy tiles(space, static_cast<int>(job.num_tiles<Tile::rows, Tile::columns>()), Tile::threads);
    tiles.set_scratch_size(0, Kokkos::PerTeam(Tile::shared_bytes + Tile::shared_alignment));
    Kokkos::parallel_for("bitkin::grm::product", tiles, *this);
  }

  __device__ void operator()(typename Policy::member_type const& team) const {
    void* const scratch = team.team_scratch(0).get_shmem_aligned(int{Tile::shared_bytes}, int{Tile::shared_alignment});
    Tile::multiply(job, team.league_rank(), team.team_rank(), static_cast<std::uint8_t*>(scratch));
    team.team_barrier();  // Kokkos may reuse this team and its scratch memory for another tile.
  }
};

void launch_tensor_worklet(Kokkos::Cuda const& space, WarpKernelChoice const& choice, ProductJob const& job) {
  with_warp_tile(choice, [&](auto tile) { ProductWorklet<Kokkos::Cuda, decltype(tile)>{job}.launch(space); });
}

}  // namespace bitkin::grm_detail
