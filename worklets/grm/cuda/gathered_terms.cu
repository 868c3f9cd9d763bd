// Computes D and u of arithmetic.hpp. For every sample, both sum a 64-bit term that depends on its code at each variant
// of a list. This is a product on 8-bit tensor cores: the samples are the rows, the listed variants ("items") are the
// inner dimension, and the eight bytes of their weights are the columns. With v the dosage, or 1 for a missing call,
//
//   term = v * mean + [missing] * (half_square - mean)     (modulo 2^64)
//
// The second part is the same in D(i,j) and D(j,i), and only their sum is used. So it is added twice below the diagonal
// blocks and omitted above them. For the terms of rare carriers, v is 1 for a carrier and 0 for a missing call.

#include "worklets/grm/cuda/launchers.hpp"
#include "worklets/grm/cuda/warp.cuh"

namespace bitkin::grm_detail {
namespace {

constexpr int warps = 4;
constexpr int threads = warps * warp_size;
constexpr int warp_samples = block_side;
constexpr int strip_samples = warps * warp_samples;
constexpr int window_items = 1024;
constexpr int items_per_step = 16;
static_assert(window_items <= 65536, "the sums of byte products must fit into 32 bits");

/// The part of the list of items that is in shared memory at once.
struct Window {
  /// Positions in the chunk, and later the variants at those positions.
  uint4 items[window_items / 4];
  /// [group of four items][byte of the weights]. x multiplies v and y multiplies [missing]; each item has one byte.
  uint2 weights[window_items / 4][8];
};

/// Swaps byte c of words[r] with byte r of words[c].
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

/// sums (16 x 8) += values (16 x 16) * weights (16 x 8), on unsigned bytes.
__device__ inline void multiply_bytes(std::uint32_t (&sums)[4], uint2 values, std::uint32_t weights) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(values.x), "r"(values.y), "r"(weights));
#else
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+r"(sums[2 * half]), "+r"(sums[2 * half + 1])
        : "r"(half == 0 ? values.x : values.y), "r"(weights));
  }
#endif
}

/// The same for two matrices of values at once.
__device__ inline void multiply_bytes(std::uint32_t (&sums)[4], uint2 first, uint2 second, uint2 weights) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(first.x), "r"(first.y), "r"(second.x), "r"(second.y), "r"(weights.x), "r"(weights.y));
#else
  multiply_bytes(sums, first, weights.x);
  multiply_bytes(sums, second, weights.y);
#endif
}

/// v for each of 16 codes, which equals the number of zero bits in the code.
__device__ inline std::uint32_t dosages_of(std::uint32_t codes) {
  return 0xAAAAAAAAU - codes + (codes >> 1 & 0x55555555U);
}

/// Masks the four 2-bit fields of each byte: pair 0 gives fields 0 and 1, and pair 1 gives field 2 and the whole byte.
/// The fields are not shifted down, so the sum for field f is 4^f times too large.
__device__ inline uint2 fields_of(std::uint32_t bytes, int pair) {
  return pair == 0 ? uint2{bytes & 0x03030303U, bytes & 0x0C0C0C0CU} : uint2{bytes & 0x30303030U, bytes};
}

/// The three sums that are computed here. Each gives the variant and the weights of an item.
struct OfSamples {
  static constexpr bool counts_carriers = false;

  __device__ Index variant(WeightedChunk const& /*chunk*/, Index item) const { return item; }
  __device__ VariantWeights weights(WeightedChunk const& chunk, Index variant) const {
    return chunk.weights[variant].for_sample_terms();
  }
};

struct OfMissingCalls {
  static constexpr bool counts_carriers = false;
  /// A thread block covers these variants and strips. Those stay in L2 while all rows visit them.
  static constexpr int slab_variants = 65536;
  static constexpr int block_strips = 1;
  int plane = missing_plane;

  __device__ std::uint32_t times(Index blocks_below_diagonal) const {
    return blocks_below_diagonal > 0 ? 2 : blocks_below_diagonal == 0 ? 1 : 0;
  }
  __device__ Index variant(WeightedChunk const& /*chunk*/, Index item) const { return item; }
  __device__ VariantWeights weights(WeightedChunk const& chunk, Index variant) const {
    ulonglong2 const both = __ldg(reinterpret_cast<ulonglong2 const*>(chunk.weights + variant));
    return {both.x, both.y};
  }
};

