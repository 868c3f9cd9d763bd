#pragma once

// Fits `bitkin grm` into --memory and --device-memory, which limit the whole process.

#include "app/batch/supervisor.hpp"
#include "app/cli/reporter.hpp"
#include "app/grm/flags.hpp"

namespace bitkin::app {

struct GrmMemory {
  GrmPlan plan;
  /// The capacity of the WriteQueue.
  Index queue_bytes = 0;
  /// The expected peak memory of the process.
  Index host_bytes = 0;
  Index device_bytes = 0;
};

/// Sets the options' memory limits and tile, and plans the job. An InputError states the memory needed. Collective.
GrmMemory fit_into_memory(Supervisor& supervisor, Reporter& reporter, GrmFlags const& flags, DeviceChoice const& device,
                          GenotypeSource const& genotypes, io::GrmFileSet const& files, GrmOptions& options);

}  // namespace bitkin::app
