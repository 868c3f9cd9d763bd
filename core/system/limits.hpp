#pragma once

// What this process may really use, which in a batch job or a container is less than the machine has.

#include <bitkin/core/errors.hpp>

#include <optional>

namespace bitkin {

/// The lowest limits of the process's control groups and their ancestors, in version 1 or 2.
struct GroupLimits {
  std::optional<Index> memory_bytes;
  /// The quota of CPU time, rounded up.
  std::optional<Index> cores;
};

/// `root` is put before /proc and /sys.
GroupLimits group_limits(std::string const& root = "");

/// The machine's memory, or the control groups' limit if that is less.
Index usable_memory();

/// Throws a MemoryError if `bytes` exceed the usable memory, or what is free on the GPU of that index.
void require_memory(std::string const& what, double bytes, int gpu = -1);

}  // namespace bitkin
