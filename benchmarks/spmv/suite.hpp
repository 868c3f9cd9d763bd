#pragma once

#include <bitkin/core/sparse_entries.hpp>

#include <string>

namespace bitkin::bench {

std::vector<std::string> sparse_suite_names();

/// Sorted by row and column, with no duplicates and random values from -1 to 1. At a `share` of 1 it has over 30
/// million entries.
SparseEntries sparse_suite_matrix(std::string const& name, double share, int threads);

}  // namespace bitkin::bench
