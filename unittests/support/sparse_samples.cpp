#include "unittests/support/sparse_samples.hpp"

#include <bitkin/core/errors.hpp>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

namespace bitkin::test {
namespace {

using Columns = std::vector<int>;

Columns adjacent(int first, int count) {
  Columns columns(count);
  std::iota(columns.begin(), columns.end(), first);
  return columns;
}

class Sampler {
 public:
  std::vector<SparseSample> samples;

  int below(int limit) { return static_cast<int>(random_() % limit); }

  /// Returns random columns, unsorted and possibly repeated.
  Columns anywhere(int count, int limit) {
    Columns columns(count);
    for (int& column : columns) column = below(limit);
    return columns;
  }

  /// Columns outside the matrix are dropped.
  void add(std::string const& name, int num_rows, int num_columns, std::function<Columns(int)> const& columns_of) {
    SparseEntries entries{num_rows, num_columns};
    for (int row = 0; row < num_rows; ++row) {
      for (int const column : columns_of(row)) {
        if (column >= 0 && column < num_columns) entries.add(row, column, below(9) - 4);
      }
    }
    samples.push_back({name, std::move(entries)});
  }

 private:
  std::mt19937 random_{6};
};

void add_small(Sampler& s) {
  for (auto const& [rows, columns] : {std::pair(0, 0), {0, 5}, {5, 0}, {4000, 9}})
    s.add(fmt::format("empty {}x{}", rows, columns), rows, columns, [](int) { return Columns{}; });
  s.add("one entry", 1, 1, [](int) { return Columns{0}; });
  s.add("one row", 1, 5000, [](int) { return adjacent(0, 5000); });
  s.add("one column", 5000, 1, [](int row) { return Columns(row % 3, 0); });
  for (int const side : {2, 3, 31, 32, 33, 63, 64, 65}) {
    s.add(fmt::format("dense {}", side), side, side, [&](int) { return adjacent(0, side); });
    s.add(fmt::format("random {}", side), side, side + 3, [&](int) { return s.anywhere(s.below(9), side + 3); });
  }
  // The first row ends just before, at and just after the end of a merge-path tile.
  for (int const length : {1759, 1760, 1761, 1792, 3520})
    s.add(fmt::format("first row of {}", length), 3, 4000,
          [&](int row) { return adjacent(row, row == 0 ? length : 5); });
}

void add_large(Sampler& s) {
  s.add("stencil", 40001, 40001, [](int row) { return Columns{row - 200, row - 1, row, row + 1, row + 200}; });
  s.add("tall diagonals", 6500, 4200, [](int row) { return Columns{row - 2300, row - 7, row, row + 1, row + 4199}; });
  s.add("wide diagonals", 2049, 9000, [](int row) { return Columns{row + 7000, row, row + 3, row + 1, row + 2, row}; });
  for (int const run : {2, 3, 4}) {
    s.add(fmt::format("blocks of {}", run), 4099, 5001, [&](int row) {
      Columns columns;
      for (int first = row % 7 * run; first < 5001; first += run * (1 + s.below(900))) {
        for (int const column : adjacent(first, run)) columns.push_back(column);
      }
      if (row % 50 == 0 && columns.back() < 5000) columns.push_back(5000);
      return columns;
    });
  }
  s.add("families", 33000, 70000, [&](int row) {
    Columns columns = adjacent(row / 12 * 12, 12);
    if (row % 40 == 0) columns.push_back(69999 - s.below(3));
    return columns;
  });
  s.add("scattered", 33000, 70001, [&](int) { return s.anywhere(2 + s.below(7), 70001); });
  s.add("power law", 9000, 8000, [&](int row) {
    bool const is_empty = row > 2000 && row < 6500;
    return s.anywhere(row == 8999 ? 40000 : is_empty ? 0 : 4000 / (1 + s.below(1000)), 8000);
  });
}

}  // namespace

std::vector<SparseSample> const& sparse_samples() {
  static std::vector<SparseSample> const samples = [] {
    Sampler sampler;
    add_small(sampler);
    add_large(sampler);
    return sampler.samples;
  }();
  return samples;
}

SparseEntries const& sparse_sample(std::string const& name) {
  for (SparseSample const& sample : sparse_samples()) {
    if (sample.name == name) return sample.entries;
  }
  throw std::logic_error("there is no sample " + name);
}

SparseEntries with_row_lengths(std::vector<int> const& lengths) {
  Sampler sampler;
  sampler.add("", static_cast<int>(lengths.size()), *std::max_element(lengths.begin(), lengths.end()),
              [&](int row) { return adjacent(0, lengths[row]); });
  return sampler.samples[0].entries;
}

Triples triples_of(SparseEntries const& entries) {
  Triples triples(entries.size());
  for (Index e = 0; e < entries.size(); ++e) triples[e] = {entries.rows[e], entries.columns[e], entries.values[e]};
  return triples;
}

Triples sorted_triples(SparseEntries const& entries, bool merged) {
  auto const position = [](auto const& triple) { return std::pair(std::get<0>(triple), std::get<1>(triple)); };
  Triples all = triples_of(entries);
  std::stable_sort(all.begin(), all.end(), [&](auto const& a, auto const& b) { return position(a) < position(b); });
  Triples kept;
  for (auto const& triple : all) {
    if (merged && !kept.empty() && position(kept.back()) == position(triple)) {
      std::get<2>(kept.back()) += std::get<2>(triple);
    } else {
      kept.push_back(triple);
    }
  }
  return kept;
}

std::vector<double> reference_product(double alpha, SparseEntries const& a, std::vector<double> const& x, double beta,
                                      std::vector<double> const& y) {
  std::vector<double> result(y.size());
  for (Index e = 0; alpha != 0 && e < a.size(); ++e) result[a.rows[e]] += alpha * a.values[e] * x[a.columns[e]];
  for (std::size_t i = 0; beta != 0 && i < y.size(); ++i) result[i] += beta * y[i];
  return result;
}

}  // namespace bitkin::test
