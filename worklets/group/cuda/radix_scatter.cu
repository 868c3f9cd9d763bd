#include "worklets/group/cuda/block.cuh"
#include "worklets/group/cuda/radix_pass.hpp"

#include <bitkin/core/devices.hpp>

namespace bitkin::group_detail {
namespace {

constexpr int scatter_items = 16;
constexpr int scatter_threads = tile_pairs / scatter_items;
static_assert(scatter_threads >= max_digits && scatter_threads % warp_size == 0, "whole warps, and a thread a digit");

/// The mask of lanes whose key has the same lowest `bits`. One ballot per bit costs the same however many keys differ.
template <int bits>
__device__ unsigned match_digit(std::uint32_t key) {
  unsigned peers = all_lanes;
#pragma unroll
  for (int bit = 0; bit < bits; ++bit) {
    unsigned alike;
    asm volatile(
        "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
        "  vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
        : "=r"(alike)
        : "r"(key), "r"(1U << bit));
    peers &= alike;
  }
  return peers;
}

template <int bits, class Word>
struct ScatterMemory {
  Word values[tile_pairs];
  std::uint32_t keys[tile_pairs];
  /// Added to a pair's position in the sorted tile, it gives the pair's position in the result.
  Index shifts[1 << bits];
  std::uint16_t counters[scatter_threads / warp_size][1 << bits];
  int warp_totals[ceil_div(1 << bits, warp_size)];
};

/// Sorts a tile in shared memory, so that the stores of each digit are coalesced, and moves one word of each value. A
/// key past the end has the highest digit, and so sorts last.
/// `is_fast` selects the fast path, in which the tile is full, a value is one word, and positions fit in 32 bits.
template <bool is_fast, int bits, class Word>
__device__ void scatter_tile(Pass const& pass, ScatterMemory<bits, Word>& shared) {
  using Place = std::conditional_t<is_fast, std::uint32_t, Index>;
  constexpr int columns = 1 << bits;
  int const warp = threadIdx.x / warp_size;
  int const lane = threadIdx.x % warp_size;
  auto const words_per_value = is_fast ? 1U : static_cast<unsigned>(pass.values.words_per_value);
  unsigned const word = blockIdx.x % words_per_value;
  Index const tile = blockIdx.x / words_per_value;
  auto const left_from = [&](int place) {
    return is_fast ? all_items : static_cast<int>(pass.pairs_of(tile).size()) - place;
  };
  int const first = warp * warp_size * scatter_items + lane;
  auto* const shifts = reinterpret_cast<Place*>(shared.shifts);

  std::uint32_t keys[scatter_items];
  load_keys<warp_size>(pass.keys, tile * tile_pairs + first, left_from(first), keys);
  Word values[scatter_items] = {};
  pass.values.words.visit([&](auto const* data) {
    data += (tile * tile_pairs + first) * words_per_value + word;
    for_items<scatter_items, warp_size>(left_from(first), [&](int i) {
      values[i] = static_cast<Word>(__ldg(data + Index{i} * warp_size * words_per_value));
    });
  });
  auto const start = static_cast<Place>(threadIdx.x < pass.digits ? pass.start_of(tile, threadIdx.x) : 0);
  if (pass.digits != columns) {
    // Widens the digit to `bits`.
    std::uint32_t const mask = pass.digits - 1;
    for (std::uint32_t& key : keys) key = (key & ~mask) << (bits - __popc(mask)) | (key & mask);
  }

  for (int column = lane; column < columns; column += warp_size) shared.counters[warp][column] = 0;
  __syncwarp();
  int places[scatter_items];
  for_items<scatter_items>([&](int i) {
    places[i] = rank_among_peers(shared.counters[warp][keys[i] % columns], match_digit<bits>(keys[i]));
  });
  __syncthreads();

  int const count = threadIdx.x < columns ? scan_column(shared.counters, threadIdx.x) : 0;
  int const before = sum_before(count, shared.warp_totals);
  if (threadIdx.x < columns) {
    shifts[threadIdx.x] = start - before;
    for (auto& row : shared.counters) row[threadIdx.x] += before;
  }
  __syncthreads();

  for_items<scatter_items>([&](int i) {
    int const place = places[i] + shared.counters[warp][keys[i] % columns];
    shared.keys[place] = keys[i];
    shared.values[place] = values[i];
  });
  __syncthreads();

  Place targets[scatter_items];
  for_items<scatter_items>([&](int i) {
    int const place = i * scatter_threads + threadIdx.x;
    keys[i] = shared.keys[place];
    targets[i] = shifts[keys[i] % columns] + place;
  });
  pass.sorted_values.words.visit([&](auto* data) {
    for_items<scatter_items, scatter_threads>(left_from(threadIdx.x), [&](int i) {
      data[targets[i] * words_per_value + word] = shared.values[i * scatter_threads + threadIdx.x];
    });
  });
  if (word != 0 || pass.higher_digits.data == nullptr) return;
  pass.higher_digits.visit([&](auto* data) {
    for_items<scatter_items, scatter_threads>(left_from(threadIdx.x),
                                              [&](int i) { data[targets[i]] = keys[i] >> bits; });
  });
}

template <int bits, class Word>
__global__ void __launch_bounds__(scatter_threads, 2) scatter_tiles(Pass const pass) {
  extern __shared__ __align__(16) std::byte memory[];
  auto& shared = *reinterpret_cast<ScatterMemory<bits, Word>*>(memory);
  bool const is_fast =
      pass.values.words_per_value == 1 && pass.count <= UINT32_MAX && blockIdx.x < pass.count / tile_pairs;
  is_fast ? scatter_tile<true>(pass, shared) : scatter_tile<false>(pass, shared);
}

template <int bits, class Word>
void launch(Pass const& pass, cudaStream_t stream) {
  constexpr int bytes = sizeof(ScatterMemory<bits, Word>);
  cuda::check(cudaFuncSetAttribute(scatter_tiles<bits, Word>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
              "grouping by key");
  auto const blocks = static_cast<unsigned>(pass.tiles * pass.values.words_per_value);
  scatter_tiles<bits, Word><<<blocks, scatter_threads, bytes, stream>>>(pass);
}

template <int bits>
void launch(Pass pass, cudaStream_t stream) {
  static_assert(sizeof(ScatterMemory<bits, std::uint32_t>) <= 64 * 1024, "Turing grants a block 64 KiB");
  static_assert(sizeof(ScatterMemory<bits, std::uint64_t>) <= 99 * 1024, "later GPUs grant at least 99 KiB");
  if (pass.values.words.width == 8) {
    if (visible_gpus().gpus.at(current_gpu()).capability >= 80) return launch<bits, std::uint64_t>(pass, stream);
    for (Values* const values : {&pass.values, &pass.sorted_values})
      *values = {{values->words.data, 4}, 2 * values->words_per_value};
  }
  launch<bits, std::uint32_t>(pass, stream);
}

}  // namespace

void enqueue_scatter(Pass const& pass, cudaStream_t stream) {
  pass.digits <= 16 ? launch<4>(pass, stream) : launch<digit_bits>(pass, stream);
}

}  // namespace bitkin::group_detail
