#pragma once

#include <bitkin/worklets/drift/types.hpp>

#include <map>

namespace bitkin::test {

using Triple = std::array<Index, 3>;
using DriftLaw = std::map<Triple, double>;

/// Every generation of one replicate of the `individuals` engine, an offspring at a time.
std::vector<Triple> plain_course(DriftOptions const& options, Index replicate);

/// The chances of AA, AB and BB for one offspring, by listing all parents and alleles.
std::array<double, 3> offspring_chances(DriftOptions const& options, Triple const& parents);

/// The chance of each outcome in the last generation. For a few organisms only.
DriftLaw exact_law(DriftOptions const& options);

}  // namespace bitkin::test
