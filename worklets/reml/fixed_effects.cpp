#include "worklets/reml/fixed_effects.hpp"

#include <bitkin/core/errors.hpp>

#include <cmath>
#include <numeric>

namespace bitkin::reml_detail {
namespace {

constexpr Index min_phenotyped = 10;
/// A covariate with less than this share of its variance left by the others counts as determined by them.
constexpr double least_own_variance = 1e-10;

/// Copies the samples' values into a column, centred and with length 1. Returns their mean and their former length.
std::pair<double, double> standardize(std::vector<double> const& values, std::vector<std::int32_t> const& samples,
                                      Matrix const& column, std::string const& name) {
  double* const end = std::transform(samples.begin(), samples.end(), column.data, [&](Index s) { return values[s]; });
  if (std::adjacent_find(column.data, end, std::not_equal_to<>()) == end)
    throw InputError("{} is constant: it is {:g} in all {} phenotyped samples", name, *column.data, samples.size());
  double const mean = std::accumulate(column.data, end, 0.0) / static_cast<double>(column.rows);
  std::transform(column.data, end, column.data, [&](double x) { return x - mean; });
  double const length = std::sqrt(std::inner_product(column.data, end, column.data, 0.0));
  if (!(length > 1e-30 && length < 1e30)) throw InputError("{} has values too large or small; change its unit", name);
  std::transform(column.data, end, column.data, [&](double x) { return x / length; });
  return {mean, length};
}

}  // namespace

FixedEffects::FixedEffects(RemlData const& data, int threads) : algebra_(threads), samples_(data.phenotyped()) {
  auto const n = static_cast<Index>(samples_.size());
  auto const q = static_cast<Index>(data.covariates.size()) + 1;
  if (n < max(min_phenotyped, q + 2)) {
    throw InputError("only {} samples have the phenotype and all covariates; {} fixed effect{} at least {}", n, q,
                     q == 1 ? " needs" : "s need", max(min_phenotyped, q + 2));
  }
  columns_ = OwnedMatrix(n, q + 1);
  auto const [mean, length] = standardize(data.phenotypes, samples_, rest(), "the trait");
  orthonormalize(data);

  ordinary_ = algebra_.inner(basis(), rest());
  project(rest());
  double const left = algebra_.inner(rest(), rest())(0, 0);
  if (left < least_own_variance)
    throw InputError("the covariates explain all of the trait's variance; is the trait among them?");
  variance_ = left * length * length / degrees_of_freedom();
  for (Index s = 0; s < n; ++s) rest()(s, 0) *= length;
  for (Index c = 0; c < q; ++c) ordinary_(c, 0) *= length;
  ordinary_(0, 0) += mean * std::sqrt(static_cast<double>(n));
}

Index FixedEffects::bytes(Index phenotyped, Index covariates) {
  // TallAlgebra::inner keeps a small matrix for each piece of rows.
  Index const q = covariates + 2;
  return Index{sizeof(double)} * q * (phenotyped + q * (6 + min(ceil_div(phenotyped, 1024), 64)));
}

void FixedEffects::orthonormalize(RemlData const& data) {
  Matrix const q = basis();
  transform_ = OwnedMatrix(q.columns, q.columns);
  transform_(0, 0) = 1 / std::sqrt(static_cast<double>(size()));
  std::fill_n(q.data, size(), transform_(0, 0));
  for (Index c = 1; c < q.columns; ++c) {
    RemlData::Covariate const& covariate = data.covariates[c - 1];
    auto const [mean, length] = standardize(covariate.values, samples_, q.column(c), "the covariate " + covariate.name);
    transform_(0, c) = -mean / length;
    transform_(c, c) = 1 / length;
  }
  // Cholesky QR. The second round repairs the rounding of the first.
  for (int round = 0; round < 2; ++round) {
    OwnedMatrix const factor = algebra_.inner(q, q);
    if (Index const good = algebra_.invert_factor(factor, least_own_variance).columns; good < q.columns) {
      throw InputError("the covariate {} repeats an earlier one, or is a combination of earlier ones; leave one out",
                       data.covariates[good - 1].name);
    }
    algebra_.set_product(q, factor, q);
    algebra_.set_product(transform_, factor, transform_);
  }
  for (Index c = 0; c < q.columns; ++c) log_determinant_ -= 2 * std::log(transform_(c, c));
}

void FixedEffects::project(Matrix const& vectors) const {
  algebra_.add_product(-1, basis(), algebra_.inner(basis(), vectors), vectors);
}

std::optional<LeastSquares> FixedEffects::fit(Matrix const& solved) const {
  Index const q = basis().columns;
  OwnedMatrix const products = algebra_.inner(basis(), solved);
  LeastSquares fit{OwnedMatrix(products.with_columns({0, q})), 0, OwnedMatrix(q, 1), OwnedMatrix(solved.column(q))};
  std::optional<double> const own = algebra_.invert_small(fit.covariance);
  if (!own) return std::nullopt;
  fit.log_determinant = *own + log_determinant_;
  algebra_.gemm(1, fit.covariance, products.column(q), 0, fit.coefficients);
  algebra_.add_product(-1, solved.with_columns({0, q}), fit.coefficients, fit.projected);
  return fit;
}

std::vector<Estimate> FixedEffects::estimates(LeastSquares const& fit) const {
  Index const q = transform_.rows;
  OwnedMatrix const spread(q, q);
  algebra_.gemm(1, transform_, fit.covariance, 0, spread);
  std::vector<Estimate> effects(q);
  for (Index i = 0; i < q; ++i) {
    for (Index j = 0; j < q; ++j) {
      effects[i].value += transform_(i, j) * (ordinary_(j, 0) + fit.coefficients(j, 0));
      effects[i].error += spread(i, j) * transform_(i, j);
    }
    effects[i].error = std::sqrt(effects[i].error);
  }
  return effects;
}

}  // namespace bitkin::reml_detail
