// The product on Hopper. A persistent cluster of two thread blocks computes one 256 x 256 block of C after another, 128
// rows each. In each thread block, a producer thread fills a ring of stages through TMA and two consumer warpgroups
// multiply. The columns are multicast, because L2 lacks the bandwidth for each thread block to load them separately.

#include "worklets/grm/cuda/cluster_throttle.cuh"
#include "worklets/grm/cuda/hopper.cuh"
#include "worklets/grm/cuda/launchers.hpp"

namespace bitkin::grm_detail {
namespace {

constexpr int cluster_size = 2;
constexpr int own_rows = block_side / cluster_size;
constexpr int warpgroup_rows = 64;
constexpr int warpgroup_warps = 4;
constexpr int consumer_warps = own_rows / warpgroup_rows * warpgroup_warps;
constexpr int threads = (consumer_warps + 1) * warp_size;

constexpr int matrix_bytes = group_samples * slice_variants / 8;
constexpr int sample_bytes = step_variants / 8;
constexpr int half_bytes = own_rows * sample_bytes;
/// A stage holds one step of the thread block's own rows, followed by both halves of the columns.
constexpr int stage_bytes = 3 * half_bytes;
constexpr int stages = 224 * 1024 / stage_bytes;
constexpr int shared_bytes = stages * (stage_bytes + 2 * sizeof(std::uint64_t));

using Sums = int[hopper::sums_per_thread];

/// The shuffle tells the compiler that the value is warp-uniform; otherwise it serializes the wgmma instructions.
__device__ inline int warp_number() { return __shfl_sync(all_lanes, threadIdx.x / warp_size, 0); }

/// A position in the ring of stages.
class Ring {
 public:
  __device__ explicit Ring(std::uint32_t base) : base_(base) {}

  __device__ std::uint32_t rows() const { return base_ + stage_ * stage_bytes; }
  __device__ std::uint32_t columns() const { return rows() + half_bytes; }
  /// This barrier completes when the stage's data has arrived.
  __device__ std::uint32_t full() const { return base_ + stages * stage_bytes + 16 * stage_; }
  /// This barrier completes when every consumer warp of the cluster has finished reading the stage.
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

__device__ void produce(ProductJob const& job, WorkUnit const& work, int rank, Ring& ring, ClusterThrottle& throttle) {
  Index const words_per_step = job.planes.words_per_step();
  Index const slice = work.steps.begin * step_slices;
  for (int number = 0; number < job.product.num_terms; ++number) {
    Term const term = job.product.term(number);
    std::uint32_t const* rows = job.planes.at(term.row_plane, work.row + rank * own_rows, slice);
    std::uint32_t const* columns = job.planes.at(term.column_plane, work.column + rank * own_rows, slice);
#pragma unroll 1
    for (Index step = 0; step < work.steps.size(); ++step, rows += words_per_step, columns += words_per_step) {
      if (rank == 0) throttle.step();
      hopper::wait_barrier(ring.empty(), ring.parity() ^ 1);
      hopper::arrive_expecting(ring.full(), stage_bytes);
      hopper::multicast_copy(ring.columns() + rank * half_bytes, columns, half_bytes, ring.full());
      hopper::copy(ring.rows(), rows, half_bytes, ring.full());
      ring.advance();
    }
  }
}

/// A consumer warpgroup's position in the pipeline.
class Consumer {
 public:
  __device__ explicit Consumer(Ring ring) : ring_(ring), warpgroup_(warp_number() / warpgroup_warps) {}

  /// Accumulates the next `count` wgmma instructions. Each stage is released once the next one is under way.
  __device__ void add(Sums& sums, int count) {
    std::uint32_t finished = 0;
    hopper::fence_sums(sums);
#pragma unroll 1
    do {
      if (part_ == 0) hopper::wait_barrier(ring_.full(), ring_.parity());
      int const parts = part_ == 0 && count >= step_parts ? start<step_parts>(sums) : start<1>(sums);
      count -= parts;
      part_ += parts;
      release_stage(finished);
      finished = 0;
      if (part_ < step_parts) continue;
      part_ = 0;
      finished = ring_.empty();
      ring_.advance();
    } while (count > 0);
    hopper::wait_for_products<0>();
    hopper::fence_sums(sums);
    release_stage(finished);
  }

 private:
  static constexpr int step_parts = step_variants / wgmma_variants;
  static constexpr int part_bytes = wgmma_variants / slice_variants * matrix_bytes;

