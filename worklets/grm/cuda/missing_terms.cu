// D and u of arithmetic.hpp. Both add up, for every sample, a 64-bit term that depends on its code at each variant of a
// list. As a product on 8-bit tensor cores: the samples are the rows, the listed variants the inner dimension, and the
// eight bytes of their weights the columns. With v = 0, 1, 2 for the dosage and 3 for a missing call,
//
//   term = v * mean + [missing] * (half_square - 3 mean)     (modulo 2^64)

#include <bitkin/worklets/grm/cuda/launchers.hpp>
#include <bitkin/worklets/grm/cuda/warp.cuh>

namespace bitkin::grm_detail {
namespace {

constexpr int warps = 4;
constexpr int threads = warps * warp_size;
constexpr int warp_samples = 256;
constexpr int strip_samples = warps * warp_samples;
/// A strip of a slab stays in L2 while all rows visit it. Also the most that 32-bit sums of byte products can take.
constexpr Index slab_variants = 65536;
constexpr int window_items = 1024;
constexpr int items_per_step = 16;

struct Window {
  /// Variants, counted from the slab's first.
  uint4 items[window_items / 4];
  /// [four items][byte of the weights]: x for v, y for [missing]; a byte of each an item.
  uint2 weights[window_items / 4][8];
};

/// Byte c of words[r] trades places with byte r of words[c].
__device__ inline void transpose_bytes(std::uint32_t (&words)[4]) {
  std::uint32_t const low01 = __byte_perm(words[0], words[1], 0x5140);
  std::uint32_t const high01 = __byte_perm(words[0], words[1], 0x7362);
  std::uint32_t const low23 = __byte_perm(words[2], words[3], 0x5140);
  std::uint32_t const high23 = __byte_perm(words[2], words[3], 0x7362);
  words[0] = __byte_perm(low01, low23, 0x5410);
  words[1] = __byte_perm(low01, low23, 0x7632);
  words[2] = __byte_perm(high01, high23, 0x5410);
  words[3] = __byte_perm(high01, high23, 0x7632);
}

/// sums (16 x 8) += [dosages | missing] (16 x 32) * weights (32 x 8), on unsigned bytes.
__device__ inline void multiply_bytes(std::uint32_t (&sums)[4], uint2 dosages, uint2 missing, uint2 weights) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(dosages.x), "r"(dosages.y), "r"(missing.x), "r"(missing.y), "r"(weights.x), "r"(weights.y));
#else
  auto const quarter = [](std::uint32_t* pair, std::uint32_t a, std::uint32_t b) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(pair[0]), "+r"(pair[1])
        : "r"(a), "r"(b));
  };
  quarter(sums, dosages.x, weights.x);
  quarter(sums, missing.x, weights.y);
  quarter(sums + 2, dosages.y, weights.x);
  quarter(sums + 2, missing.y, weights.y);
#endif
}

/// One warp's sums over 256 samples. Lane 4g + t loads samples 32g to 32g + 31 of the step's items 4t to 4t + 3, and
/// ends up with bytes 2t and 2t + 1 of their sums.
class StripSums {
 public:
  __device__ StripSums(Chunk const& chunk, Index first_variant, Range strip)
      : weights_(chunk.weights + first_variant),
        pitch_(static_cast<std::uint32_t>(chunk.pitch)),
        first_sample_(strip.begin + threadIdx.x / 4 * 32),
        end_sample_(strip.end),
        rows_(chunk.rows + first_variant * chunk.pitch + (first_sample_ < strip.end ? first_sample_ / 4 : 0)) {}

  /// The whole block adds the first `count` items of the window.
  template <bool SampleTerms>
  __device__ void add(Window& window, int count) {
    int const steps = (count + items_per_step - 1) / items_per_step;
    __syncthreads();
    for (int quad = threadIdx.x; quad < 4 * steps; quad += threads) spread_weights<SampleTerms>(window, quad, count);
    __syncthreads();
    if (__any_sync(all_lanes, first_sample_ < end_sample_)) multiply(window, steps);
    __syncthreads();
  }

