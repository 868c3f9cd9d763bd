#pragma once

// Fits `bitkin grm` into --memory and --device-memory, which are of the whole process.

#include "grm_flags.hpp"
#include "reporter.hpp"
#include "supervisor.hpp"

namespace bitkin::app {

struct GrmMemory {
  GrmPlan plan;
  /// For results that wait to be written.
  Index queue_bytes = 0;
  /// The most that the process is expected to take.
  Index host_bytes = 0;
  Index device_bytes = 0;
};

Index memory_limit(GrmFlags const& flags, Ranks const& ranks);

/// Sets the options' limits and tile, or throws an InputError that says what the job needs. All ranks call it.
/// `device` is the plan for no data.
GrmMemory fit_into_memory(Supervisor& supervisor, Reporter& reporter, GrmFlags const& flags, GrmPlan const& device,
                          GenotypeSource const& genotypes, io::GrmFileSet const& files, GrmOptions& options);

}  // namespace bitkin::app
