#pragma once

#include <bitkin/core/sparse_entries.hpp>

#include <string>

namespace bitkin::bench {

std::vector<std::string> sparse_suite_names();

/// The entries are sorted by row and column, with no duplicates and random values from -1 to 1. At a `scale` of 1,
/// every matrix has over 30 million entries.
SparseEntries sparse_suite_matrix(std::string const& name, double scale, int threads);

}  // namespace bitkin::bench
