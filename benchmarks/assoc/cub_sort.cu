#include "benchmarks/assoc/cub_sort.hpp"
#include "core/cuda/runtime.hpp"

#include <cub/device/device_radix_sort.cuh>

namespace bitkin::bench {
namespace {

constexpr int threads = 256;
constexpr int pairs_per_thread = 4;

__global__ void search_offsets(DevicePairs const pairs, unsigned const* sorted) {
  Index const key = Index{blockIdx.x} * threads + threadIdx.x;
  if (key > pairs.num_keys) return;
  unsigned begin = 0;
  for (unsigned end = pairs.count; begin < end;) {
    unsigned const middle = (begin + end) / 2;
    sorted[middle] < key ? begin = middle + 1 : end = middle;
  }
  pairs.offsets[key] = static_cast<int>(begin);
}

/// `sorted` must be padded for 16-byte loads.
__global__ void compare_neighbours(DevicePairs const pairs, unsigned const* sorted) {
  Index const first = (Index{blockIdx.x} * threads + threadIdx.x) * pairs_per_thread;
  if (first > pairs.count) return;
  int4 const loaded = *reinterpret_cast<int4 const*>(sorted + first);
  int const keys[] = {loaded.x, loaded.y, loaded.z, loaded.w};
  int done = first == 0 ? -1 : static_cast<int>(sorted[first - 1]);
#pragma unroll
  for (int i = 0; i < pairs_per_thread; ++i) {
    if (first + i > pairs.count) break;
    int const key = first + i == pairs.count ? pairs.num_keys : keys[i];
    while (done < key) pairs.offsets[++done] = static_cast<int>(first + i);
  }
}

}  // namespace

std::function<void()> cub_grouping(DevicePairs const& pairs, bool by_search) {
  std::shared_ptr<std::byte> const sorted = cuda::allocate_device(4 * (Index{pairs.count} + pairs_per_thread));
  std::shared_ptr<CUstream_st> const stream = cuda::make_stream();
  auto const sort = [=](void* scratch, std::size_t bytes) {
    cuda::check(cub::DeviceRadixSort::SortPairs(scratch, bytes, reinterpret_cast<unsigned const*>(pairs.keys),
                                                reinterpret_cast<unsigned*>(sorted.get()), pairs.values, pairs.contents,
                                                pairs.count, 0, bit_width(max(pairs.num_keys - 1, 1)), stream.get()),
                "sorting with CUB");
    return bytes;
  };
  std::size_t const bytes = sort(nullptr, 0);
  std::shared_ptr<std::byte> const scratch = cuda::allocate_device(static_cast<Index>(bytes));
  return [=] {
    sort(scratch.get(), bytes);
    auto const* const keys = reinterpret_cast<unsigned const*>(sorted.get());
    if (by_search) {
      search_offsets<<<pairs.num_keys / threads + 1, threads, 0, stream.get()>>>(pairs, keys);
    } else {
      compare_neighbours<<<pairs.count / (threads * pairs_per_thread) + 1, threads, 0, stream.get()>>>(pairs, keys);
    }
    cuda::check(cudaStreamSynchronize(stream.get()), "finding offsets");
  };
}

}  // namespace bitkin::bench