  /// Issues `Parts` instructions, and waits for all earlier ones.
  template <int Parts>
  __device__ int start(Sums& sums) const {
    auto const descriptor = [&](std::uint32_t address) {
      return hopper::descriptor(address + part_ * part_bytes, matrix_bytes, step_slices * matrix_bytes);
    };
    std::uint64_t const rows = descriptor(ring_.rows() + warpgroup_ * warpgroup_rows * sample_bytes);
    std::uint64_t const columns = descriptor(ring_.columns());
    hopper::begin_products();
#pragma unroll
    for (int p = 0; p < Parts; ++p) hopper::multiply(sums, rows + p * part_bytes / 16, columns + p * part_bytes / 16);
    hopper::commit_products();
    hopper::wait_for_products<1>();
    return Parts;
  }

  /// Does nothing if `barrier` is 0.
  static __device__ void release_stage(std::uint32_t barrier) {
    int const lane = threadIdx.x % warp_size;
    if (barrier != 0 && lane < cluster_size) hopper::arrive_remote(lane, barrier);
  }

  Ring ring_;
  int warpgroup_;
  /// The number of instructions already issued for the current stage.
  int part_ = 0;
};

__device__ void multiply(ProductJob const& job, WorkUnit const& work, int rank, Consumer& consumer) {
  Sums sums = {};
  auto const scale = [&](std::uint32_t factor) {
#pragma unroll
    for (int& sum : sums) sum = times(sum, factor);
  };
  job.walk<wgmma_variants>(work.steps, scale, [&](int count) { consumer.add(sums, count); });

  int const lane = threadIdx.x % warp_size;
  Index const row = work.row + rank * own_rows + threadIdx.x / warp_size * 16 + lane / 4;
  with_adder(job, row, work.column + lane % 4 * 2, lane, [&](auto const& add) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      if (row - lane / 4 + 8 * half >= job.sums.rows.end) break;
#pragma unroll
      for (int group = 0; group < block_side / 8; ++group) {
        add(8 * half, 8 * group, sums[4 * group + 2 * half], sums[4 * group + 2 * half + 1]);
      }
    }
  });
}

__global__ void __cluster_dims__(cluster_size, 1, 1) __launch_bounds__(threads, 1)
    wgmma_product(ProductJob const job, ThrottleCounters* throttle_counters) {
  extern __shared__ __align__(128) std::uint8_t shared[];
  Ring ring(shared_address(shared));
  if (threadIdx.x == 0) {
    Ring each = ring;
    for (int stage = 0; stage < stages; ++stage, each.advance()) {
      hopper::init_barrier(each.full(), 1);
      hopper::init_barrier(each.empty(), cluster_size * consumer_warps);
    }
    hopper::publish_barriers();
  }
  hopper::cluster_sync();

  int const rank = blockIdx.x % cluster_size;
  Index const first = blockIdx.x / cluster_size;
  Index const clusters = gridDim.x / cluster_size;
  Index const units = job.num_units();
  if (warp_number() < consumer_warps) {
    Consumer consumer(ring);
    for (Index unit = first; unit < units; unit += clusters) multiply(job, job.unit(unit), rank, consumer);
  } else if (threadIdx.x % warp_size == 0) {
    ClusterThrottle throttle(throttle_counters, static_cast<unsigned>(clusters));
    for (Index unit = first; unit < units; unit += clusters) produce(job, job.unit(unit), rank, ring, throttle);
    throttle.end();
  }
  // Do not exit while the other thread block may still arrive at this one's barriers.
  hopper::cluster_sync();
}

}  // namespace

Index wgmma_concurrent_blocks() {
  cuda::check(cudaFuncSetAttribute(wgmma_product, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
              "reserving shared memory for the wgmma kernel");
  cudaLaunchConfig_t launch{};
  launch.gridDim = cluster_size;
  launch.blockDim = threads;
  launch.dynamicSmemBytes = shared_bytes;
  int clusters = 0;
  cuda::check(cudaOccupancyMaxActiveClusters(&clusters, wgmma_product, &launch), "sizing the wgmma kernel's grid");
  return max(clusters, 1);
}

void launch_wgmma_product(ProductJob const& job, Index clusters, ThrottleCounters* throttle_counters,
                          cudaStream_t stream) {
  cuda::check(cudaMemsetAsync(throttle_counters, 0, sizeof *throttle_counters, stream),
              "zeroing the throttle counters");
  wgmma_product<<<grid_of(cluster_size * min(clusters, job.num_units())), threads, shared_bytes, stream>>>(
      job, throttle_counters);
  cuda::check(cudaGetLastError(), "launching the product");
}

}  // namespace bitkin::grm_detail
