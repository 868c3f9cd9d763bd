#include "worklets/group/cuda/block.cuh"
#include "worklets/group/cuda/radix_pass.hpp"

namespace bitkin::group_detail {
namespace {

constexpr int max_boundaries = 8;

/// Adds the digits of at most a tile's `pairs` to `counts`, and returns the highest of this thread's keys.
__device__ std::uint32_t count_digits(Pass const& pass, Range pairs, unsigned* counts) {
  constexpr int items = tile_pairs / max_digits;
  std::uint32_t highest = 0;
  auto const count = [&](int left) {
    std::uint32_t keys[items];
    load_keys<max_digits>(pass.keys, pairs.begin + threadIdx.x, left, keys);
    for_items<items, max_digits>(left, [&](int i) {
      atomicAdd(&counts[keys[i] & (pass.digits - 1)], 1U);
      highest = ::max(highest, keys[i]);
    });
  };
  pairs.size() == tile_pairs ? count(all_items) : count(static_cast<int>(pairs.size() - threadIdx.x));
  return highest;
}

/// Histograms the digits, with one block per group of tiles and one thread per digit.
__global__ void __launch_bounds__(max_digits) count_groups(Pass const pass, std::uint32_t last_key, int* bad_key) {
  __shared__ unsigned counts[max_digits];
  __shared__ unsigned warp_totals[max_digits / warp_size];
  int const digit = threadIdx.x;
  Range const tiles = piece_of({0, pass.tiles}, pass.tiles_per_group, blockIdx.x);
  std::uint32_t highest = 0;
  counts[digit] = 0;
  for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
    if (digit < pass.digits) pass.before_tile[tile * pass.digits + digit] = counts[digit];
    __syncthreads();
    highest = ::max(highest, count_digits(pass, pass.pairs_of(tile), counts));
    __syncthreads();
  }
  if (__syncthreads_or(highest > last_key) && digit == 0) *bad_key = 1;
  unsigned const through = sum_before(counts[digit], warp_totals) + counts[digit];
  if (digit == 0) pass.below_digit[blockIdx.x] = 0;
  if (digit < pass.digits) pass.below_digit[(digit + 1) * pass.groups + blockIdx.x] = through;
}

/// Scans the histograms, with one block per digit. The first pass also sets the `offsets` to where its digits begin.
__global__ void __launch_bounds__(max_digits) scan_groups(Pass const pass, Words const offsets, Index key_limit) {
  constexpr int warps = max_digits / warp_size;
  constexpr int items = max_groups / max_digits;
  __shared__ Index own_totals[warps];
  __shared__ Index lower_totals[warps];
  int const digit = blockIdx.x;
  int const first = threadIdx.x * items;
  std::uint32_t const* const below = pass.below_digit + digit * pass.groups;
  std::uint32_t counts[items];
  Index own = 0;
  Index lower = 0;
#pragma unroll
  for (int i = 0; i < items; ++i) {
    bool const exists = first + i < pass.groups;
    std::uint32_t const less = exists ? below[first + i] : 0;
    counts[i] = exists ? below[pass.groups + first + i] - less : 0;
    own += counts[i];
    lower += less;
  }
  lower = cuda::warp_sum(lower);
  if (threadIdx.x % warp_size == 0) lower_totals[threadIdx.x / warp_size] = lower;
  Index start = sum_before(own, own_totals);
  for (Index const total : lower_totals) start += total;

  if (threadIdx.x == 0 && offsets.data != nullptr && digit < key_limit) offsets.set(digit, start);
  if (threadIdx.x == 0 && offsets.data != nullptr && digit == 0) offsets.set(key_limit, pass.count);
#pragma unroll
  for (int i = 0; i < items; ++i) {
    if (first + i < pass.groups) pass.group_starts[(first + i) * pass.digits + digit] = start;
    start += counts[i];
  }
}

/// Adds the digits of at most a tile's `pairs` to `counts`, using `num_threads` adjacent threads. The keys come from an
/// earlier pass, and so are aligned and padded for 16-byte loads.
template <class Key>
__device__ void count_range(Key const* keys, Range pairs, int num_threads, unsigned* counts) {
  constexpr int width = sizeof(uint4) / sizeof(Key);
  int const skipped = static_cast<int>(pairs.begin % width);
  int const size = static_cast<int>(pairs.size());
  keys += pairs.begin;
#pragma unroll 2
  for (int first = threadIdx.x % num_threads * width - skipped; first < size; first += num_threads * width) {
    uint4 const loaded = __ldg(reinterpret_cast<uint4 const*>(keys + first));
    Key some[width];
    memcpy(some, &loaded, sizeof(loaded));
    for_items<width>([&](int i) {
      if (static_cast<unsigned>(first + i) < size) atomicAdd(&counts[some[i] % max_digits], 1U);
    });
  }
}

/// Extends the offsets from the `known` keys that the lower digits form to known * digits keys, in place. A block takes
/// `run` adjacent keys, and is the only reader of the old offsets that it overwrites (those of digit 0).
__global__ void __launch_bounds__(max_digits)
    extend_offsets(Pass const pass, Words const offsets, Index known, int run, Index key_limit) {
  constexpr int pitch = max_digits + 4;  // Avoids bank conflicts down a column.
  __shared__ Index boundaries[max_boundaries];
  __shared__ unsigned counts[max_boundaries][max_digits];
  __shared__ Index extended[max_boundaries][pitch];
  int const digit = threadIdx.x;
  Index const first = Index{blockIdx.x} * run;
  if (digit < run) boundaries[digit] = static_cast<Index>(offsets.get(first + digit));
  for (int b = 0; b < run; ++b) counts[b][digit] = 0;
  __syncthreads();

  auto const tile_of = [&](int b) { return min(boundaries[b] / tile_pairs, pass.tiles - 1); };
  auto const continues = [&](int b) { return b > 0 && tile_of(b) == tile_of(b - 1); };
  int const num_threads = max_digits / run;
  int const own = threadIdx.x / num_threads;
  Range const uncounted{continues(own) ? boundaries[own - 1] : tile_of(own) * tile_pairs, boundaries[own]};
  pass.keys.visit([&](auto const* keys) { count_range(keys, uncounted, num_threads, counts[own]); });
  __syncthreads();

  Index offset = 0;
  for (int b = 0; b < run && digit < pass.digits; ++b) {
    if (!continues(b)) offset = pass.start_of(tile_of(b), digit);
    offset += counts[b][digit];
    extended[b][digit] = offset;
  }
  __syncthreads();

  int const b = threadIdx.x % run;
  for (int d = threadIdx.x / run; d < pass.digits; d += max_digits / run) {
    Index const key = d * known + first + b;
    if (key < key_limit) offsets.set(key, extended[b][d]);
  }
}

}  // namespace

void enqueue_counts(Pass const& pass, Job const& job, Index known, int* bad_key, cudaStream_t stream) {
  bool const is_first = known == 1;
  auto const last_key = is_first ? static_cast<std::uint32_t>(job.key_limit - 1) : no_key;
  count_groups<<<pass.groups, max_digits, 0, stream>>>(pass, last_key, bad_key);
  scan_groups<<<pass.digits, max_digits, 0, stream>>>(pass, is_first ? job.offsets : Words{}, job.key_limit);
  if (!is_first) {
    int const run = known >= 4096 ? max_boundaries : 1;
    extend_offsets<<<static_cast<unsigned>(known / run), max_digits, 0, stream>>>(pass, job.offsets, known, run,
                                                                                  job.key_limit);
  }
}

}  // namespace bitkin::group_detail
