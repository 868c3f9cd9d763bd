#pragma once

// bitkin caches freed GPU memory and pinned host memory, since allocating either from CUDA can take longer than filling
// it. Each GPU has a pool of each kind. Kokkos::finalize empties them all.

#include <bitkin/core/index.hpp>

namespace bitkin {

enum class PoolKind { device, pinned };

struct PoolUsage {
  Index bytes_in_use = 0;
  Index idle_bytes = 0;
  /// Blocks allocated from CUDA, and blocks reused from the pool.
  Index allocations = 0;
  Index reuses = 0;
};

/// The usage of one GPU's pool, or by default the sum over all GPUs.
PoolUsage pool_usage(PoolKind kind, int gpu = -1);

/// Limits the idle bytes in each pool of this kind, and frees the excess. 0 turns pooling off. A negative number
/// restores the default: an eighth of the GPU's memory, and 256 MiB of pinned memory.
void set_pool_limit(PoolKind kind, Index bytes);

/// Gives all idle memory back to CUDA, after waiting for work that may still use it.
void trim_pools();

}  // namespace bitkin
