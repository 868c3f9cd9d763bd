#pragma once

// The kernel and memory flags of subcommands on packed genotypes. --device and --threads are in CommonFlags.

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

  /// The options without the memory limits.
  DeviceOptions options(CommonFlags const& common) const;
  /// The limit on the host memory of this whole process.
  Index host_limit(Ranks const& ranks) const;
  /// The bytes that the library may use on this GPU, which other ranks may share. `gpu` is -1 for none. Collective.
  Index device_limit(Supervisor& supervisor, Reporter& reporter, int gpu) const;
};

void add_memory_flags(FlagGroup const& group, DeviceFlags& flags);
void add_kernel_flag(FlagGroup const& group, DeviceFlags& flags);

/// Chooses the device, and tells the user why if an installed GPU goes unused.
DeviceChoice choose_and_report_device(Reporter& reporter, DeviceOptions const& options);

/// A generous estimate of the GPU memory that a process's CUDA context and code take.
Index context_bytes(int gpu);

}  // namespace bitkin::app
