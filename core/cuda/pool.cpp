#include "core/cuda/pool.hpp"

#include "core/exec/finalize.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/errors.hpp>

#include <algorithm>
#include <list>
#include <map>
#include <mutex>

namespace bitkin::cuda {
namespace {

/// Unlike a stream's handle, an ID is never reused for another stream.
using StreamId = unsigned long long;

StreamId id_of(cudaStream_t stream) {
  StreamId id = 0;
  check(cudaStreamGetId(stream, &id), "identifying a stream");
  return id;
}

}  // namespace

struct PoolBlock {
  /// A point on a stream, after which that stream no longer uses the block.
  struct LastUse {
    Event event;
    StreamId stream = 0;
    bool pending = false;
  };

  PoolKind kind;
  int gpu;
  Index bytes;
  DeviceBytes device;
  PinnedBytes pinned;
  std::vector<LastUse> uses;
  std::list<PoolBlock>::iterator node;

  bool is_ready_for(std::optional<StreamId> stream) const {
    return std::all_of(uses.begin(), uses.end(), [&](LastUse const& use) {
      return !use.pending || use.stream == stream || cudaEventQuery(use.event.get()) == cudaSuccess;
    });
  }

  /// A failed GPU has stopped using the memory too, so the status is left for the next checked call.
  void wait() const noexcept {
    for (LastUse const& use : uses) {
      if (use.pending) cudaEventSynchronize(use.event.get());
    }
  }
};

namespace {

using Blocks = std::list<PoolBlock>;

class Pool {
 public:
  Pool(PoolKind kind, int gpu)
      : default_limit_(kind == PoolKind::device ? visible_gpus().gpus.at(gpu).memory_bytes / 8 : Index{256} << 20) {}

  /// Returns the most recently used idle block that is at most a quarter too large and busy on no other stream, or
  /// null.
  PoolBlock* reuse(Index bytes, std::optional<StreamId> stream) {
    auto const found = std::find_if(idle_.begin(), idle_.end(), [&](PoolBlock const& block) {
      return block.bytes >= bytes && block.bytes - bytes <= bytes / 4 && block.is_ready_for(stream);
    });
    if (found == idle_.end()) return nullptr;
    usage_.idle_bytes -= found->bytes;
    usage_.bytes_in_use += found->bytes;
    ++usage_.reuses;
    in_use_.splice(in_use_.begin(), idle_, found);
    return &*found;
  }

  PoolBlock* add_in_use(PoolBlock block) {
    usage_.bytes_in_use += block.bytes;
    ++usage_.allocations;
    in_use_.push_front(std::move(block));
    in_use_.front().node = in_use_.begin();
    return &in_use_.front();
  }

  /// A block larger than the limit is evicted first, so that it does not flush the others.
  void keep(PoolBlock const& block, Index limit) {
    usage_.bytes_in_use -= block.bytes;
    usage_.idle_bytes += block.bytes;
    auto const place = block.bytes > bound(limit) ? idle_.end() : idle_.begin();
    idle_.splice(place, in_use_, block.node);
  }

  /// Moves the least recently used blocks to `evicted` until the rest are within the limit.
  void evict(Index limit, Blocks& evicted) {
    constexpr std::size_t max_blocks = 1024;  // Keeps the search short.
    while (usage_.idle_bytes > bound(limit) || idle_.size() > max_blocks) {
      usage_.idle_bytes -= idle_.back().bytes;
      evicted.splice(evicted.end(), idle_, std::prev(idle_.end()));
    }
  }

  PoolUsage const& usage() const { return usage_; }

 private:
  Index bound(Index limit) const { return limit < 0 ? default_limit_ : limit; }

  Index default_limit_;
  Blocks in_use_;
  /// Most recently used first.
  Blocks idle_;
  PoolUsage usage_;
};

struct Pools {
  std::mutex mutex;
  std::map<std::pair<PoolKind, int>, Pool> by_kind_and_gpu;
  Index device_limit = -1;
  Index pinned_limit = -1;

