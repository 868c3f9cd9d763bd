// The integer product on the 8-bit tensor cores. Each integer is cut into signed bytes, its slices, which become
// columns of their own. The calls stay at two bits in memory, and are expanded to bytes in registers.

#include "core/cuda/warp.cuh"
#include "worklets/product/cuda/tensor_product.hpp"

#include <cuda_pipeline.h>

namespace bitkin::product_detail {
namespace {

using cuda::warp_size;

constexpr int block_warps = 8;
constexpr int block_threads = block_warps * warp_size;
/// A stage has four steps. A step takes 64 samples of a transposed product, and 32 variants of a plain one.
constexpr int stage_steps = 4;
/// With at most 2^14 for each term, this many stages cannot overflow 32 bits.
constexpr Index max_stages = 512;

/// The genotypes of one stage.
template <bool Transposed>
struct Stage {
  static constexpr int variants = Transposed ? 256 : 128;
  static constexpr int row_bytes = Transposed ? 64 : 128;
  static constexpr int terms = Transposed ? 4 * row_bytes : variants;
  static constexpr int outputs = Transposed ? variants : 4 * row_bytes;

  /// Where 16 bytes of a row lie. The swizzle spreads eight rows over all banks of shared memory.
  static __device__ unsigned place(unsigned row, unsigned piece) {
    return row * row_bytes + 16 * (piece ^ (Transposed ? row / 2 % 4 : row % 8));
  }
};

/// Slice s of column c is column s x columns + c of the bytes. Those come in tiles of eight, and a thread block takes a
/// group of tiles. For each group, step and tile, a lane has 16 bytes: its operands of two instructions.
struct Slices {
  uint4* data;
  int count;
  int groups;
  int tiles;
  Index stages;

  __host__ __device__ Index size() const { return groups * stages * stage_steps * tiles * warp_size; }
};

template <bool Transposed>
__global__ void __launch_bounds__(block_threads) slice(IntegerProduct const product, Slices const slices) {
  Index const at = Index{blockIdx.x} * block_threads + threadIdx.x;
  if (at >= slices.size()) return;
  int const lane = threadIdx.x % warp_size;
  Index const steps = slices.stages * stage_steps;
  Index const step = at / warp_size / slices.tiles % steps;
  auto const tile =
      static_cast<int>(at / warp_size / slices.tiles / steps * slices.tiles + at / warp_size % slices.tiles);
  auto const columns = static_cast<int>(product.columns());
  int const number = (8 * tile + lane / 4) / columns;
  int const column = (8 * tile + lane / 4) % columns;
  std::uint32_t words[4] = {};
#pragma unroll
  for (int w = 0; w < 4; ++w) {
#pragma unroll
    for (int b = 0; b < 4; ++b) {
      // This is the order in which `multiply` finds the calls in its registers.
      Index const term = Transposed ? 64 * step + 16 * (lane % 4) + 4 * b + w
                                    : 32 * step + 16 * (w % 2) + 8 * (b / 2) + 2 * (lane % 4) + b % 2;
      if (number >= slices.count || term >= (Transposed ? product.num_samples : product.num_variants)) continue;
      Integer const value = (Transposed ? product.of_samples
                             : w < 2    ? product.of_dosages
                                        : product.of_missing)(term, column);
      // The offset turns digits from -128 to 127 into plain bytes.
      words[w] |= (static_cast<std::uint32_t>((value + 0x8080808080808080U) >> 8 * number & 0xFFU) ^ 0x80U) << 8 * b;
    }
  }
  slices.data[at] = {words[0], words[1], words[2], words[3]};
}

/// Adds 16 rows x 32 unsigned bytes times 32 x 8 signed ones.
__device__ inline void add_tile(int (&c)[4], std::uint32_t const (&a)[4], std::uint32_t b0, std::uint32_t b1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
  for (int part = 0; part < 4; ++part) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(c[part % 2 * 2]), "+r"(c[part % 2 * 2 + 1])
        : "r"(a[part]), "r"(part < 2 ? b0 : b1));
  }
#endif
}

/// Loads 16 bytes of 32 rows, one for each lane, in the arrangement of the tensor cores or in its transpose.
template <bool AlongRows>
__device__ inline void load_rows(std::uint32_t (&words)[4], std::uint8_t const* lane_row) {
  auto const address = static_cast<std::uint32_t>(__cvta_generic_to_shared(lane_row));
  if constexpr (AlongRows) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  }
}

/// X and M of 16 calls, at two bits each.
struct Fields {
  std::uint32_t planes[2];

  __device__ explicit Fields(std::uint32_t codes) {
    std::uint32_t const high = codes >> 1;
    planes[0] = (~codes & 0x55555555U) + (~codes & ~high & 0x55555555U);
    planes[1] = codes & ~high & 0x55555555U;
  }
};

