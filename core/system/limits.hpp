#pragma once

// What this process may really use, which in a batch job or a container is less than the machine has.

#include <bitkin/core/errors.hpp>

#include <memory>
#include <optional>

namespace bitkin {

/// The lowest limits of the process's cgroups (v1 or v2) and their ancestors.
struct GroupLimits {
  std::optional<Index> memory_bytes;
  /// The CPU quota in cores, rounded up.
  std::optional<Index> cores;
};

/// `root` is a prefix for /proc and /sys, for tests.
GroupLimits group_limits(std::string const& root = "");

/// The machine's memory, or the control groups' limit if that is less.
Index usable_memory();

/// Throws a MemoryError if `bytes` exceed the free memory of that GPU or, by default, usable_memory().
void require_memory(std::string const& what, double bytes, int gpu = -1);

/// The part of allocate_memory that needs CUDA.
std::shared_ptr<void> allocate_on_gpu(Index bytes, int gpu);

}  // namespace bitkin