  /// Adds the sum of each sample s to to[s - origin].
  __device__ void flush(Fixed* to, Index origin) const {
    int const t = threadIdx.x % 4;
#pragma unroll
    for (int byte = 0; byte < 8; ++byte) {
      Fixed parts[4];
#pragma unroll
      for (int field = 0; field < 4; ++field) {
        std::uint32_t const* const pair = sums_[byte][field / 2] + 2 * (field % 2);
        parts[field] = ((pair[0] >> 2 * field) + (Fixed{pair[1] >> 2 * field} << 8)) << 16 * t;
      }
      // Lane t of the four collects field t.
      Fixed const low =
          (t % 2 != 0 ? parts[1] : parts[0]) + __shfl_xor_sync(all_lanes, t % 2 != 0 ? parts[0] : parts[1], 1);
      Fixed const high =
          (t % 2 != 0 ? parts[3] : parts[2]) + __shfl_xor_sync(all_lanes, t % 2 != 0 ? parts[2] : parts[3], 1);
      Fixed const sum = (t >= 2 ? high : low) + __shfl_xor_sync(all_lanes, t >= 2 ? low : high, 2);
      Index const sample = first_sample_ + 4 * byte + t;
      if (sample < end_sample_) atomicAdd(to + (sample - origin), sum);
    }
  }

 private:
  struct Codes {
    uint2 of_item[4];
  };

  /// Items past `count` become variant 0 with weight 0.
  template <bool SampleTerms>
  __device__ void spread_weights(Window& window, int quad, int count) const {
    auto* const items = reinterpret_cast<std::uint32_t*>(&window.items[quad]);
    std::uint32_t of_dosage[2][4];
    std::uint32_t of_missing[2][4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      VariantWeights weights;
      if (4 * quad + i < count) {
        ulonglong2 const both = __ldg(reinterpret_cast<ulonglong2 const*>(weights_ + items[i]));
        weights = {both.x, both.y};
      } else {
        items[i] = 0;
      }
      if (SampleTerms) weights = weights.for_sample_terms();
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        of_dosage[half][i] = static_cast<std::uint32_t>(weights.mean >> 32 * half);
        of_missing[half][i] = static_cast<std::uint32_t>((weights.half_square - 3 * weights.mean) >> 32 * half);
      }
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      transpose_bytes(of_dosage[half]);
      transpose_bytes(of_missing[half]);
#pragma unroll
      for (int byte = 0; byte < 4; ++byte) {
        window.weights[quad][4 * half + byte] = {of_dosage[half][byte], of_missing[half][byte]};
      }
    }
  }

  __device__ Codes gather(Window const& window, int step) const {
    uint4 const items = window.items[4 * step + threadIdx.x % 4];
    auto const load = [&](std::uint32_t item) {
      return __ldg(reinterpret_cast<uint2 const*>(rows_ + std::uint64_t{item} * pitch_));
    };
    return {{load(items.x), load(items.y), load(items.z), load(items.w)}};
  }

  __device__ void multiply(Window const& window, int steps) {
    Codes next = gather(window, 0);
#pragma unroll 2
    for (int step = 0; step < steps; ++step) {
      Codes const codes = next;
      next = gather(window, min(step + 1, steps - 1));
      uint2 const weights = window.weights[4 * step + threadIdx.x % 4][threadIdx.x % warp_size / 4];
      std::uint32_t bytes[2][4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        bytes[0][i] = codes.of_item[i].x;
        bytes[1][i] = codes.of_item[i].y;
      }
      transpose_bytes(bytes[0]);
      transpose_bytes(bytes[1]);
#pragma unroll
      for (int byte = 0; byte < 8; ++byte) {
        std::uint32_t const code = bytes[byte / 4][byte % 4];
        std::uint32_t const missing = code & ~(code >> 1);
        // Fields stay where they are, so field f sums 4^f times too much until flush.
#pragma unroll
        for (int pair = 0; pair < 2; ++pair) {
          std::uint32_t const one = 0x01010101U << 4 * pair;
          std::uint32_t const dosage = code ^ ((code >> 1) | 0xAAAAAAAAU);
          multiply_bytes(sums_[byte][pair], {dosage & 3 * one, dosage & 12 * one}, {missing & one, missing & 4 * one},
                         weights);
        }
      }
    }
  }

  VariantWeights const* weights_;
  std::uint32_t pitch_;
  Index first_sample_;
  Index end_sample_;
  std::uint8_t const* rows_;
  std::uint32_t sums_[8][2][4] = {};
};

