#pragma once

// The Hopper instructions that the wgmma kernel uses. Shared memory is passed as a 32-bit shared-space address.

#include "worklets/grm/cuda/warp.cuh"

namespace bitkin::grm_detail::hopper {

__device__ inline void init_barrier(std::uint32_t barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

/// Makes new barriers visible to the cluster and its copy engines; a cluster_sync must follow.
__device__ inline void publish_barriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

__device__ inline void cluster_sync() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

/// Waits until the phase of this parity is complete. On a new barrier, parity 1 counts as complete.
__device__ inline void wait_barrier(std::uint32_t barrier, std::uint32_t parity) {
  asm volatile(
      "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }" ::"r"(
          barrier),
      "r"(parity)
      : "memory");
}

__device__ inline void arrive_expecting(std::uint32_t barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

/// Arrives at the barrier with this address in thread block `rank` of the cluster.
__device__ inline void arrive_remote(int rank, std::uint32_t barrier) {
  asm volatile(
      "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [remote]; "
      "}" ::"r"(barrier),
      "r"(rank)
      : "memory");
}

/// A TMA copy of contiguous bytes, which count towards the barrier's expected transaction bytes.
__device__ inline void copy(std::uint32_t to, void const* from, int bytes, std::uint32_t barrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
               "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(barrier)
               : "memory");
}

/// A TMA copy into both thread blocks of a cluster of two, which reads L2 only once.
__device__ inline void multicast_copy(std::uint32_t to, void const* from, int bytes, std::uint32_t barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], %2, [%3], "
      "%4;" ::"r"(to),
      "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(barrier), "h"(std::uint16_t{3})
      : "memory");
}

/// The descriptor of an unswizzled operand whose 128-byte matrices are `slice_stride` bytes apart along the variants
/// and `group_stride` bytes apart along the samples. Adding 1 to the descriptor advances the operand by 16 bytes.
__device__ inline std::uint64_t descriptor(std::uint32_t address, int slice_stride, int group_stride) {
  return (address & 0x3FFFFU) >> 4 | std::uint64_t(slice_stride >> 4) << 16 | std::uint64_t(group_stride >> 4) << 32;
}

inline constexpr int sums_per_thread = 128;

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commit_products() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits until at most `Pending` committed groups are unfinished.
template <int Pending>
__device__ inline void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Keeps the compiler from moving accesses to the accumulators across this point.
__device__ inline void fence_sums(int (&sums)[sums_per_thread]) {
#pragma unroll
  for (int i = 0; i < sums_per_thread; ++i) asm volatile("" : "+r"(sums[i])::"memory");
}

#define BITKIN_4_SUMS(i) "+r"(sums[i]), "+r"(sums[(i) + 1]), "+r"(sums[(i) + 2]), "+r"(sums[(i) + 3])
#define BITKIN_16_SUMS(i) BITKIN_4_SUMS(i), BITKIN_4_SUMS((i) + 4), BITKIN_4_SUMS((i) + 8), BITKIN_4_SUMS((i) + 12)
#define BITKIN_64_SUMS(i) \
  BITKIN_16_SUMS(i), BITKIN_16_SUMS((i) + 16), BITKIN_16_SUMS((i) + 32), BITKIN_16_SUMS((i) + 48)

/// A warpgroup asynchronously accumulates 64 x 256 popcounts of AND over 256 variants. In warp w and lane 4g + t,
/// sums[4c + 2h + e] holds row 16w + 8h + g, column 8c + 2t + e.
__device__ inline void multiply(int (&sums)[sums_per_thread], std::uint64_t rows, std::uint64_t columns) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n256k256.s32.b1.b1.and.popc {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, "
      "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "
      "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, "
      "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, "
      "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
      "}, %128, %129, 1;"
      : BITKIN_64_SUMS(0), BITKIN_64_SUMS(64)
      : "l"(rows), "l"(columns));
}

#undef BITKIN_64_SUMS
#undef BITKIN_16_SUMS
#undef BITKIN_4_SUMS

}  // namespace bitkin::grm_detail::hopper
