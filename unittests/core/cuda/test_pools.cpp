// The pools and the transfers, which need a GPU but not a Kokkos with CUDA.

#include "core/cuda/pinned_ring.hpp"
#include "core/cuda/transfer.hpp"
#include "unittests/support/gate.hpp"
#include "unittests/support/refusals.hpp"

#include <bitkin/core/devices.hpp>

#include <atomic>
#include <cstring>
#include <random>

namespace bitkin::test {
namespace {

using cuda::PooledBytes;

class Pools : public testing::Test {
 protected:
  void SetUp() override {
    if (visible_gpus().gpus.empty()) GTEST_SKIP() << visible_gpus().why_none;
    gpu = current_gpu();
    trim_pools();
  }

  void TearDown() override {
    set_pool_limit(PoolKind::device, -1);
    set_pool_limit(PoolKind::pinned, -1);
  }

  int gpu = 0;
};

TEST_F(Pools, ReuseABlockThatFitsWithoutMuchWaste) {
  for (PoolKind const kind : {PoolKind::device, PoolKind::pinned}) {
    PoolUsage const before = pool_usage(kind);
    std::byte* const first = PooledBytes(kind, 10 * mebibyte, gpu).get();
    EXPECT_EQ(PooledBytes(kind, 9 * mebibyte, gpu).get(), first);
    EXPECT_NE(PooledBytes(kind, 5 * mebibyte, gpu).get(), first);
    PooledBytes const bigger(kind, 11 * mebibyte, gpu);
    EXPECT_NE(bigger.get(), first);
    EXPECT_EQ(gpu_holding(first), kind == PoolKind::device ? gpu : -1);
    PoolUsage const after = pool_usage(kind, gpu);
    EXPECT_EQ(after.allocations - before.allocations, 3);
    EXPECT_EQ(after.reuses - before.reuses, 1);
    EXPECT_EQ(after.idle_bytes, 15 * mebibyte);
    EXPECT_EQ(after.bytes_in_use - before.bytes_in_use, 11 * mebibyte);
  }
}

TEST_F(Pools, KeepNoMoreThanTheirLimit) {
  for (PoolKind const kind : {PoolKind::device, PoolKind::pinned}) {
    set_pool_limit(kind, 6 * mebibyte);
    for (Index const size : {1, 2, 4, 8}) PooledBytes(kind, size * mebibyte, gpu).get();
    EXPECT_EQ(pool_usage(kind).idle_bytes, 6 * mebibyte) << "the oldest goes, and one too large flushes nothing";
    set_pool_limit(kind, 0);
    EXPECT_EQ(pool_usage(kind).idle_bytes, 0);
  }
}

TEST_F(Pools, GiveABusyBlockOnlyToItsOwnStream) {
  cuda::Stream const busy = cuda::make_stream();
  cuda::Stream const other = cuda::make_stream();
  std::byte* spare = nullptr;
  std::byte* used = nullptr;
  Gate gate;
  {
    PooledBytes block(PoolKind::device, mebibyte, gpu, busy.get());
    spare = PooledBytes(PoolKind::device, mebibyte, gpu).get();
    used = block.get();
    gate.hold(busy.get());
    block.release_after(busy.get());
  }
  EXPECT_EQ(PooledBytes(PoolKind::device, mebibyte, gpu, busy.get()).get(), used);
  EXPECT_EQ(PooledBytes(PoolKind::device, mebibyte, gpu, other.get()).get(), spare);
  PooledBytes const taken(PoolKind::device, mebibyte, gpu);
  EXPECT_EQ(taken.get(), spare);
  gate.open();
  EXPECT_EQ(PooledBytes(PoolKind::device, mebibyte, gpu, other.get()).get(), used);
}

TEST_F(Pools, GiveBackIdleMemoryBeforeRunningOut) {
  PooledBytes(PoolKind::device, mebibyte, gpu).get();
  EXPECT_TRUE(refuses<DeviceError>("out of memory", [&] { PooledBytes(PoolKind::device, Index{1} << 45, gpu).get(); }));
  EXPECT_EQ(pool_usage(PoolKind::device).idle_bytes, 0);
}

TEST_F(Pools, RingTransfersTilesAndPiecesOfAnySizeInOrder) {
  constexpr Index capacity = 100000;
  constexpr Index max_bytes = 5 * capacity;
  cuda::PinnedRing ring;
  ring.reserve(capacity);
  cuda::Stream const stream = cuda::make_stream();
  cuda::DeviceBytes const device = cuda::allocate_device(max_bytes);
  std::mt19937 random(34);
  int arrived = 0;
  for (int round = 0; round < 200; ++round) {
    auto const up_to = [&](Index limit) { return static_cast<Index>(1 + random() % limit); };
    Index const bytes = up_to(round % 2 == 0 ? max_bytes : capacity / 8);
    auto const byte_at = [round](Index place) { return static_cast<std::byte>(place % 251 + round); };
    auto const is_right = [byte_at](Range tile, std::byte const* pinned) {
      for (Index i = 0; i < tile.size(); ++i) {
        if (pinned[i] != byte_at(tile.begin + i)) return false;
      }
      return true;
    };
    ring.upload(device.get(), {bytes, up_to(24000), round % 4}, stream.get(), [&](Range tile, std::byte* pinned) {
      for (Index i = 0; i < tile.size(); ++i) pinned[i] = byte_at(tile.begin + i);
    });
    Index const head = min(bytes, capacity);
    ring.receive(
        head, stream.get(), [&](std::byte* pinned) { cuda::enqueue_copy(pinned, device.get(), head, stream.get()); },
        [&arrived, round, head, is_right](std::byte const* pinned) {
          EXPECT_EQ(arrived++, round);
          EXPECT_TRUE(is_right({0, head}, pinned));
        });
    if (round % 3 != 0) continue;
    std::atomic<Index> right{0};
    ring.download(device.get(), {bytes, up_to(24000), round % 4}, stream.get(),
                  [&](Range tile, std::byte const* pinned) { right += is_right(tile, pinned) ? tile.size() : 0; });
    EXPECT_EQ(right, bytes);
  }
  ring.drain();
  EXPECT_EQ(arrived, 200);
}

TEST_F(Pools, TransfersCarryAnyLengthFromAnyAddress) {
  constexpr Index max_bytes = 70 * mebibyte + 5;
  std::mt19937_64 random(50);
  std::vector<std::uint64_t> words(max_bytes / 8 + 2);
  for (std::uint64_t& word : words) word = random();
  cuda::Stream const stream = cuda::make_stream();
  cuda::DeviceBytes const device = cuda::allocate_device(max_bytes);
  cuda::PinnedBytes const pinned = cuda::allocate_pinned(max_bytes + 2);
  std::vector<std::byte> pageable(max_bytes + 2);
  for (std::byte* const host : {pageable.data(), pinned.get()}) {
    for (Index const bytes : {Index{1}, Index{70001}, mebibyte - 1, mebibyte, 5 * mebibyte + 1, max_bytes}) {
      auto const* const expected = reinterpret_cast<std::byte const*>(words.data()) + random() % 8;
      std::memcpy(host + 1, expected, bytes);
      if (cuda::upload(device.get(), host + 1, bytes, gpu, stream.get())) cudaStreamSynchronize(stream.get());
      std::memset(host, 0, bytes + 2);
      cuda::download(host + 1, device.get(), bytes, gpu, stream.get());
      EXPECT_EQ(std::memcmp(host + 1, expected, bytes), 0) << bytes;
      EXPECT_EQ(host[0] | host[bytes + 1], std::byte{0});
    }
  }
}

}  // namespace
}  // namespace bitkin::test
