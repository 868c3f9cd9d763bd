#include "core/system/limits.hpp"
#include "worklets/genotype/device_choice.hpp"
#include "worklets/pca/lanczos.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/worklets/grm/compute.hpp>
#include <bitkin/worklets/pca.hpp>
#include <bitkin/worklets/product.hpp>

#include <cmath>

namespace bitkin {
namespace {

using dense::Matrix;
using dense::OwnedMatrix;
using genotype_detail::block_of;
using genotype_detail::Multiply;
using genotype_detail::sum_over;
using namespace pca_detail;

constexpr genotype_detail::ArgumentCheck require{"pca"};

/// The solver's estimate of the residuals leaves out the rounding of the products.
constexpr double solver_tolerance = pca_tolerance / 5;

void check_components(Index components, Index most, std::string const& why) {
  require(components >= 1 && components <= max_components, "there are {} components; expected 1 to {}", components,
          max_components);
  if (components > most)
    throw InputError("{} have at most {} principal components, not {}; ask for fewer", why, max(most, 0), components);
}

Index host_limit(PcaOptions const& options) {
  return options.host_memory > 0 ? options.host_memory : usable_memory() / 2;
}

/// The largest basis within `bytes`, or the smallest of all.
BasisSize basis_within(Index bytes, Index components, Index side) {
  BasisSize size = BasisSize::preferred(components);
  while (size.bytes(side) > bytes && size.capacity > size.smallest().capacity) size.capacity -= size.block;
  return size;
}

Multiply multiplying_by(dense::TallAlgebra const& algebra, float const* triangle) {
  return [&algebra, triangle](Matrix const& in, Matrix const& out) {
    constexpr Index side = 256;
    for_each_piece({0, in.rows}, side, algebra.threads(), [&](Range rows) {
      OwnedMatrix const tile(side, side);
      for (Index piece = 0; piece < ceil_div(in.rows, side); ++piece) {
        Range const columns = piece_of({0, in.rows}, side, piece);
        // Each column of the tile is a part of one row of the triangle.
        bool const is_left = columns.begin < rows.begin;
        Range const down = is_left ? columns : rows;
        Range const across = is_left ? rows : columns;
        for (Index j = across.begin; j < across.end; ++j) {
          double* const to = &tile(0, j - across.begin);
          Index const stored = min(down.end, j + 1);
          std::copy(triangle + triangle_size(j) + down.begin, triangle + triangle_size(j) + stored, to);
          for (Index i = stored; i < down.end; ++i) to[i - down.begin] = triangle[triangle_size(i) + j];
        }
        algebra.gemm(1, {tile.block({0, down.size()}, {0, across.size()}), is_left}, in.with_rows(columns),
                     piece == 0 ? 0 : 1, out.with_rows(rows));
      }
    });
  };
}

/// Of entries that are equally large but for rounding, the first decides.
void choose_signs(Matrix const& vectors, int threads) {
  for_each_tile(vectors.columns, threads, [&](Index c) {
    double* const begin = &vectors(0, c);
    double* const end = begin + vectors.rows;
    double const largest =
        std::abs(*std::max_element(begin, end, [](double a, double b) { return std::abs(a) < std::abs(b); }));
    if (*std::find_if(begin, end, [&](double x) { return !(std::abs(x) < largest * (1 - 1e-6)); }) < 0)
      std::transform(begin, end, begin, std::negate<>());
  });
}

/// Sets the residual and the samples at the origin, from the matrix times the eigenvectors.
void check_pairs(dense::Blas::Eigenpairs const& pairs, Matrix const& product, PcaResult& result) {
  double largest = 0;
  std::vector<char> is_zero(product.rows, 1);
  for (Index c = 0; c < product.columns; ++c) {
    double square = 0;
    for (Index s = 0; s < product.rows; ++s) {
      double const difference = product(s, c) - pairs.values[c] * pairs.vectors(s, c);
      square += difference * difference;
      if (product(s, c) != 0) is_zero[s] = 0;
    }
    largest = std::max(largest, square);
  }
  result.residual = largest == 0 ? 0 : std::sqrt(largest) / std::abs(pairs.values[0]);
  result.samples_at_origin.clear();
  for (Index s = 0; s < product.rows; ++s) {
    if (is_zero[s] != 0) result.samples_at_origin.push_back(s);
  }
}

void require_rank(std::vector<double> const& values) {
  auto const rank = std::count_if(values.begin(), values.end(),
                                  [&](double value) { return value > 0 && value > pca_tolerance * values[0]; });
  if (rank == static_cast<Index>(values.size())) return;
  throw InputError(
      "the data has only {} principal components, not {}: the other eigenvalues are 0, within {:g} of the largest{}",
      rank, values.size(), pca_tolerance, rank > 0 ? "; ask for fewer" : "");
}

void finish(Solution solution, PcaResult& result) {
  if (!(result.residual <= pca_tolerance))
    throw Error("pca: a residual is {:.2g} of the largest eigenvalue, which is above {:g}", result.residual,
                pca_tolerance);
  OwnedMatrix& vectors = solution.pairs.vectors;
  for (Index const s : result.samples_at_origin) {
    for (Index c = 0; c < vectors.columns; ++c) vectors(s, c) = 0;
  }
  result.num_samples = vectors.rows;
  result.components = vectors.columns;
  result.iterations = solution.iterations;
  result.eigenvalues = std::move(solution.pairs.values);
  result.coordinates = std::move(vectors).release();
}

class PcaRun {
 public:
  PcaRun(AnySpace const& space, GenotypeSource const& genotypes, PcaOptions const& options)
      : space_(space),
        genotypes_(genotypes),
        options_(options),
        samples_(genotypes.num_samples),
        algebra_(options.threads) {
    static_cast<DeviceOptions&>(product_options_) = options;
    Index const k = options.components;
    Index const results = Index{sizeof(double)} * (genotypes.num_variants * (k + 1) + 2 * samples_ * k);
    Index const free = host_limit(options) - results;
    basis_ = basis_within(free / 2, k, samples_);
    product_options_.host_memory = max(free - basis_.bytes(samples_), 1);
    try {
      result_.plan = plan_product(space, genotypes, product_options_);
    } catch (MemoryError const& error) {
      if (error.on_device) throw;
      double const basis = std::max(error.needed, static_cast<double>(basis_.smallest().bytes(samples_)));
      throw MemoryError(fmt::format("pca: {} components of {} samples", k, samples_), false,
                        error.needed + basis + static_cast<double>(results), host_limit(options));
    }
  }

