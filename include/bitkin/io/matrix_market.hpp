#pragma once

// Matrix Market files. See docs/sparse-products.md.

#include <bitkin/core/sparse_entries.hpp>

#include <string>

namespace bitkin::io {

struct MarketFormat {
  enum class Layout { coordinate, array };
  enum class Field { real, integer, pattern };
  /// With real values, hermitian is the same as symmetric.
  enum class Symmetry { general, symmetric, skew_symmetric, hermitian };

  Layout layout = Layout::coordinate;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
};

struct MarketFile {
  MarketFormat format;
  /// The entries in file order, each followed by its mirror image if it has one. An array's zeros are left out.
  SparseEntries entries;
  std::vector<std::string> warnings;
};

/// Reads a plain or gzipped file on up to `threads` cores (0: all). Throws an InputError that names the line at fault.
MarketFile read_matrix_market(std::string const& path, int threads = 0);

/// Writes numbers that read back exactly, gzipped if the path ends in .gz. The file gets its name only when it is
/// complete. Throws an InputError if the format cannot hold the matrix. Only `coordinate general` preserves the order
/// of the entries and keeps duplicates separate.
void write_matrix_market(std::string const& path, SparseEntries const& matrix, MarketFormat format = {});

}  // namespace bitkin::io