/// The sum of `count` over the block's earlier threads; `total` gets that over all.
__device__ int block_prefix(int count, int& total) {
  __shared__ int warp_totals[warps];
  int inclusive = cuda::warp_sum_through(count);
  if (threadIdx.x % warp_size == warp_size - 1) warp_totals[threadIdx.x / warp_size] = inclusive;
  __syncthreads();
  total = 0;
#pragma unroll
  for (unsigned warp = 0; warp < warps; ++warp) {
    if (warp == threadIdx.x / warp_size) inclusive += total;
    total += warp_totals[warp];
  }
  return inclusive - count;
}

/// Block (x, y, z) takes row x of D over strip y of the columns and slab z of the variants.
__global__ void __launch_bounds__(threads, 4)
    missing_terms(Chunk const chunk, PanelSums const sums, Block const block, Totals const* totals) {
  __shared__ Window window;
  // Later chunks may be counting already, so the threads have to agree on what they saw.
  if (__syncthreads_or(totals->missing_calls != 0) == 0) return;
  Index const row = block.rows.begin + blockIdx.x;
  Range const strip = piece_of(block.columns, strip_samples, blockIdx.y);
  Index const first_variant = blockIdx.z * slab_variants;

  constexpr int thread_slices = slab_variants / slice_variants / threads;
  auto const missing_in = [&](int part) {
    Index const slice = first_variant / slice_variants + part * threads + threadIdx.x;
    return slice < chunk.planes.slices()
               ? __ldg(reinterpret_cast<ulonglong2 const*>(chunk.planes.at(missing_plane, row, slice)))
               : ulonglong2{};
  };
  int count = 0;
#pragma unroll
  for (int part = 0; part < thread_slices; ++part) {
    ulonglong2 const bits = missing_in(part);
    count += __popcll(bits.x) + __popcll(bits.y);
  }
  int total = 0;
  int const first_item = block_prefix(count, total);
  if (total == 0) return;

  StripSums strip_sums(chunk, first_variant, strip);
  for (int start = 0; start < total; start += window_items) {
    int item = first_item - start;
    if (item < window_items && item + count > 0) {
      auto const list = [&](Fixed bits, int first) {
        for (; bits != 0; bits &= bits - 1, ++item) {
          if (item >= 0 && item < window_items) reinterpret_cast<int*>(window.items)[item] = first + __ffsll(bits) - 1;
        }
      };
      for (int part = 0; part < thread_slices; ++part) {
        ulonglong2 const bits = missing_in(part);
        int const first = (part * threads + threadIdx.x) * slice_variants;
        list(bits.x, first);
        list(bits.y, first + 64);
      }
    }
    strip_sums.add<false>(window, min(total - start, window_items));
  }
  strip_sums.flush(&sums.missing_term(row, strip.begin), strip.begin);
}

/// Block (x, y) takes strip x of the samples over window y of the variants.
__global__ void __launch_bounds__(threads, 4) sample_terms(Chunk const chunk, PanelSums const sums) {
  __shared__ Window window;
  Range const variants = piece_of({0, chunk.num_variants}, window_items, blockIdx.y);
  StripSums strip_sums(chunk, variants.begin, piece_of({0, sums.rows.end}, strip_samples, blockIdx.x));
  for (int item = threadIdx.x; item < window_items; item += threads) reinterpret_cast<int*>(window.items)[item] = item;
  strip_sums.add<true>(window, static_cast<int>(variants.size()));
  strip_sums.flush(sums.sample_terms, 0);
}

}  // namespace

void launch_sample_terms(Chunk const& chunk, PanelSums const& sums, cudaStream_t stream) {
  dim3 const grid = grid_of(ceil_div(sums.rows.end, strip_samples), ceil_div(chunk.num_variants, window_items));
  sample_terms<<<grid, threads, 0, stream>>>(chunk, sums);
  cuda::check(cudaGetLastError(), "launching the centring terms");
}

void launch_missing_terms(Chunk const& chunk, PanelSums const& sums, Block const& block, Totals const* totals,
                          cudaStream_t stream) {
  if (block.rows.size() == 0) return;
  dim3 const grid = grid_of(block.rows.size(), ceil_div(block.columns.size(), strip_samples),
                            ceil_div(chunk.num_variants, slab_variants));
  missing_terms<<<grid, threads, 0, stream>>>(chunk, sums, block, totals);
  cuda::check(cudaGetLastError(), "launching the missing-call terms");
}

}  // namespace bitkin::grm_detail
