#pragma once

#include "worklets/grm/cuda/launchers.hpp"

namespace bitkin::grm_detail {

/// Keeps the clusters of a persistent kernel within two laps of one another.
///
/// Blocks that run together share their operands through L2 only while they are at about the same variants. A cluster
/// that strays from the rest reads device memory for itself, and once many do, that sets the speed. Pacing is no matter
/// of correctness: the first cluster to finish, or to wait too long for one that is not running, ends it for all.
class ClusterThrottle {
 public:
  /// The counters start at zero. One thread of each cluster takes part.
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
  /// Shorter laps hold up the thread that feeds the stages; much longer ones outgrow L2.
  static constexpr unsigned interval_steps = 4;
  /// Some milliseconds: enough for kernels on other streams to make room.
  static constexpr int max_polls = 16384;

  unsigned* counters_;
  unsigned clusters_;
  bool ended_ = false;
  unsigned steps_ = 0;
  unsigned interval_ = 0;
};

}  // namespace bitkin::grm_detail
