#pragma once

#include "benchmarks/grm/cohort.hpp"
#include "benchmarks/harness/cases.hpp"
#include "benchmarks/harness/processes.hpp"

namespace bitkin::bench {

// Both time whole commands on a trait with a heritability of 0.5, which the estimate must be within 4 standard errors
// of.

/// It adds the input and output to `words`, and also checks the breeding values against the true ones.
Trial reml_trial(Cohort const& cohort, Words words);

/// GEMMA's kinship matrix, and then its null model with a test of one variant.
Trial gemma_trial(Cohort const& cohort, int threads);

/// Empty if GEMMA runs.
std::string why_no_gemma();

}  // namespace bitkin::bench
