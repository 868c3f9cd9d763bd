#include "benchmarks/spmv/suite.hpp"

#include "benchmarks/harness/scramble.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace bitkin::bench {
namespace {

using Columns = std::vector<Index>;

/// Generates a square matrix. A row's columns may be unsorted, duplicated or out of range; the caller cleans them up.
struct Generator {
  Index side;
  std::function<void(Index, Columns&)> row;
};

double uniform(Index a, Index b) { return uniform_from(scramble(a) + b); }
Index below(Index limit, double fraction) { return static_cast<Index>(fraction * static_cast<double>(limit)); }
Index grid_side(Index full, int dimensions, double scale) { return below(full, std::pow(scale, 1.0 / dimensions)); }

/// Calls visit(neighbour, number of axes in which it differs) for the grid point itself and all adjacent points.
template <class Visit>
void for_each_neighbour(Index point, Index side, Index layers, Visit const& visit) {
  std::array const at{point % side, point / side % side, point / side / side};
  for (Index z = max(at[2] - 1, 0); z < min(at[2] + 2, layers); ++z) {
    for (Index y = max(at[1] - 1, 0); y < min(at[1] + 2, side); ++y) {
      for (Index x = max(at[0] - 1, 0); x < min(at[0] + 2, side); ++x)
        visit((z * side + y) * side + x, std::abs(x - at[0]) + std::abs(y - at[1]) + std::abs(z - at[2]));
    }
  }
}

Generator stencil(Index side, Index layers, Index max_axes) {
  return {side * side * layers, [=](Index row, Columns& columns) {
            for_each_neighbour(row, side, layers, [&](Index other, Index axes) {
              if (axes <= max_axes) columns.push_back(other);
            });
          }};
}

/// Three unknowns per node. As in a tetrahedral mesh, a node has about 14 neighbours, which are numbered irregularly.
Generator finite_elements(Index side) {
  Index const nodes = side * side * side;
  // This permutation is its own inverse: each group of 64 nodes is shuffled by XOR with its own mask.
  auto const renumbered = [=](Index node) {
    return (node | 63) < nodes ? node ^ below(64, uniform(node / 64, -1)) : node;
  };
  return {3 * nodes, [=](Index row, Columns& columns) {
            Index const node = renumbered(row / 3);
            for_each_neighbour(node, side, side, [&](Index other, Index axes) {
              if (axes > 0 && uniform(min(node, other), max(node, other)) > 0.55) return;
              for (Index unknown = 0; unknown < 3; ++unknown) columns.push_back(3 * renumbered(other) + unknown);
            });
          }};
}

/// Each row has length(u) entries in the columns column(row, u), where each u is a new uniform number.
template <class Length, class Column>
Generator random_rows(Index side, Length const& length, Column const& column) {
  return {side, [=](Index row, Columns& columns) {
            Index const count = min(length(uniform(row, -1)), side / 2);
            for (Index k = 0; k < count; ++k) columns.push_back(column(row, uniform(row, k)));
          }};
}

/// Dense blocks for families of 2 to 80. About one row in ten also has a relative in another family.
Generator families(Index side) {
  std::vector<Index> ends;
  for (Index end = 0; end < side;) ends.push_back(end = min(end + 2 + below(79, uniform(end, -2)), side));
  return {side, [=](Index row, Columns& columns) {
            auto const end = std::upper_bound(ends.begin(), ends.end(), row);
            columns.resize(*end - (end == ends.begin() ? 0 : end[-1]));
            std::iota(columns.begin(), columns.end(), *end - static_cast<Index>(columns.size()));
            for (Index const mask : {0x5A5A5, 0x2C3C3}) {
              if (uniform(min(row, row ^ mask), mask) < 0.05) columns.push_back(row ^ mask);
            }
          }};
}

Generator generator_for(std::string const& name, double scale) {
  auto const pareto = [](double minimum, double exponent) {
    return [=](double u) { return static_cast<Index>(minimum * std::pow(1 - u, -1 / exponent)); };
  };
  Index const side = below(2000000, scale);
  auto const anywhere = [=](Index, double u) { return below(side, u); };
  if (name == "stencil5") return stencil(grid_side(2500, 2, scale), 1, 1);
  if (name == "stencil7") return stencil(grid_side(165, 3, scale), grid_side(165, 3, scale), 1);
  if (name == "stencil27") return stencil(grid_side(106, 3, scale), grid_side(106, 3, scale), 3);
  if (name == "elements") return finite_elements(grid_side(62, 3, scale));
  if (name == "band") {
    return random_rows(
        side / 2, [](double u) { return 24 + below(17, u); },
        [](Index row, double u) { return row - 4096 + below(8193, u); });
  }
  if (name == "uniform")
    return random_rows(
        side, [](double u) { return 8 + below(17, u); }, anywhere);
  if (name == "power_rows") return random_rows(side, pareto(3.5, 1.25), anywhere);
  if (name == "power_graph") {
    // Some columns are far more common than others, and a prime spreads those over the matrix.
    return random_rows(side, pareto(5.6, 1.5),
                       [=](Index, double u) { return below(side, u * u * u) * 1000003 % side; });
  }
  return families(below(590000, scale));
}

}  // namespace

std::vector<std::string> sparse_suite_names() {
  return {"stencil5", "stencil7", "stencil27", "elements", "band", "uniform", "power_rows", "power_graph", "families"};
}

SparseEntries sparse_suite_matrix(std::string const& name, double scale, int threads) {
  Generator const generator = generator_for(name, scale);
  constexpr Index part_rows = 8192;
  std::vector<SparseEntries> parts(ceil_div(generator.side, part_rows));
  for_each_piece({0, generator.side}, part_rows, threads, [&](Range rows) {
    SparseEntries part;
    Columns columns;
    for (Index row = rows.begin; row < rows.end; ++row) {
      columns.clear();
      generator.row(row, columns);
      std::sort(columns.begin(), columns.end());
      columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
      for (Index const column : columns) {
        if (column >= 0 && column < generator.side)
          part.add(static_cast<int>(row), static_cast<int>(column), 2 * uniform(~row, column) - 1);
      }
    }
    parts[rows.begin / part_rows] = std::move(part);
  });
  SparseEntries matrix{generator.side, generator.side};
  matrix.reserve(std::accumulate(parts.begin(), parts.end(), Index{0},
                                 [](Index sum, SparseEntries const& part) { return sum + part.size(); }));
  for (SparseEntries const& part : parts) matrix.append(part);
  return matrix;
}

}  // namespace bitkin::bench
