#pragma once

// Seeded test matrices of awkward shapes. Their values are small integers, so sums are exact in any order.

#include <bitkin/core/sparse_entries.hpp>

#include <string>
#include <tuple>

namespace bitkin::test {

struct SparseSample {
  std::string name;
  /// The entries are grouped by row, but may be unsorted within a row, and may include duplicates and zeros.
  SparseEntries entries;
};

std::vector<SparseSample> const& sparse_samples();
SparseEntries const& sparse_sample(std::string const& name);

/// Row i has lengths[i] entries, in the first columns.
SparseEntries with_row_lengths(std::vector<int> const& lengths);

using Triples = std::vector<std::tuple<int, int, double>>;
Triples triples_of(SparseEntries const& entries);
/// Sorts by row and column. Duplicates keep their order, or are summed if `merged` is set.
Triples sorted_triples(SparseEntries const& entries, bool merged = false);

/// Computes alpha A x + beta y serially, entry by entry.
std::vector<double> reference_product(double alpha, SparseEntries const& a, std::vector<double> const& x, double beta,
                                      std::vector<double> const& y);

}  // namespace bitkin::test