/// A warp has 32 variants. sums[2 x plane + half] has those of X or M for the first or second 16.
template <int Tiles, int Planes>
__device__ inline void transposed_step(int (&sums)[4][Tiles][4], std::uint32_t const (&words)[4],
                                       uint4 const (&b)[Tiles]) {
  Fields const rows[] = {Fields(words[0]), Fields(words[1]), Fields(words[2]), Fields(words[3])};
#pragma unroll
  for (int pair = 0; pair < 2; ++pair) {
#pragma unroll
    for (int m = 0; m < 2 * Planes; ++m) {
      std::uint32_t a[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) a[i] = rows[m % 2 * 2 + i % 2].planes[m / 2] >> (4 * pair + i / 2 * 2) & 0x03030303U;
#pragma unroll
      for (int t = 0; t < Tiles; ++t) add_tile(sums[m][t], a, pair == 0 ? b[t].x : b[t].z, pair == 0 ? b[t].y : b[t].w);
    }
  }
}

/// A warp has 64 samples. sums[j] has every fourth from j on, times 4^j, since the calls are masked but not shifted.
template <int Tiles, int Planes>
__device__ inline void plain_step(int (&sums)[4][Tiles][4], std::uint32_t const (&words)[4], uint4 const (&b)[Tiles]) {
  // Each of these has the same four samples at four variants.
  Fields const bytes[] = {
      Fields(__byte_perm(words[0], words[1], 0x6420)), Fields(__byte_perm(words[0], words[1], 0x7531)),
      Fields(__byte_perm(words[2], words[3], 0x6420)), Fields(__byte_perm(words[2], words[3], 0x7531))};
#pragma unroll
  for (int plane = 0; plane < Planes; ++plane) {
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      std::uint32_t a[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) a[i] = bytes[i].planes[plane] & 0x03030303U << 2 * j;
#pragma unroll
      for (int t = 0; t < Tiles; ++t)
        add_tile(sums[j][t], a, plane == 0 ? b[t].x : b[t].z, plane == 0 ? b[t].y : b[t].w);
    }
  }
}

template <bool Transposed, int Tiles>
constexpr int stage_bytes =
    Stage<Transposed>::variants* Stage<Transposed>::row_bytes + stage_steps* Tiles* warp_size * 16;

/// blockIdx.x is a group of tiles and a range of outputs, with the groups adjacent so that they share the genotypes
/// through L2. blockIdx.y is a range of stages.
template <bool Transposed, int Tiles>
__global__ void __launch_bounds__(block_threads, Tiles == 1 ? 4 : 1)
    multiply(IntegerProduct const product, Slices const slices, Index block_stages) {
  using Shape = Stage<Transposed>;
  extern __shared__ uint4 memory[];
  int const lane = threadIdx.x % warp_size;
  int const warp = threadIdx.x / warp_size;
  int const group = blockIdx.x % slices.groups;
  Index const first_output = Index{blockIdx.x} / slices.groups * Shape::outputs;
  Range const stages = piece_of({0, slices.stages}, block_stages, blockIdx.y);
  constexpr int operands = stage_steps * Tiles * warp_size;
  auto const operands_of = [&](Index stage) { return memory + stage % 2 * (stage_bytes<Transposed, Tiles> / 16); };
  auto const rows_of = [&](Index stage) { return reinterpret_cast<std::uint8_t*>(operands_of(stage) + operands); };

  auto const fetch = [&](Index stage) {
    constexpr int pieces = Shape::row_bytes / 16;
    // Whatever lies past the end is replaced by other calls, which meet zeros or go to outputs that are dropped.
    Index const byte =
        min((Transposed ? stage * Shape::terms : first_output) / 4 + threadIdx.x % pieces * 16, product.pitch() - 16);
    Index const top = Transposed ? first_output : stage * Shape::terms;
    std::uint8_t const* const from = product.rows + top * product.pitch() + byte;
    auto const last = static_cast<unsigned>(min(product.num_variants - 1 - top, Shape::variants));
#pragma unroll
    for (unsigned row = threadIdx.x / pieces, i = 0; i < Shape::variants * pieces / block_threads;
         ++i, row += block_threads / pieces)
      __pipeline_memcpy_async(rows_of(stage) + Shape::place(row, threadIdx.x % pieces),
                              from + ::min(row, last) * static_cast<unsigned>(product.pitch()), 16);
#pragma unroll
    for (int i = 0; i < operands; i += block_threads) {
      if (i + threadIdx.x < operands)
        __pipeline_memcpy_async(operands_of(stage) + i + threadIdx.x,
                                slices.data + (group * slices.stages + stage) * operands + i + threadIdx.x, 16);
    }
    __pipeline_commit();
  };

  int sums[4][Tiles][4] = {};
  auto const add_stage = [&](Index stage, auto planes) {
#pragma unroll
    for (int step = 0; step < stage_steps; ++step) {
      std::uint32_t words[4];
      load_rows<Transposed>(words, rows_of(stage) + (Transposed ? Shape::place(threadIdx.x, step)
                                                                : Shape::place(32 * step + lane, warp)));
      uint4 b[Tiles];
#pragma unroll
      for (int t = 0; t < Tiles; ++t) b[t] = operands_of(stage)[(step * Tiles + t) * warp_size + lane];
      Transposed ? transposed_step<Tiles, decltype(planes)::value>(sums, words, b)
                 : plain_step<Tiles, decltype(planes)::value>(sums, words, b);
    }
  };
  fetch(stages.begin);
  for (Index stage = stages.begin; stage < stages.end; ++stage) {
    __pipeline_wait_prior(0);
    __syncthreads();
    if (stage + 1 < stages.end) fetch(stage + 1);
    product.has_missing ? add_stage(stage, std::integral_constant<int, 2>())
                        : add_stage(stage, std::integral_constant<int, 1>());
  }

  auto const columns = static_cast<int>(product.columns());
#pragma unroll
  for (int i = 0; i < 2 * Tiles; ++i) {
    int const sliced = 8 * (group * Tiles + i / 2) + 2 * (lane % 4) + i % 2;
    int const number = sliced / columns;
    if (number >= slices.count) continue;
#pragma unroll
    for (int r = 0; r < 8; ++r) {
      int const sum = sums[r / 2][i / 2][r % 2 * 2 + i % 2];
      Index const output = first_output + (Transposed ? 32 * warp + r % 4 * 8 + lane / 4
                                                      : 64 * warp + 8 * (lane / 4) + r % 2 * 4 + r / 2);
      if (sum == 0 || output >= (Transposed ? product.num_variants : product.num_samples)) continue;
      Rows<Integer> const& to = !Transposed ? product.of_samples : r < 4 ? product.of_dosages : product.of_missing;
      atomicAdd(&to(output, sliced - number * columns), static_cast<Integer>(Index{Transposed ? sum : sum >> r / 2 * 2})
                                                            << 8 * number);
    }
  }
}

