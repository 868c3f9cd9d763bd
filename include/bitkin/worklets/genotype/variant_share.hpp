#pragma once

#include <bitkin/core/index.hpp>

#include <functional>

namespace bitkin {

/// Lets several processes, such as MPI ranks, run one analysis. Each passes all samples at its own share of the
/// variants, with the same options. If one throws, the caller must end the others.
struct VariantShare {
  /// Exactly one process is the first. It solves, and the others only multiply.
  bool is_first = true;
  /// Replaces the values on every process by their sums over all processes. Empty for a process that works alone.
  std::function<void(double* values, Index count)> sum;
};

}  // namespace bitkin
