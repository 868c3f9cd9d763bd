#pragma once

#include "worklets/grm/cuda/launchers.hpp"

namespace bitkin::grm_detail {

/// Keeps the clusters of a persistent kernel within two intervals of one another.
///
/// Concurrent thread blocks share operands through L2 only while they work on nearly the same variants. A cluster that
/// drifts away reads from DRAM itself, and once many do, DRAM bandwidth limits the kernel. Correctness does not depend
/// on throttling: the first cluster that finishes, or times out waiting for one that is not running, ends it for all.
class ClusterThrottle {
 public:
  /// The counters must start at zero. One thread of each cluster takes part.
  __device__ ClusterThrottle(ThrottleCounters* counters, unsigned clusters)
      : counters_(counters->arrivals), clusters_(clusters) {}

  __device__ void step() {
    if (ended_ || ++steps_ < interval_steps) return;
    steps_ = 0;
    atomicAdd(&counters_[interval_ % ring], 1U);
    if (interval_++ == 0) return;
    unsigned const previous = interval_ - 2;
    unsigned const volatile* const arrivals = &counters_[previous % ring];
    for (int polls = 0; *arrivals < (previous / ring + 1) * clusters_; ++polls) {
      if (polls == max_polls) end();
    }
  }

  __device__ void end() {
    for (unsigned i = 0; i < ring; ++i) atomicOr(&counters_[i], 1U << 31);
    ended_ = true;
  }

 private:
  static constexpr unsigned ring = sizeof(ThrottleCounters::arrivals) / sizeof(unsigned);
  /// A shorter interval stalls the producer thread, and the operands of a much longer one do not fit into L2.
  static constexpr unsigned interval_steps = 4;
  /// A few milliseconds, which is enough for kernels on other streams to free their multiprocessors.
  static constexpr int max_polls = 16384;

  unsigned* counters_;
  unsigned clusters_;
  bool ended_ = false;
  unsigned steps_ = 0;
  unsigned interval_ = 0;
};

}  // namespace bitkin::grm_detail
