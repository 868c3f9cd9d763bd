#pragma once

#include <bitkin/worklets/drift/types.hpp>

#include <map>

namespace bitkin::test {

using Triple = std::array<Index, 3>;
using DriftPmf = std::map<Triple, double>;

/// Simulates every generation of one replicate of the `individuals` engine, one offspring at a time.
std::vector<Triple> reference_trajectory(DriftOptions const& options, Index replicate);

/// The probabilities of AA, AB and BB for one offspring, found by enumerating all parents and alleles.
std::array<double, 3> offspring_pmf(DriftOptions const& options, Triple const& parents);

/// The probability of each outcome in the last generation. This is feasible only for tiny populations.
DriftPmf exact_pmf(DriftOptions const& options);

}  // namespace bitkin::test
