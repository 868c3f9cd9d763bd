#pragma once

#include "benchmarks/grm/cohort.hpp"
#include "benchmarks/harness/cases.hpp"
#include "benchmarks/harness/memory.hpp"
#include "benchmarks/harness/processes.hpp"

namespace bitkin::bench {

/// Sets the column-major `c` to the standardized genotypes, or their transpose, times `b`.
using DenseProduct = std::function<void(double const* b, double* c)>;

/// Unpacks to float64 first. It is defined only in a build that found cuBLAS.
DenseProduct cublas_product(GenotypeSource const& on_device, bool is_transposed, Index columns);

/// Times the product on blocks in this memory, and checks 64 rows against the formula.
Trial product_trial(Cohort const& cohort, Memory memory, bool is_transposed, Index columns,
                    DenseProduct const& multiply);

/// Times a whole command, to which it adds the input and output. The files' residual must be below `tolerance` times
/// the first eigenvalue.
Trial pca_trial(std::shared_ptr<Cohort> const& cohort, Words words, double tolerance);

}  // namespace bitkin::bench