  PcaResult run() && {
    std::optional<Solution> solution = solve_directly();
    GenotypeOperator const z(space_, genotypes_, product_options_);
    result_.polymorphic_variants = sum_over(options_.share, z.summary().polymorphic_variants);
    result_.missing_calls = sum_over(options_.share, z.summary().missing_calls);
    if (result_.polymorphic_variants == 0) throw InputError("no usable variant: none is polymorphic");
    check_components(options_.components, result_.polymorphic_variants,
                     fmt::format("{} polymorphic variants", result_.polymorphic_variants));
    divisor_ = static_cast<double>(result_.polymorphic_variants);
    result_.trace = sum_over(options_.share, z.summary().sum_of_squares) / divisor_;
    result_.frequencies = z.summary().frequencies;

    if (solution) find_loadings(z, solution->pairs);
    // The stored matrix has a tolerance of its own.
    result_.is_direct = solution && result_.residual <= solver_tolerance;
    if (!result_.is_direct) {
      solution.reset();
      find_loadings(z, solution.emplace(solve_with(z)).pairs);
    }
    finish(std::move(*solution), result_);
    return std::move(result_);
  }

 private:
  /// Forming G takes as long as some tens of products at about 1,000 samples, and far fewer if each reads the files.
  std::optional<Solution> solve_directly() const {
    Index const entries = triangle_size(samples_);
    if (options_.share.sum || samples_ > (result_.plan.keeps_genotypes ? 1024 : 8192)) return std::nullopt;
    GrmOptions chosen;
    static_cast<DeviceOptions&>(chosen) = options_;
    chosen.host_memory = product_options_.host_memory - 8 * entries;
    if (chosen.host_memory <= 0) return std::nullopt;
    std::vector<float> triangle(entries);
    std::vector<std::int32_t> counts(entries);
    GrmOutput output{GrmLayout::triangle, triangle.data(), true};
    output.counts = counts.data();
    try {
      grm(space_, genotypes_, output, chosen);
    } catch (InputError const&) {
      // The operator needs less memory and takes any frequency, and it reports any other fault again.
      return std::nullopt;
    }
    for (Index at = 0; at < entries; ++at) triangle[at] *= static_cast<float>(counts[at]);
    return largest_eigenpairs(algebra_, samples_, multiplying_by(algebra_, triangle.data()), options_.components,
                              basis_, solver_tolerance / 4, options_.progress);
  }

