#pragma once

// This rank's share of the job's cores, memory and GPUs.

#include "app/batch/supervisor.hpp"

namespace bitkin::app {

/// Follows the affinity mask, the ranks that share it and the cgroup quota. Returns 0 to leave the choice to OpenMP.
int default_threads(Ranks const& ranks);

Index default_memory(Ranks const& ranks);

/// The current and peak resident set size, in bytes.
struct Resident {
  Index now = 0;
  Index peak = 0;
};
Resident resident_memory();

/// Whether the machine has an NVIDIA GPU, usable or not.
bool has_nvidia_gpu();

struct GpuUse {
  /// The number of ranks on this rank's GPU, including itself, and the number without a GPU.
  int sharing = 0;
  int without = 0;
};
/// `gpu` is -1 for none. Collective.
GpuUse gpu_use_of_ranks(Supervisor& supervisor, int gpu);

}  // namespace bitkin::app
