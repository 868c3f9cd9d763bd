#pragma once

// Seeded matrices of awkward shapes. Their values are small whole numbers, so every order of summing is exact.

#include <bitkin/core/sparse_entries.hpp>

#include <string>
#include <tuple>

namespace bitkin::test {

struct SparseSample {
  std::string name;
  /// Grouped by row, but not always sorted by column or free of duplicates and zeros.
  SparseEntries entries;
};

std::vector<SparseSample> const& sparse_samples();
SparseEntries const& sparse_sample(std::string const& name);

/// Row i has lengths[i] entries, in the first columns.
SparseEntries with_row_lengths(std::vector<int> const& lengths);

using Triples = std::vector<std::tuple<int, int, double>>;
Triples triples_of(SparseEntries const& entries);
/// By row and column; entries at one place keep their order or, with `merged`, are added.
Triples sorted_triples(SparseEntries const& entries, bool merged = false);

/// alpha A x + beta y, entry by entry.
std::vector<double> plain_product(double alpha, SparseEntries const& a, std::vector<double> const& x, double beta,
                                  std::vector<double> const& y);

}  // namespace bitkin::test
