#pragma once

#include "benchmarks/drift/baselines.hpp"
#include "benchmarks/harness/cases.hpp"

#include <bitkin/core/any_space.hpp>
#include <bitkin/worklets/drift/types.hpp>

namespace bitkin::bench {

/// Runs one replicate, and copies every generation to the host.
Trial individuals_trial(AnySpace const& space, DriftOptions const& options);
/// Runs the same model with a plain CUDA baseline on the current GPU.
Trial baseline_trial(DriftBaseline baseline, DriftOptions const& options);
/// Runs many replicates, and keeps only their summary.
Trial counts_trial(AnySpace const& space, DriftOptions const& options);

struct GenomeShape {
  Index individuals;
  Index sites;
  int threads;

  Index population_bytes() const;
};

/// Times a generation of random mating without cloning, on 20 chromosomes of one Morgan each.
Trial genomes_trial(AnySpace const& space, GenomeShape const& shape);
/// Times a copy of one population's bytes within the space's memory, as a bound on bandwidth.
Trial copy_trial(AnySpace const& space, GenomeShape const& shape);

/// The whole command for 20 generations of selection on GBLUP.
Trial gblup_trial(GenomeShape const& shape, bool on_host);

}  // namespace bitkin::bench
