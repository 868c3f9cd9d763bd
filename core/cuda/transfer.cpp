#include "core/cuda/transfer.hpp"

#include "core/cuda/pinned_ring.hpp"
#include "core/system/host_copy.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

namespace bitkin::cuda {
namespace {

constexpr Index kibibyte = 1024;

/// Below these sizes, starting the host threads costs more than they save.
constexpr Index min_ring_upload = mebibyte;
constexpr Index min_ring_download = 256 * kibibyte;

/// From this size on, a piece has left the cores' private caches by the time the GPU reads it. Ordinary stores then
/// keep it in the shared cache, which saves two of three trips to main memory.
constexpr Index min_cached_upload = 48 * mebibyte;

/// There are only two sizes, so that the pool nearly always has a block that fits.
Index ring_bytes(Index bytes) { return (bytes <= 4 * mebibyte ? 4 : 32) * mebibyte; }

/// Threads that fault on one huge page at once would each clear one, so each page is first touched by one thread.
void touch_pages(std::byte* host, Index bytes) {
  if (bytes < 32 * mebibyte) return;
  for_each_piece({0, bytes}, 2 * mebibyte, 0, [&](Range page) { host[page.begin] = {}; });
}

}  // namespace

bool upload(std::byte* device, std::byte const* host, Index bytes, int gpu, cudaStream_t stream) {
  if (bytes < min_ring_upload || device_address(host) != nullptr) {
    enqueue_copy(device, host, bytes, stream);
    return true;
  }
  ScopedDevice const current(gpu);
  PinnedRing ring;
  ring.reserve(ring_bytes(bytes), stream);
  ring.upload(device, {bytes, 32 * kibibyte}, stream, [&](Range tile, std::byte* pinned) {
    if (bytes < min_cached_upload) return copy_nontemporal(pinned, host + tile.begin, tile.size());
    std::memcpy(pinned, host + tile.begin, tile.size());
  });
  ring.release_after(stream);
  return false;
}

void download(std::byte* host, std::byte const* device, Index bytes, int gpu, cudaStream_t stream) {
  auto const fetch_into = [&](std::byte* pinned) {
    enqueue_copy(pinned, device, bytes, stream);
    check(cudaStreamSynchronize(stream), "copying from the GPU");
  };
  if (bytes <= min_ring_download) {
    PooledBytes const pinned(PoolKind::pinned, min_ring_download, gpu, stream);
    fetch_into(pinned.get());
    std::memcpy(host, pinned.get(), bytes);
    return;
  }
  if (device_address(host) != nullptr) return fetch_into(host);

  // Earlier work may still read the memory that touch_pages overwrites, and the host threads would spin during it.
  check(cudaStreamSynchronize(stream), "waiting for data to copy from the GPU");
  touch_pages(host, bytes);
  ScopedDevice const current(gpu);
  PinnedRing ring;
  ring.reserve(ring_bytes(bytes), stream);
  ring.download(device, {bytes, (bytes <= 4 * mebibyte ? 32 : 128) * kibibyte}, stream,
                [&](Range tile, std::byte const* pinned) { std::memcpy(host + tile.begin, pinned, tile.size()); });
}

}  // namespace bitkin::cuda
