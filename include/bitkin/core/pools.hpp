#pragma once

// bitkin keeps GPU memory and pinned host memory that it is done with, since getting either from CUDA can take longer
// than filling it. Each GPU has a pool of each kind. All are emptied at Kokkos::finalize.

#include <bitkin/core/index.hpp>

namespace bitkin {

enum class PoolKind { device, pinned };

struct PoolUsage {
  Index bytes_in_use = 0;
  Index idle_bytes = 0;
  /// Blocks that came from CUDA, and blocks that were handed out again.
  Index allocations = 0;
  Index reuses = 0;
};

/// Of one GPU's pool, or by default summed over all.
PoolUsage pool_usage(PoolKind kind, int gpu = -1);

/// Sets the most idle bytes in each pool of this kind, and frees what is over. 0 turns pooling off. A negative number
/// restores the default: an eighth of the GPU's memory, and 256 MiB of pinned memory.
void set_pool_limit(PoolKind kind, Index bytes);

/// Gives all idle memory back to CUDA, after waiting for work that may still use it.
void trim_pools();

}  // namespace bitkin
