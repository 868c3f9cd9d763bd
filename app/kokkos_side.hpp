#pragma once

// All that the command needs of Kokkos, so that the other files compile without it.

#include "command.hpp"

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/drift/types.hpp>
#include <bitkin/worklets/grm/types.hpp>

#include <vector>

namespace bitkin::app {

/// Runs `work` between Kokkos's initialization and finalization. `arguments` are the program's name and Kokkos's flags.
/// Ranks take their node's GPUs in turn.
void with_kokkos(std::vector<std::string> arguments, CommonFlags const& flags, std::function<void()> const& work);

/// Kokkos's version and execution spaces.
std::string describe_kokkos();

/// What --device names, and its back end. `threads` is the number that a CPU is said to use.
std::string describe_device(CommonFlags const& flags, int threads);

/// Whether --device names a host space.
bool runs_on_host(CommonFlags const& flags);

/// Copies --device and --threads to the options.
void apply(CommonFlags const& flags, GrmOptions& options);

GrmPlan plan_on_default_space(GenotypeSource const& genotypes, GrmOutput const& output, GrmOptions const& options);
GrmSummary grm_on_default_space(GenotypeSource const& genotypes, GrmOutput const& output, GrmOptions const& options);

DriftSummary drift_on(CommonFlags const& flags, DriftOptions const& options, DriftCallback const& on_rows);

}  // namespace bitkin::app
