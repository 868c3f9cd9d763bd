// The product on 8-bit tensor cores, for GPUs on which the 1-bit instructions are emulated. The operands stay packed in
// global and shared memory, and are expanded to bytes in registers.

#include "worklets/grm/cuda/launchers.hpp"
#include "worklets/grm/cuda/warp_tile.cuh"

namespace bitkin::grm_detail {
namespace {

/// The m16n8k32 instruction takes its operands in the same registers as MmaSync's. A pass multiplies one field of
/// `Bits` bits from each of their bytes.
template <int Bits>
struct MmaInt8 : MmaSync {
  static constexpr int passes = 8 / Bits;

  static __device__ void multiply([[maybe_unused]] Sums& sums, [[maybe_unused]] Rows const& a,
                                  [[maybe_unused]] Columns const& b, [[maybe_unused]] int pass) {
#if __CUDA_ARCH__ >= 800
    auto const field = [pass](std::uint32_t word) { return word >> pass * Bits & 0x01010101U * ((1U << Bits) - 1); };
#pragma unroll
    for (int group = 0; group < 2; ++group) {
      int* const c = sums.x + 4 * group;
      asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
          : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
          : "r"(field(a.x[0])), "r"(field(a.x[1])), "r"(field(a.x[2])), "r"(field(a.x[3])), "r"(field(b.x[2 * group])),
            "r"(field(b.x[2 * group + 1])));
    }
#endif
  }
};

}  // namespace

void launch_int8_product(ProductJob const& job, cudaStream_t stream) {
  constexpr std::size_t shape = default_shape(100);
  job.product.is_of_dosages() ? launch_tiles<WarpTile<MmaInt8<2>, shape, true>>(job, stream)
                              : launch_tiles<WarpTile<MmaInt8<1>, shape, true>>(job, stream);
}

}  // namespace bitkin::grm_detail