  Index& limit(PoolKind kind) { return kind == PoolKind::device ? device_limit : pinned_limit; }
  Pool& of(PoolKind kind, int gpu) { return by_kind_and_gpu.try_emplace({kind, gpu}, kind, gpu).first->second; }
};

/// Never destroyed: a static object may give memory back at exit.
Pools& pools() {
  static auto* const all = new Pools;
  return *all;
}

/// Runs `change` under the lock, and frees what it evicts outside, since freeing waits for the GPU.
template <class Change>
void change_pools(Change const& change) {
  Blocks evicted;
  {
    std::lock_guard const lock(pools().mutex);
    change(pools(), evicted);
  }
  for (PoolBlock const& block : evicted) block.wait();
}

void close_pools() {
  set_pool_limit(PoolKind::device, 0);
  set_pool_limit(PoolKind::pinned, 0);
}

PoolBlock* allocate_block(PoolKind kind, Index bytes, int gpu) {
  static std::once_flag hooked;
  std::call_once(hooked, detail::at_kokkos_finalize, close_pools);
  ScopedDevice const device(gpu);
  PoolBlock block{kind, gpu, bytes};
  auto const allocate = [&] {
    if (kind == PoolKind::device) block.device = allocate_device(bytes);
    if (kind == PoolKind::pinned) block.pinned = allocate_pinned(bytes);
  };
  try {
    allocate();
  } catch (DeviceError const&) {
    trim_pools();
    allocate();
  }
  std::lock_guard const lock(pools().mutex);
  return pools().of(kind, gpu).add_in_use(std::move(block));
}

}  // namespace

PooledBytes::PooledBytes(PoolKind kind, Index bytes, int gpu, std::optional<cudaStream_t> stream) {
  constexpr Index grain = 512;
  bytes = round_up(max(bytes, 1), grain);
  std::optional<StreamId> id;
  if (stream) id = id_of(*stream);
  {
    std::lock_guard const lock(pools().mutex);
    block_.reset(pools().of(kind, gpu).reuse(bytes, id));
  }
  if (!block_) block_.reset(allocate_block(kind, bytes, gpu));
  if (kind == PoolKind::pinned) block_->wait();
  // Keeps a pending use on the caller's own stream, in case the caller never calls release_after.
  for (PoolBlock::LastUse& use : block_->uses) use.pending &= kind == PoolKind::device && use.stream == id;
}

std::byte* PooledBytes::get() const {
  if (!block_) return nullptr;
  return block_->kind == PoolKind::device ? block_->device.get() : block_->pinned.get();
}

void PooledBytes::release_after(cudaStream_t stream) {
  StreamId const id = id_of(stream);
  std::vector<PoolBlock::LastUse>& uses = block_->uses;
  auto use = std::find_if(uses.begin(), uses.end(),
                          [&](PoolBlock::LastUse const& one) { return !one.pending || one.stream == id; });
  if (use == uses.end()) {
    ScopedDevice const device(block_->gpu);
    use = uses.insert(uses.end(), {make_event()});
  }
  record(use->event, stream);
  use->stream = id;
  use->pending = true;
}

void PooledBytes::ReturnToPool::operator()(PoolBlock* block) const noexcept {
  change_pools([&](Pools& all, Blocks& evicted) {
    Pool& pool = all.of(block->kind, block->gpu);
    Index const limit = all.limit(block->kind);
    pool.keep(*block, limit);
    pool.evict(limit, evicted);
  });
}

}  // namespace bitkin::cuda

namespace bitkin {

PoolUsage pool_usage(PoolKind kind, int gpu) {
  PoolUsage sum;
  std::lock_guard const lock(cuda::pools().mutex);
  for (auto const& [key, pool] : cuda::pools().by_kind_and_gpu) {
    if (key.first != kind || (gpu >= 0 && key.second != gpu)) continue;
    sum.bytes_in_use += pool.usage().bytes_in_use;
    sum.idle_bytes += pool.usage().idle_bytes;
    sum.allocations += pool.usage().allocations;
    sum.reuses += pool.usage().reuses;
  }
  return sum;
}

void set_pool_limit(PoolKind kind, Index bytes) {
  cuda::change_pools([&](cuda::Pools& all, cuda::Blocks& evicted) {
    all.limit(kind) = bytes;
    for (auto& [key, pool] : all.by_kind_and_gpu) pool.evict(all.limit(key.first), evicted);
  });
}

void trim_pools() {
  cuda::change_pools([](cuda::Pools& all, cuda::Blocks& evicted) {
    for (auto& entry : all.by_kind_and_gpu) entry.second.evict(0, evicted);
  });
}

}  // namespace bitkin
