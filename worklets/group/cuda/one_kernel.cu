// Small inputs are bound by launch latency, so one kernel does everything: each block reads all keys, and places the
// values of its own 512 keys.

#include "worklets/group/cuda/block.cuh"
#include "worklets/group/cuda/grouping.hpp"

namespace bitkin::group_detail {
namespace {

constexpr int warps = 32;
constexpr int threads = warps * warp_size;
constexpr int keys_per_block = 512;
constexpr int batch = 8;
constexpr int max_pairs = 32768;
static_assert(max_pairs <= UINT16_MAX, "the counters have 16 bits");

/// Calls visit(key, pair) for this warp's share of the pairs, in order and 32 at a time.
template <class Visit>
__device__ void walk_keys(Job const& job, Visit const& visit) {
  int const count = static_cast<int>(job.count);
  int const share = (count + threads - 1) / threads * warp_size;
  int const begin = threadIdx.x / warp_size * share;
  int const end = ::min(begin + share, count);
  for (int start = begin; start < end; start += batch * warp_size) {
    int const first = start + threadIdx.x % warp_size;
    std::uint32_t keys[batch];
    load_keys<warp_size>(job.keys, first, end - first, keys);
#pragma unroll
    for (int i = 0; i < batch; ++i) visit(keys[i], first + i * warp_size < end ? first + i * warp_size : -1);
  }
}

__global__ void __launch_bounds__(threads) group_in_one_kernel(Job const job, int* bad_key) {
  __shared__ __align__(16) std::uint16_t counters[warps][keys_per_block];
  __shared__ int starts[keys_per_block];
  __shared__ int warp_totals[keys_per_block / warp_size];
  __shared__ int lower_pairs;
  int const warp = threadIdx.x / warp_size;
  std::uint32_t const first_key = blockIdx.x * keys_per_block;
  auto const key_limit = static_cast<std::uint32_t>(job.key_limit);
  std::uint32_t const own_keys = ::min(key_limit - first_key, keys_per_block);

  for (int i = threadIdx.x; i < sizeof(counters) / sizeof(uint4); i += threads)
    reinterpret_cast<uint4*>(counters)[i] = {};
  if (threadIdx.x == 0) lower_pairs = 0;
  __syncthreads();

  int lower = 0;
  bool is_bad = false;
  walk_keys(job, [&](std::uint32_t key, int pair) {
    lower += key < first_key;
    is_bad |= key >= key_limit && pair >= 0;
    std::uint32_t const own = key - first_key;
    if (own < own_keys) atomicAdd(reinterpret_cast<unsigned*>(counters[warp]) + own / 2, 1U << own % 2 * 16);
  });
  lower = cuda::warp_sum(lower);
  if (threadIdx.x % warp_size == 0) atomicAdd(&lower_pairs, lower);
  if (__syncthreads_or(is_bad) && blockIdx.x == 0 && threadIdx.x == 0) *bad_key = 1;

  int const size = threadIdx.x < keys_per_block ? scan_column(counters, threadIdx.x) : 0;
  int const start = sum_before(size, warp_totals) + lower_pairs;
  if (threadIdx.x < keys_per_block) starts[threadIdx.x] = start;
  if (threadIdx.x < keys_per_block && threadIdx.x <= own_keys) job.offsets.set(Index{first_key} + threadIdx.x, start);
  if (!__syncthreads_or(size)) return;

  walk_keys(job, [&](std::uint32_t key, int pair) {
    bool const is_own = key - first_key < own_keys;
    if (!__any_sync(all_lanes, is_own)) return;
    std::uint32_t const own = is_own ? key - first_key : keys_per_block;
    unsigned const peers = __match_any_sync(all_lanes, own);
    int const place = rank_among_peers(counters[warp][own % keys_per_block], is_own ? peers : 0U);
    if (is_own) job.values.copy(pair, job.contents, starts[own] + place);
  });
}

Index blocks_for(Job const& job) { return job.key_limit / keys_per_block + 1; }

}  // namespace

bool suits_one_kernel(Job const& job) {
  // One block may have to move every value, and each block has a fixed cost equal to reading a few thousand keys.
  return job.count * job.values.words_per_value <= max_pairs && blocks_for(job) * (job.count + 4096) <= Index{1} << 24;
}

void enqueue_one_kernel(Job const& job, int* bad_key, cudaStream_t stream) {
  group_in_one_kernel<<<static_cast<unsigned>(blocks_for(job)), threads, 0, stream>>>(job, bad_key);
  cuda::check(cudaGetLastError(), "grouping by key");
}

}  // namespace bitkin::group_detail