template <bool Transposed, int Tiles>
void launch(IntegerProduct const& product, Slices slices, int multiprocessors, cudaStream_t stream) {
  using Shape = Stage<Transposed>;
  slices.stages = ceil_div(Transposed ? product.num_samples : product.num_variants, Shape::terms);
  slice<Transposed>
      <<<cuda::grid_of(ceil_div(slices.size(), block_threads)), block_threads, 0, stream>>>(product, slices);

  // Each range of stages adds its sums to memory, and the last wave of thread blocks may be nearly empty.
  Index const blocks =
      slices.groups * ceil_div(Transposed ? product.num_variants : product.num_samples, Shape::outputs);
  auto const time = [&](Index ranges) {
    return ceil_div(blocks * ranges, multiprocessors * (Tiles == 1 ? 4 : 1)) * (ceil_div(slices.stages, ranges) + 6);
  };
  Index const fewest = ceil_div(slices.stages, max_stages);
  Index ranges = fewest;
  for (Index more = fewest + 1; more <= min(fewest + 255, slices.stages); ++more)
    ranges = time(more) < time(ranges) ? more : ranges;
  Index const block_stages = ceil_div(slices.stages, ranges);

  constexpr int bytes = 2 * stage_bytes<Transposed, Tiles>;
  static_assert(bytes <= 64 << 10, "that is all that Turing has");
  cuda::check(cudaFuncSetAttribute(multiply<Transposed, Tiles>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
              "reserving shared memory");
  multiply<Transposed, Tiles>
      <<<cuda::grid_of(blocks, ceil_div(slices.stages, block_stages)), block_threads, bytes, stream>>>(product, slices,
                                                                                                       block_stages);
  cuda::check(cudaGetLastError(), "launching the product");
}

template <int Tiles>
void launch_either(IntegerProduct const& product, Slices const& slices, int multiprocessors, cudaStream_t stream) {
  (product.is_transposed ? launch<true, Tiles> : launch<false, Tiles>)(product, slices, multiprocessors, stream);
}

}  // namespace

void launch_tensor_product(IntegerProduct const& product, Integer largest, std::byte* slices, int multiprocessors,
                           cudaStream_t stream) {
  int count = 1;
  while (count < 8 && largest > 0x7F7F7F7F7F7F7F7FU >> 8 * (8 - count)) ++count;
  Index const all_tiles = ceil_div(count * product.columns(), 8);
  // Unpacking the genotypes for a group costs about as much as two tiles.
  auto const cost = [&](int tiles) { return ceil_div(all_tiles, tiles) * (tiles + 2); };
  int tiles = 1;
  for (int const more : {3, 5, 6, 8}) tiles = cost(more) < cost(tiles) ? more : tiles;
  Slices const layout{reinterpret_cast<uint4*>(slices), count, static_cast<int>(ceil_div(all_tiles, tiles)), tiles};
  (tiles == 1   ? launch_either<1>
   : tiles == 3 ? launch_either<3>
   : tiles == 5 ? launch_either<5>
   : tiles == 6 ? launch_either<6>
                : launch_either<8>)(product, layout, multiprocessors, stream);
}

}  // namespace bitkin::product_detail
