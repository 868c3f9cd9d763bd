#include "core/dense/large.hpp"
#include "worklets/genotype/device_choice.hpp"
#include "worklets/genotype/memory_left.hpp"

#include <bitkin/worklets/grm/compute.hpp>
#include <bitkin/worklets/inverse_grm.hpp>

#include <cmath>
#include <random>

namespace bitkin {
namespace {

constexpr genotype_detail::ArgumentCheck require{"inverse_grm"};

/// An eigenvalue below this share of the mean diagonal is within the error of the entries.
constexpr double singular_below = 1e-7;

/// By the power method.
double largest_eigenvalue(dense::LargeAlgebra const& algebra, dense::Matrix const& a) {
  std::vector<double> start(a.rows);
  std::mt19937 random(1);
  for (double& value : start) value = static_cast<double>(random() % 1000 + 1) - 400.5;
  dense::LargeMatrix const vector = algebra.upload({start.data(), a.rows, 1});
  dense::LargeMatrix const product = algebra.allocate(a.rows, 1);
  double length = 0;
  for (int step = 0; step < 12; ++step) {
    algebra.gemm(1, dense::transposed(a), vector, 0, product);
    length = std::sqrt(algebra.column_products(product, product)[0]);
    algebra.add(1 / length, product, 0, vector);
  }
  return length;
}

}  // namespace

Index inverse_grm_bytes(Index num_samples) {
  return Index{sizeof(double)} * num_samples * (num_samples + 2) + dense::LargeAlgebra::bytes_to_invert(num_samples);
}

InverseSummary inverse_grm(AnySpace const& space, GenotypeSource const& genotypes, double ridge,
                           GrmOutput const& output, GrmOptions const& options) {
  Index const n = genotypes.num_samples;
  require(output.callback && !output.pairs && !output.tiles_have_counts, "the output must take tiles, without counts");
  require(n > 0 && options.rows.begin == 0 && options.rows.end >= n, "it needs all rows, and at least one");
  require(ridge >= 0 && std::isfinite(ridge), "the ridge is {}; expected 0 or more", ridge);
  int const gpu = genotype_detail::choose_blas_device(require, genotype_detail::facts_of(space), options, {}).gpu;
  genotype_detail::MemoryLeft left(options, fmt::format("inverse_grm: {} samples", n));
  left.take(gpu, inverse_grm_bytes(n));
  GrmOptions of_matrix = options;
  static_cast<DeviceOptions&>(of_matrix) = static_cast<DeviceOptions const&>(left);
  left.check([&] { plan_grm(space, genotypes, grm_tiles(GrmLayout::triangle, output.callback), of_matrix); });

  std::unique_ptr<dense::LargeAlgebra> const algebra = dense::LargeAlgebra::make(gpu, options.threads);
  dense::LargeMatrix const matrix = algebra->allocate(n, n);
  auto const take = [&](GrmTile const& tile) {
    algebra->copy({const_cast<double*>(tile.values), tile.columns.size(), tile.rows.size()},
                  matrix.block(tile.columns, tile.rows));
  };
  InverseSummary summary{grm(space, genotypes, grm_tiles(GrmLayout::triangle, take), of_matrix)};
  algebra->add_to_diagonal(ridge, matrix);
  double mean_diagonal = 0;
  for (double const own : algebra->download(matrix.diagonal()).release()) mean_diagonal += own / static_cast<double>(n);
  if (algebra->invert(matrix)) summary.smallest_eigenvalue = 1 / largest_eigenvalue(*algebra, matrix);
  if (!(summary.smallest_eigenvalue > singular_below * mean_diagonal)) {
    throw InputError(
        "the matrix is singular or indefinite, and has no inverse; centring, clones, more samples than variants and "
        "missing calls all cause that. Give {} ridge, such as --ridge {:.1g}",
        ridge > 0 ? "a larger" : "a", std::fmax(0.01 * mean_diagonal, 10 * ridge));
  }

  Index const height = max(min(options.tile, n) * min(options.tile, n) / n, 1);
  for (Index band = 0; band < ceil_div(n, height); ++band) {
    Range const rows = piece_of({0, n}, height, band);
    Range const columns{0, output.layout == GrmLayout::square ? n : rows.end};
    output.callback({rows, columns, algebra->download(matrix.block(columns, rows)).data});
  }
  if (output.flush) output.flush(summary);
  if (output.after_panel) output.after_panel(summary);
  return summary;
}

}  // namespace bitkin
