#pragma once

#include "core/cuda/runtime.hpp"

#include <bitkin/core/pools.hpp>

#include <optional>

// CUDA's own stream-ordered pools are slower to grow and to allocate from; see docs/performance.md.

namespace bitkin::cuda {

struct PoolBlock;

/// A block from a pool, to which the destructor returns it. Any thread may allocate one.
class PooledBytes {
 public:
  PooledBytes() = default;

  /// Device memory is safe for later work on `stream`, or on any stream without one. Pinned memory is safe at once.
  PooledBytes(PoolKind kind, Index bytes, int gpu, std::optional<cudaStream_t> stream = std::nullopt);

  std::byte* get() const;

  /// Orders the block's next use after the work now on `stream`. Call it just before destruction, for every stream that
  /// may still be using the memory.
  void release_after(cudaStream_t stream);

 private:
  struct ReturnToPool {
    void operator()(PoolBlock* block) const noexcept;
  };

  std::unique_ptr<PoolBlock, ReturnToPool> block_;
};

}  // namespace bitkin::cuda
