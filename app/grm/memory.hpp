#pragma once

// Fits `bitkin grm` into --memory and --device-memory, which are of the whole process.

#include "app/batch/supervisor.hpp"
#include "app/cli/reporter.hpp"
#include "app/grm/flags.hpp"

namespace bitkin::app {

struct GrmMemory {
  GrmPlan plan;
  /// For results that wait to be written.
  Index queue_bytes = 0;
  /// The most that the process is expected to take.
  Index host_bytes = 0;
  Index device_bytes = 0;
};

/// Plans the job, after setting the options' limits and tile, or throws an InputError that says what the job needs. All
/// ranks call it.
GrmMemory fit_into_memory(Supervisor& supervisor, Reporter& reporter, GrmFlags const& flags, DeviceChoice const& device,
                          GenotypeSource const& genotypes, io::GrmFileSet const& files, GrmOptions& options);

}  // namespace bitkin::app
