#pragma once

#include <bitkin/core/detail/huge_pages.hpp>

#include <limits>
#include <vector>

namespace bitkin {

/// Rows and columns are numbered with `int`.
inline constexpr Index sparse_max_side = std::numeric_limits<int>::max();

/// A sparse matrix on the host as 0-based triplets in any order. Duplicate entries are summed.
struct SparseEntries {
  Index num_rows = 0;
  Index num_columns = 0;
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<double> values;

  Index size() const { return static_cast<Index>(values.size()); }

  void reserve(Index count) {
    auto const reserve_in = [&](auto& vector) {
      vector.reserve(count);
      prefer_huge_pages(vector.data(), count * Index{sizeof(vector[0])});
    };
    reserve_in(rows);
    reserve_in(columns);
    reserve_in(values);
  }

  void add(int row, int column, double value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }

  void append(SparseEntries const& more) {
    rows.insert(rows.end(), more.rows.begin(), more.rows.end());
    columns.insert(columns.end(), more.columns.begin(), more.columns.end());
    values.insert(values.end(), more.values.begin(), more.values.end());
  }
};

}  // namespace bitkin
