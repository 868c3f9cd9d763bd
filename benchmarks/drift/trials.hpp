#pragma once

#include "benchmarks/drift/baselines.hpp"
#include "benchmarks/harness/cases.hpp"

#include <bitkin/core/any_space.hpp>
#include <bitkin/worklets/drift/types.hpp>

namespace bitkin::bench {

/// One replicate, with every generation handed to the host.
Trial individuals_trial(AnySpace const& space, DriftOptions const& options);
/// The same model on the current GPU.
Trial baseline_trial(DriftBaseline baseline, DriftOptions const& options);
/// Many replicates, down to their summary.
Trial counts_trial(AnySpace const& space, DriftOptions const& options);

struct GenomeShape {
  Index individuals;
  Index sites;
  int threads;

  Index population_bytes() const;
};

/// A generation of random mating without clones, on 20 chromosomes of a Morgan.
Trial genomes_trial(AnySpace const& space, GenomeShape const& shape);
/// Copying a population's bytes within the space's memory.
Trial copy_trial(AnySpace const& space, GenomeShape const& shape);

}  // namespace bitkin::bench
