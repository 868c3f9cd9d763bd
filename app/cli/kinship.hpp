#pragma once

#include "app/cli/reporter.hpp"

#include <bitkin/core/genotype_source.hpp>

namespace bitkin::app {

/// If there are dosages, tells the user that `analysis` ignores them.
void note_hard_calls(Reporter& reporter, GenotypeSource const& genotypes, char const* analysis);
/// The same, and drops the dosages.
void use_hard_calls(Reporter& reporter, GenotypeSource& genotypes, char const* analysis);

/// KING divides by the heterozygous calls of the sample that has fewer. `remedy` ends the error message.
void require_defined_kinship(GenotypeSource const& genotypes, int threads, char const* remedy);

}  // namespace bitkin::app