struct OfCarriers : CarrierTerms {
  static constexpr bool counts_carriers = true;
  /// These calls are so few that listing them and adding to D cost more than reading their rows from DRAM.
  static constexpr int slab_variants = 1 << 20;
  static constexpr int block_strips = 16;

  __device__ std::uint32_t times(Index /*blocks_below_diagonal*/) const { return expansion.multiplies_missing ? 1 : 0; }
  __device__ Index variant(WeightedChunk const& chunk, Index item) const { return chunk.list[item]; }
  __device__ VariantWeights weights(WeightedChunk const& chunk, Index variant) const {
    Weights const own = weights_of(chunk, variant);
    return {own.of_carrier, own.of_carrier + own.of_missing};
  }
};

/// The whole thread block replaces the first `count` items by their variants, and transposes the bytes of their
/// weights. The items that fill the last step become variant 0 with weight 0. Returns the number of steps.
template <class Terms>
__device__ int fill_window(Window& window, int count, WeightedChunk const& chunk, Terms const& terms) {
  int const steps = (count + items_per_step - 1) / items_per_step;
  __syncthreads();
  for (int quad = threadIdx.x; quad < 4 * steps; quad += threads) {
    auto* const items = reinterpret_cast<std::uint32_t*>(&window.items[quad]);
    std::uint32_t of_dosage[2][4];
    std::uint32_t of_missing[2][4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      bool const is_item = 4 * quad + i < count;
      items[i] = is_item ? static_cast<std::uint32_t>(terms.variant(chunk, items[i])) : 0;
      VariantWeights const weights = is_item ? terms.weights(chunk, items[i]) : VariantWeights{};
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        of_dosage[half][i] = static_cast<std::uint32_t>(weights.mean >> 32 * half);
        of_missing[half][i] = static_cast<std::uint32_t>((weights.half_square - weights.mean) >> 32 * half);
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
  __syncthreads();
  return steps;
}

/// One warp's accumulators for 256 samples. In each iteration over 16 items, lane 4g + t loads samples 32g to 32g + 31
/// of items 4t to 4t + 3. It accumulates their sums for bytes 2t and 2t + 1 of the weights.
class StripSums {
 public:
  __device__ StripSums(Chunk const& chunk, Range strip)
      : pitch_(static_cast<std::uint32_t>(chunk.pitch)),
        first_sample_(strip.begin + threadIdx.x / 4 * 32),
        end_sample_(strip.end),
        rows_(chunk.rows + (first_sample_ < strip.end ? first_sample_ / 4 : 0)) {
    // Keeps the compiler from recomputing this address for every load.
    asm("" : "+l"(rows_));
  }

  /// Adds the items of a filled window, with the second part of their terms multiplied by `times`.
  template <bool CountsCarriers>
  __device__ void add(Window const& window, int steps, std::uint32_t times) {
    if (!__any_sync(all_lanes, first_sample_ < end_sample_)) return;
    times == 0 ? multiply<false, CountsCarriers>(window, steps, 0)
               : multiply<true, CountsCarriers>(window, steps, times);
  }

  /// Adds the sum of each sample s to to[s - origin].
  __device__ void flush(Fixed* to, Index origin) const {
    int const t = threadIdx.x % 4;
    Fixed* const own = to + (first_sample_ + t - origin);
    auto const samples = static_cast<int>(end_sample_ - first_sample_) - t;
#pragma unroll
    for (int byte = 0; byte < 8; ++byte) {
      // Lanes 0 and 1 add up the weights' low words, and 2 and 3 the high ones. Then lane t collects field t.
      Fixed const low = word_sum(byte, 0);
      Fixed const high = word_sum(byte, 1);
      Fixed const sum = (t >= 2 ? high : low) + __shfl_xor_sync(all_lanes, t >= 2 ? low : high, 2);
      if (4 * byte < samples) add_atomically(own + 4 * byte, sum);
    }
  }

 private:
  struct Codes {
    uint2 of_item[4];
  };

  /// A field's sums over this lane's two bytes of the weights.
  __device__ uint2 byte_sums(int byte, int field) const {
    auto const of = [&](int f, int which) { return sums_[byte][f / 2][2 * (f % 2) + which]; };
    if (field < 3) return {of(field, 0), of(field, 1)};
    return {of(3, 0) - of(0, 0) - of(1, 0) - of(2, 0), of(3, 1) - of(0, 1) - of(1, 1) - of(2, 1)};
  }

  /// The sum over this lane's and its neighbour's bytes. The even lane gets the pair's first field, the odd its second.
  __device__ Fixed word_sum(int byte, int pair) const {
    int const t = threadIdx.x % 4;
    std::uint32_t const place = 1U << 16 * (t % 2);
    auto const joined = [&](uint2 sums) { return Fixed{sums.x} * place + Fixed{sums.y} * (place << 8); };
    uint2 const first = byte_sums(byte, 2 * pair);
    uint2 const second = byte_sums(byte, 2 * pair + 1);
    Fixed const whole =
        joined(t % 2 == 0 ? first : second) + __shfl_xor_sync(all_lanes, joined(t % 2 == 0 ? second : first), 1);
    int const excess = 4 * pair + 2 * (t % 2);
    return t < 2 ? whole >> excess : whole << (32 - excess);
  }

  __device__ Codes gather(Window const& window, int step) const {
    uint4 const items = window.items[4 * step + threadIdx.x % 4];
    auto const load = [&](std::uint32_t item) {
      return __ldg(reinterpret_cast<uint2 const*>(rows_ + std::uint64_t{item} * pitch_));
    };
    return {{load(items.x), load(items.y), load(items.z), load(items.w)}};
  }

  template <bool WithMissing, bool CountsCarriers>
  __device__ void multiply(Window const& window, int steps, std::uint32_t times) {
    Codes next = gather(window, 0);
#pragma unroll 2
    for (int step = 0; step < steps; ++step) {
      Codes const codes = next;
      next = gather(window, ::min(step + 1, steps - 1));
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
        std::uint32_t const dosages = CountsCarriers ? ~code & 0x55555555U : dosages_of(code);
        std::uint32_t const missing = (CountsCarriers ? missing_bits(code) : dosages & code & 0x55555555U) * times;
#pragma unroll
        for (int pair = 0; pair < 2; ++pair) {
          WithMissing ? multiply_bytes(sums_[byte][pair], fields_of(dosages, pair), fields_of(missing, pair), weights)
                      : multiply_bytes(sums_[byte][pair], fields_of(dosages, pair), weights.x);
        }
      }
    }
  }

  std::uint32_t pitch_;
  Index first_sample_;
  Index end_sample_;
  std::uint8_t const* rows_;
  std::uint32_t sums_[8][2][4] = {};
};

/// Thread block (x, y, z) computes row x of D, over group y of the strips of columns and slab z of the variants.
template <class Terms>
__global__ void __launch_bounds__(threads, 4)
    gather_terms(WeightedChunk const chunk, Terms const terms, PanelSums const sums, Block const block) {
  __shared__ Window window;
  __shared__ int warp_totals[warps];

  Index const row = static_cast<unsigned>(block.rows.begin) + blockIdx.x;
  Range const columns = piece_of(block.columns, Terms::block_strips * strip_samples, blockIdx.y);

  // The slices of one thread are a whole number of steps apart.
  constexpr int slab_slices = Terms::slab_variants / slice_variants;
  auto const slice = static_cast<int>(blockIdx.z * slab_slices + threadIdx.x);
  int const parts = ::min(slab_slices, static_cast<int>(chunk.planes.slices()) - slice + threads - 1) / threads;
  std::uint32_t const* const own_bits = chunk.planes.at(terms.plane, row, slice);
  auto const calls_in = [&](int part) {
    return __ldg(
        reinterpret_cast<uint4 const*>(own_bits + part * (threads / step_slices) * chunk.planes.words_per_step()));
  };
  int count = 0;
#pragma unroll 4
  for (int part = 0; part < parts; ++part) {
    uint4 const bits = calls_in(part);
    count += __popc(bits.x) + __popc(bits.y) + __popc(bits.z) + __popc(bits.w);
  }
  int const first_item = cuda::sum_before(count, warp_totals);
  int total = 0;
  for (int const of_warp : warp_totals) total += of_warp;
  if (total == 0) return;

  // The shuffle keeps the compiler from recomputing this address for every item.
  auto* const items =
      static_cast<int*>(__cvta_shared_to_generic(__shfl_sync(all_lanes, shared_address(window.items), 0)));
  for (int start = 0; start < total; start += window_items) {
    int item = first_item - start;
    if (item < window_items && item + count > 0) {
      auto const list = [&](std::uint32_t bits, int first) {
#pragma unroll 1
        for (; bits != 0; ++item) {
          int const top = 31 - __clz(bits);
          if (static_cast<unsigned>(item) < window_items) items[item] = first + top;
          bits ^= 1U << top;
        }
      };
      for (int part = 0; part < parts; ++part) {
        uint4 const bits = calls_in(part);
        int const first = (slice + part * threads) * slice_variants;
        list(bits.x, first);
        list(bits.y, first + 32);
        list(bits.z, first + 64);
        list(bits.w, first + 96);
      }
    }
    int const steps = fill_window(window, ::min(total - start, window_items), chunk, terms);
#pragma unroll 1
    for (int s = 0; s < Terms::block_strips && s * strip_samples < columns.size(); ++s) {
      Range const strip = piece_of(columns, strip_samples, s);
      StripSums strip_sums(chunk, strip);
      strip_sums.add<Terms::counts_carriers>(
          window, steps, terms.times(row / warp_samples - (strip.begin / warp_samples + threadIdx.x / warp_size)));
      strip_sums.flush(&sums.missing_term(row, strip.begin), strip.begin);
    }
    if (start + window_items < total) __syncthreads();
  }
}

/// Thread block (x, y) computes strip x of the samples over window y of the variants.
__global__ void __launch_bounds__(threads, 4) sample_terms(WeightedChunk const chunk, PanelSums const sums) {
  __shared__ Window window;
  Range const variants = piece_of({0, chunk.num_variants}, window_items, blockIdx.y);
  for (int item = threadIdx.x; item < window_items; item += threads)
    reinterpret_cast<int*>(window.items)[item] = static_cast<int>(variants.begin) + item;
  int const steps = fill_window(window, static_cast<int>(variants.size()), chunk, OfSamples{});
  StripSums strip_sums(chunk, piece_of({0, sums.rows.end}, strip_samples, blockIdx.x));
  strip_sums.add<OfSamples::counts_carriers>(window, steps, 1);
  strip_sums.flush(sums.sample_terms, 0);
}

template <class Terms>
void launch_gather(WeightedChunk const& chunk, Terms const& terms, PanelSums const& sums, Block const& block,
                   cudaStream_t stream) {
  if (block.rows.size() == 0) return;
  dim3 const grid = grid_of(block.rows.size(), ceil_div(block.columns.size(), Terms::block_strips * strip_samples),
                            ceil_div(chunk.num_variants, Terms::slab_variants));
  gather_terms<<<grid, threads, 0, stream>>>(chunk, terms, sums, block);
  cuda::check(cudaGetLastError(), "launching the terms of missing or rare calls");
}

}  // namespace

void launch_sample_terms(WeightedChunk const& chunk, PanelSums const& sums, cudaStream_t stream) {
  dim3 const grid = grid_of(ceil_div(sums.rows.end, strip_samples), ceil_div(chunk.num_variants, window_items));
  sample_terms<<<grid, threads, 0, stream>>>(chunk, sums);
  cuda::check(cudaGetLastError(), "launching the centring terms");
}

void launch_missing_terms(WeightedChunk const& chunk, PanelSums const& sums, Block const& block, cudaStream_t stream) {
  launch_gather(chunk, OfMissingCalls{}, sums, block, stream);
}

void launch_carrier_terms(WeightedChunk const& listed, CarrierTerms const& terms, PanelSums const& sums,
                          Block const& block, cudaStream_t stream) {
  launch_gather(listed, OfCarriers{terms}, sums, block, stream);
}

}  // namespace bitkin::grm_detail
