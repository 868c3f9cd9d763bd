// The product on Hopper. A cluster of two thread blocks stays resident and takes one 256 x 256 block of C after
// another, 128 rows each. In a thread block one thread feeds a ring of stages through TMA and two warpgroups multiply.
// The columns are multicast, since L2 could not feed the tensor cores if each thread block fetched them for itself.

#include <bitkin/worklets/grm/cuda/hopper.cuh>
#include <bitkin/worklets/grm/cuda/launchers.hpp>
#include <bitkin/worklets/grm/cuda/pacer.cuh>

namespace bitkin::grm_detail {
namespace {

constexpr int cluster_size = 2;
constexpr int own_rows = block_side / cluster_size;
constexpr int warpgroup_rows = 64;
constexpr int multiplying_warps = own_rows / warpgroup_rows * 4;
constexpr int threads = (multiplying_warps + 1) * warp_size;

constexpr int matrix_bytes = group_samples * slice_variants / 8;
constexpr int sample_bytes = step_variants / 8;
constexpr int half_bytes = own_rows * sample_bytes;
/// The block's own rows, then both halves of the columns.
constexpr int stage_bytes = 3 * half_bytes;
constexpr int stages = 224 * 1024 / stage_bytes;
constexpr int shared_bytes = stages * (stage_bytes + 2 * sizeof(std::uint64_t));

/// The shuffle tells the compiler that the warp agrees; otherwise it serializes the wgmma instructions.
__device__ inline int warp_number() { return __shfl_sync(all_lanes, threadIdx.x / warp_size, 0); }

/// A position in the ring of stages.
class Ring {
 public:
  __device__ explicit Ring(std::uint32_t base) : base_(base) {}

  __device__ std::uint32_t rows() const { return base_ + stage_ * stage_bytes; }
  __device__ std::uint32_t columns() const { return rows() + half_bytes; }
  /// Completes when the stage has arrived.
  __device__ std::uint32_t full() const { return base_ + stages * stage_bytes + 16 * stage_; }
  /// Completes when every warp of the cluster has finished with it.
  __device__ std::uint32_t empty() const { return full() + 8; }
  __device__ std::uint32_t parity() const { return parity_; }

  __device__ void advance() {
    if (++stage_ < stages) return;
    stage_ = 0;
    parity_ ^= 1;
  }

 private:
  std::uint32_t base_;
  std::uint32_t stage_ = 0;
  std::uint32_t parity_ = 0;
};

__device__ void feed(ProductJob const& job, WorkUnit const& work, int rank, Ring& ring, Pacer& pacer) {
  Index const words_per_step = job.planes.words_per_step();
  Index const slice = work.steps.begin * step_slices;
  for (int number = 0; number < job.product.num_terms; ++number) {
    Term const term = job.product.term(number);
    std::uint32_t const* rows = job.planes.at(term.row_plane, work.row + rank * own_rows, slice);
    std::uint32_t const* columns = job.planes.at(term.column_plane, work.column + rank * own_rows, slice);
#pragma unroll 1
    for (Index step = 0; step < work.steps.size(); ++step, rows += words_per_step, columns += words_per_step) {
      if (rank == 0) pacer.step();
      hopper::wait_barrier(ring.empty(), ring.parity() ^ 1);
      hopper::arrive_expecting(ring.full(), stage_bytes);
      hopper::copy_to_both(ring.columns() + rank * half_bytes, columns, half_bytes, ring.full());
      hopper::copy(ring.rows(), rows, half_bytes, ring.full());
      ring.advance();
    }
  }
}

/// Adds `steps` stages to the sums, handing each back as soon as the next is under way.
__device__ inline void consume(int (&sums)[hopper::sums_per_thread], int steps, Ring& ring) {
  int const lane = threadIdx.x % warp_size;
  std::uint32_t const warpgroup = warp_number() / 4;
  auto const describe = [](std::uint32_t address) {
    return hopper::describe(address, matrix_bytes, step_slices * matrix_bytes);
  };
  std::uint32_t previous = 0;
  hopper::pin(sums);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    std::uint64_t const rows = describe(ring.rows() + warpgroup * warpgroup_rows * sample_bytes);
    std::uint64_t const columns = describe(ring.columns());
    hopper::wait_barrier(ring.full(), ring.parity());
    hopper::begin_products();
#pragma unroll
    for (int slice = 0; slice < step_slices; slice += 2) {
      int const offset = slice * matrix_bytes / 16;
      hopper::multiply(sums, rows + offset, columns + offset);
    }
    hopper::commit_products();
    hopper::wait_for_products<1>();
    if (step > 0 && lane < cluster_size) hopper::arrive_in(lane, previous);
    previous = ring.empty();
    ring.advance();
  }
  hopper::wait_for_products<0>();
  hopper::pin(sums);
  if (lane < cluster_size) hopper::arrive_in(lane, previous);
}

__device__ void multiply(ProductJob const& job, WorkUnit const& work, int rank, Ring& ring) {
  int sums[hopper::sums_per_thread] = {};
  job.walk(
      work.steps,
      [&](std::uint32_t factor) {
#pragma unroll
        for (int i = 0; i < hopper::sums_per_thread; ++i) sums[i] = times(sums[i], factor);
      },
      [&](int steps) { consume(sums, steps, ring); });

  int const lane = threadIdx.x % warp_size;
  Index const row = work.row + rank * own_rows + threadIdx.x / warp_size * 16 + lane / 4;
  with_adder(job, row, work.column + lane % 4 * 2, [&](auto const& add) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (row + 8 * half >= job.sums.rows.end) break;
#pragma unroll
      for (int group = 0; group < block_side / 8; ++group) {
        add(8 * half, 8 * group, sums[4 * group + 2 * half], sums[4 * group + 2 * half + 1]);
      }
    }
  });
}

