#pragma once

// This rank's part of what the job may use.

#include "app/batch/supervisor.hpp"

namespace bitkin::app {

/// By its cores, the ranks that share them and the control group's quota; 0 if that is all of its cores.
int default_threads(Ranks const& ranks);

Index default_memory(Ranks const& ranks);

/// What the process has in memory now, and the most that it has had.
struct Resident {
  Index now = 0;
  Index peak = 0;
};
Resident resident_memory();

/// Whether the machine has one at all, usable or not.
bool has_nvidia_gpu();

struct GpuUse {
  /// The ranks on this one's GPU, itself included, and those on none.
  int sharing = 0;
  int without = 0;
};
/// `gpu` is -1 for none. All ranks call it.
GpuUse gpu_use_of_ranks(Supervisor& supervisor, int gpu);

}  // namespace bitkin::app
