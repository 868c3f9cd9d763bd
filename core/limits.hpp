#pragma once

// What this process may really use, which in a batch job or a container is less than the machine has.

#include <bitkin/core/errors.hpp>

#include <optional>

namespace bitkin {

inline constexpr Index mebibyte = Index{1} << 20;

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

/// A job does not fit, and has not allocated anything.
class MemoryError : public InputError {
 public:
  /// `what` is the subject of the message, in the plural.
  MemoryError(std::string const& what, bool is_on_device, double bytes_needed, Index bytes_allowed);

  bool on_device;
  double needed;
};

/// Throws a MemoryError if `bytes` exceed the usable memory, or what is free on the GPU of that index.
void require_memory(std::string const& what, double bytes, int gpu = -1);

}  // namespace bitkin
