#include "benchmarks/drift/baselines.hpp"
#include "core/cuda/runtime.hpp"
#include "worklets/random/philox.hpp"

#include <curand_kernel.h>

#include <cub/block/block_reduce.cuh>
#include <numeric>

namespace bitkin::bench {
namespace {

constexpr int threads = 256;
constexpr int max_blocks = 1024;

/// The count of AA in the low 32 bits and that of AB in the high 32.
using Sums = unsigned long long;

/// Returns the block's offspring counts, which are valid only in thread 0.
template <class Draw>
__device__ Sums mate_in_block(Sums parents, unsigned size, Draw const& draw) {
  auto const aa = static_cast<unsigned>(parents);
  auto const has_a = aa + static_cast<unsigned>(parents >> 32);
  Sums sums = 0;
  for (unsigned one = blockIdx.x * threads + threadIdx.x; one < size; one += gridDim.x * threads) {
    PhiloxWords const words = draw(one);
    unsigned const father = __umulhi(words.a, size);
    unsigned const mother = __umulhi(words.b, size);
    auto const gives_a = [&](unsigned parent, unsigned coin) { return parent < (coin % 2 == 0 ? aa : has_a) ? 1 : 0; };
    int const copies = words.c >> 31 != 0 ? gives_a(father, 0) + gives_a(father, 1)
                                          : gives_a(father, words.c) + gives_a(mother, words.c >> 1);
    sums += copies == 2 ? 1 : copies == 1 ? Sums{1} << 32 : 0;
  }
  __shared__ cub::BlockReduce<Sums, threads>::TempStorage scratch;
  return cub::BlockReduce<Sums, threads>(scratch).Sum(sums);
}

__global__ void seed_states(curandState* states) {
  unsigned const thread = blockIdx.x * threads + threadIdx.x;
  curand_init(1, thread, 0, states + thread);
}

__global__ void mate_with_curand(curandState* states, Sums parents, unsigned size, Sums* of_blocks) {
  curandState state = states[blockIdx.x * threads + threadIdx.x];
  Sums const sums = mate_in_block(parents, size, [&](unsigned) {
    return PhiloxWords{curand(&state), curand(&state), curand(&state), 0};
  });
  states[blockIdx.x * threads + threadIdx.x] = state;
  if (threadIdx.x == 0) of_blocks[blockIdx.x] = sums;
}

__global__ void mate_with_philox(Sums* trajectory, unsigned generation, unsigned size) {
  Sums const sums = mate_in_block(trajectory[generation - 1], size, [&](unsigned one) {
    return philox({one, generation, 0, 0}, 1);
  });
  if (threadIdx.x == 0) atomicAdd(trajectory + generation, sums);
}

}  // namespace

std::function<void()> baseline_drift(DriftBaseline baseline, std::vector<GenotypeCounts>& trajectory) {
  auto const size = static_cast<unsigned>(trajectory.front().total());
  auto const rows = static_cast<Index>(trajectory.size());
  auto const blocks = static_cast<unsigned>(min(ceil_div(size, 2 * threads), max_blocks));
  Index const bytes = max(rows, blocks) * Index{sizeof(Sums)};
  std::shared_ptr<void> const states = cuda::allocate_device(Index{blocks} * threads * Index{sizeof(curandState)});
  std::shared_ptr<void> const device = cuda::allocate_device(bytes);
  std::shared_ptr<void> const host = cuda::allocate_pinned(bytes);
  seed_states<<<blocks, threads>>>(static_cast<curandState*>(states.get()));

  return [=, &trajectory] {
    auto* const on_device = static_cast<Sums*>(device.get());
    auto* const on_host = static_cast<Sums*>(host.get());
    auto const copy = [](Sums* to, Sums const* from, Index count) {
      cuda::check(cudaMemcpy(to, from, count * sizeof(Sums), cudaMemcpyDefault), "running a baseline");
    };
    auto const keep = [&](Index generation, Sums sums) {
      Index const aa = static_cast<unsigned>(sums);
      auto const ab = static_cast<Index>(sums >> 32);
      trajectory[generation] = {aa, ab, size - aa - ab};
    };
    auto parents = static_cast<Sums>(trajectory.front().ab << 32 | trajectory.front().aa);
    if (baseline == DriftBaseline::curand) {
      for (Index generation = 1; generation < rows; ++generation) {
        mate_with_curand<<<blocks, threads>>>(static_cast<curandState*>(states.get()), parents, size, on_device);
        copy(on_host, on_device, blocks);
        parents = std::accumulate(on_host, on_host + blocks, Sums{0});
        keep(generation, parents);
      }
      return;
    }
    std::fill_n(on_host, rows, 0);
    on_host[0] = parents;
    copy(on_device, on_host, rows);
    for (unsigned generation = 1; generation < rows; ++generation)
      mate_with_philox<<<blocks, threads>>>(on_device, generation, size);
    copy(on_host, on_device, rows);
    for (Index generation = 1; generation < rows; ++generation) keep(generation, on_host[generation]);
  };
}

}  // namespace bitkin::bench