__global__ void __cluster_dims__(cluster_size, 1, 1) __launch_bounds__(threads, 1)
    wgmma_product(ProductJob const job, PaceCounters* pace) {
  extern __shared__ __align__(128) std::uint8_t shared[];
  Ring ring(shared_address(shared));
  if (threadIdx.x == 0) {
    Ring each = ring;
    for (int stage = 0; stage < stages; ++stage, each.advance()) {
      hopper::init_barrier(each.full(), 1);
      hopper::init_barrier(each.empty(), cluster_size * multiplying_warps);
    }
    hopper::publish_barriers();
  }
  hopper::cluster_sync();

  int const rank = blockIdx.x % cluster_size;
  Index const first = blockIdx.x / cluster_size;
  Index const clusters = gridDim.x / cluster_size;
  Index const units = job.num_units();
  if (warp_number() < multiplying_warps) {
    for (Index unit = first; unit < units; unit += clusters) multiply(job, job.unit(unit), rank, ring);
  } else if (threadIdx.x % warp_size == 0) {
    Pacer pacer(pace, static_cast<unsigned>(clusters));
    for (Index unit = first; unit < units; unit += clusters) feed(job, job.unit(unit), rank, ring, pacer);
    pacer.end();
  }
  // The other block may still arrive at this one's barriers.
  hopper::cluster_sync();
}

}  // namespace

Index wgmma_slots() {
  cuda::check(cudaFuncSetAttribute(wgmma_product, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
              "reserving shared memory for the wgmma kernel");
  cudaLaunchConfig_t launch{};
  launch.gridDim = cluster_size;
  launch.blockDim = threads;
  launch.dynamicSmemBytes = shared_bytes;
  int clusters = 0;
  cuda::check(cudaOccupancyMaxActiveClusters(&clusters, wgmma_product, &launch), "sizing the wgmma kernel's grid");
  return larger(clusters, 1);
}

void launch_wgmma_product(ProductJob const& job, Index slots, PaceCounters* pace, cudaStream_t stream) {
  cuda::check(cudaMemsetAsync(pace, 0, sizeof *pace, stream), "zeroing the pace counters");
  wgmma_product<<<grid_of(cluster_size * smaller(slots, job.num_units())), threads, shared_bytes, stream>>>(job, pace);
  cuda::check(cudaGetLastError(), "launching the product");
}

}  // namespace bitkin::grm_detail