  Solution solve_with(GenotypeOperator const& z) const {
    Index const k = options_.components;
    Solution solution;
    auto const own = [&](Matrix const& in, Matrix const& out) {
      z.multiply_grm(z.summary().divisor, block_of(in), 0, block_of(out));
    };
    genotype_detail::solve_on_first(options_.share, samples_, own, [&](Multiply const& multiply) {
      solution = largest_eigenpairs(algebra_, samples_, multiply, k, basis_, solver_tolerance, options_.progress);
    });
    if (!options_.share.is_first) solution.pairs = {std::vector<double>(k), OwnedMatrix(samples_, k)};
    sum_over(options_.share, solution.pairs.values.data(), k);
    sum_over(options_.share, solution.pairs.vectors.data, samples_ * k);
    solution.iterations = sum_over(options_.share, solution.iterations);
    return solution;
  }

  /// Takes eigenpairs of Z Z', makes them those of G, and checks them against the genotypes.
  void find_loadings(GenotypeOperator const& z, dense::Blas::Eigenpairs& pairs) {
    for (double& value : pairs.values) value /= divisor_;
    require_rank(pairs.values);
    choose_signs(pairs.vectors, options_.threads);
    result_.loadings.resize(z.num_variants() * options_.components);
    Matrix const loadings{result_.loadings.data(), z.num_variants(), options_.components};
    OwnedMatrix const product(samples_, options_.components);
    z.multiply_transposed(1 / divisor_, block_of(pairs.vectors), 0, block_of(loadings));
    z.multiply(1, block_of(loadings), 0, block_of(product));
    sum_over(options_.share, product.data, product.rows * product.columns);
    check_pairs(pairs, product, result_);
    for (Index c = 0; c < loadings.columns; ++c) {
      for (Index v = 0; v < loadings.rows; ++v) loadings(v, c) /= pairs.values[c];
    }
  }

  AnySpace const& space_;
  GenotypeSource const& genotypes_;
  PcaOptions const& options_;
  Index samples_;
  dense::TallAlgebra algebra_;
  ProductOptions product_options_;
  BasisSize basis_;
  double divisor_ = 1;
  PcaResult result_;
};

}  // namespace

PcaResult pca(AnySpace const& space, GenotypeSource const& genotypes, PcaOptions const& options) {
  check_components(options.components, genotypes.num_samples - 1, fmt::format("{} samples", genotypes.num_samples));
  ScopedRegion const region("bitkin::pca");
  return PcaRun(space, genotypes, options).run();
}

Index pca_memory(Index num_samples, Index components) {
  return Index{sizeof(double)} * num_samples * components + basis_within(0, components, num_samples).bytes(num_samples);
}

PcaResult pca_of_matrix(float const* triangle, Index num_samples, PcaOptions const& options) {
  check_components(options.components, num_samples, fmt::format("{} samples", num_samples));
  require(triangle != nullptr && !options.share.sum,
          "a stored matrix needs memory, and cannot be shared among processes");
  PcaResult result;
  for (Index row = 0; row < num_samples; ++row) {
    float const* const values = triangle + triangle_size(row);
    if (!std::all_of(values, values + row + 1, [](float value) { return std::isfinite(value); }))
      throw InputError("row {} of the matrix has an entry that is not a finite number; leave that sample out", row + 1);
    result.trace += values[row];
  }
  Index const results = Index{sizeof(double)} * num_samples * options.components;
  BasisSize const basis = basis_within(host_limit(options) - results, options.components, num_samples);
  if (Index const needed = pca_memory(num_samples, options.components); needed > host_limit(options))
    throw MemoryError(fmt::format("pca: {} components of {} samples", options.components, num_samples), false,
                      static_cast<double>(needed), host_limit(options));

  dense::TallAlgebra const algebra(options.threads);
  Multiply const multiply = multiplying_by(algebra, triangle);
  Solution solution =
      largest_eigenpairs(algebra, num_samples, multiply, options.components, basis, solver_tolerance, options.progress);
  require_rank(solution.pairs.values);
  choose_signs(solution.pairs.vectors, options.threads);
  OwnedMatrix const product(num_samples, options.components);
  multiply(solution.pairs.vectors, product);
  check_pairs(solution.pairs, product, result);
  result.is_direct = true;
  finish(std::move(solution), result);
  return result;
}

}  // namespace bitkin
