#pragma once

#include "core/cuda/runtime.hpp"

#include <bitkin/core/pools.hpp>

#include <optional>

// CUDA's own stream-ordered pools are slower to grow and to borrow from: see docs/performance.md.

namespace bitkin::cuda {

struct PoolBlock;

/// Memory on loan from a pool, to which it returns without waiting for the GPU. Any thread may borrow.
class PooledBytes {
 public:
  PooledBytes() = default;

  /// Device memory is safe for later work on `stream`, and without one for any stream. Pinned memory is safe at once.
  PooledBytes(PoolKind kind, Index bytes, int gpu, std::optional<cudaStream_t> stream = std::nullopt);

  std::byte* get() const;

  /// Keeps the next borrower behind the work now on `stream`. Call it, just before letting go, for every stream that
  /// may still be using the memory.
  void release_after(cudaStream_t stream);

 private:
  struct GiveBack {
    void operator()(PoolBlock* block) const noexcept;
  };

  std::unique_ptr<PoolBlock, GiveBack> block_;
};

}  // namespace bitkin::cuda
