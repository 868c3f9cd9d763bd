#pragma once

// Two ways for a warp to accumulate `side` x `side` popcounts over 256 variants, in `passes` calls. An operand is
// stored in shared memory as [group of 8 samples][2 slices][128 bytes].

#include "worklets/grm/cuda/warp.cuh"

#include <mma.h>

namespace bitkin::grm_detail {

inline constexpr int stage_slices = 2;
inline constexpr int matrix_bytes = group_samples * slice_variants / 8;
inline constexpr int sample_bytes = stage_slices * slice_variants / 8;

/// Turing's tensor cores count the bits of a XOR b. Later GPUs count those of a AND b.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
inline constexpr bool counts_xor = true;
#else
inline constexpr bool counts_xor = false;
#endif

struct MmaSync {
  static constexpr int side = 16;
  static constexpr int sums_per_lane = 8;
  static constexpr int passes = 1;

  struct Matrices {
    std::uint32_t x[4];
  };
  using Rows = Matrices;
  using Columns = Matrices;
  struct Sums {
    int x[sums_per_lane];
  };

  /// The instruction takes its rows slice by slice and its columns group by group.
  static __device__ Rows load_rows(std::uint8_t const* operand, int lane) {
    return load(operand + (lane / 8 % 2 * stage_slices + lane / 16) * matrix_bytes + lane % 8 * 16);
  }
  static __device__ Columns load_columns(std::uint8_t const* operand, int lane) { return load(operand + lane * 16); }

  static __device__ void multiply(Sums& sums, Rows const& a, Columns const& b, int /*pass*/) {
#pragma unroll
    for (int group = 0; group < 2; ++group) {
      int* const c = sums.x + 4 * group;
#if __CUDA_ARCH__ >= 800
      asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
          "{%0,%1,%2,%3};"
          : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
          : "r"(a.x[0]), "r"(a.x[1]), "r"(a.x[2]), "r"(a.x[3]), "r"(b.x[2 * group]), "r"(b.x[2 * group + 1]));
#else
#pragma unroll
      for (int part = 0; part < 4; ++part) {
        asm("mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+r"(c[part % 2 * 2]), "+r"(c[part % 2 * 2 + 1])
            : "r"(a.x[part]), "r"(b.x[2 * group + part / 2]));
      }
#endif
    }
  }

  /// Calls add(row, column, first, second) for each pair of adjacent accumulators in this lane.
  template <class Add>
  static __device__ void for_each_pair(Sums const& sums, int lane, int* /*scratch*/, Add const& add) {
#pragma unroll
    for (int pair = 0; pair < 4; ++pair) {
      add(lane / 4 + pair % 2 * 8, pair / 2 * 8 + lane % 4 * 2, sums.x[2 * pair], sums.x[2 * pair + 1]);
    }
  }

 private:
  static __device__ Matrices load(std::uint8_t const* lane_row) {
    Matrices m;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(m.x[0]), "=r"(m.x[1]), "=r"(m.x[2]), "=r"(m.x[3])
                 : "r"(shared_address(lane_row))
                 : "memory");
    return m;
  }
};

struct Wmma {
  static constexpr int side = 8;
  static constexpr int sums_per_lane = 2;
  static constexpr int passes = stage_slices;

  template <class Use, class Layout>
  struct Operand {
    nvcuda::wmma::fragment<Use, side, side, slice_variants, nvcuda::wmma::experimental::precision::b1, Layout>
        slices[stage_slices];
  };
  using Rows = Operand<nvcuda::wmma::matrix_a, nvcuda::wmma::row_major>;
  using Columns = Operand<nvcuda::wmma::matrix_b, nvcuda::wmma::col_major>;
  using Sums = nvcuda::wmma::fragment<nvcuda::wmma::accumulator, side, side, slice_variants, int>;

  static __device__ Rows load_rows(std::uint8_t const* operand, int /*lane*/) { return load<Rows>(operand); }
  static __device__ Columns load_columns(std::uint8_t const* operand, int /*lane*/) { return load<Columns>(operand); }

  static __device__ void multiply(Sums& sums, Rows const& a, Columns const& b, int pass) {
#if __CUDA_ARCH__ >= 800
    constexpr auto operation = nvcuda::wmma::experimental::bmmaBitOpAND;
#else
    constexpr auto operation = nvcuda::wmma::experimental::bmmaBitOpXOR;
#endif
    nvcuda::wmma::bmma_sync(sums, a.slices[pass], b.slices[pass], sums, operation);
  }

  /// The layout of a fragment is unspecified, so it is stored to 64 ints of `scratch` and read back.
  template <class Add>
  static __device__ void for_each_pair(Sums const& sums, int lane, int* scratch, Add const& add) {
    nvcuda::wmma::store_matrix_sync(scratch, sums, side, nvcuda::wmma::mem_row_major);
    __syncwarp();
    add(lane / 4, lane % 4 * 2, scratch[2 * lane], scratch[2 * lane + 1]);
    __syncwarp();
  }

 private:
  template <class Loaded>
  static __device__ Loaded load(std::uint8_t const* operand) {
    Loaded loaded;
#pragma unroll
    for (int s = 0; s < stage_slices; ++s) {
      nvcuda::wmma::load_matrix_sync(loaded.slices[s], operand + s * matrix_bytes, slice_variants);
    }
    return loaded;
  }
};

}  // namespace bitkin::grm_detail
