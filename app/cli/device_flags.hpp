#pragma once

// The flags with which a subcommand on packed genotypes chooses its kernel and limits its memory. --device and
// --threads are among the CommonFlags.

#include "app/batch/supervisor.hpp"
#include "app/cli/reporter.hpp"

#include <bitkin/worklets/genotype/device.hpp>

namespace bitkin::app {

struct FlagGroup;

struct DeviceFlags {
  /// 0 for the defaults.
  Index memory_mib = 0;
  Index device_mib = 0;
  std::string kernel_name = "auto";
  int streams = DeviceOptions().streams;

  /// All but the limits on memory.
  DeviceOptions options(CommonFlags const& common) const;
  /// The limit on the host memory of this whole process.
  Index host_limit(Ranks const& ranks) const;
  /// What the library may take of this GPU, which may be -1 for none and may be shared. All ranks call it.
  Index device_limit(Supervisor& supervisor, Reporter& reporter, int gpu) const;
};

void add_memory_flags(FlagGroup const& group, DeviceFlags& flags);
void add_kernel_flags(FlagGroup const& group, DeviceFlags& flags);

/// Chooses the device, and tells the user why a GPU that is there goes unused.
DeviceChoice choose_and_report_device(Reporter& reporter, DeviceOptions const& options);

/// What CUDA takes on a GPU for the context and code of a process, with some to spare.
Index context_bytes(int gpu);

}  // namespace bitkin::app
