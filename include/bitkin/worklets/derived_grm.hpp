#pragma once

// Matrices that the host derives from one or more products of grm. The genotypes and the outputs are in host memory,
// and `host_memory` limits the whole call. See docs/relationship-matrices.md.

#include <bitkin/worklets/grm/output.hpp>

namespace bitkin {

enum class DosageCompensation { equal_variance, none, full };

/// GCTA's matrix for variants on X, at which males have 0 or 2 copies. A male counts as one allele in a frequency, and
/// his standardized calls are multiplied by the root of 1/2, by 1/2 or by 1. `options.method` must be gcta.
GrmSummary x_grm(AnySpace const& space, GenotypeSource const& genotypes, std::vector<bool> const& is_male,
                 DosageCompensation compensation, GrmOutput const& output, GrmOptions const& options = {});

/// GCTA's dominance matrix, from the hard calls. `options.method` must be gcta.
GrmSummary dominance_grm(AnySpace const& space, GenotypeSource const& genotypes, GrmOutput const& output,
                         GrmOptions const& options = {});

/// Output c gets the matrix of the variants whose entry of `chromosomes` is not c, by any method but king. The summary
/// is that of all variants. Each output's `flush` is called after each panel, and then each one's `after_panel`.
GrmSummary loco_grm(AnySpace const& space, GenotypeSource const& genotypes, std::vector<int> const& chromosomes,
                    std::vector<GrmOutput> const& outputs, GrmOptions const& options = {});

}  // namespace bitkin
