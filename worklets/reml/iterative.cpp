// V = genetic x G + noise x I has the Krylov spaces of G. So one Lanczos process on the trait, and one on each of some
// fixed random probes, give the likelihood and its derivatives at all variances (Border and Becker 2019).

#include "worklets/reml/iterative.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/errors.hpp>
#include <bitkin/worklets/solve/types.hpp>

#include <cmath>
#include <numeric>
#include <random>

namespace bitkin::reml_detail {
namespace {

using genotype_detail::Multiply;
using Vector = std::vector<double>;

constexpr Index max_steps = 1000;
constexpr Index max_columns = 1024;
/// The error of a quadrature is about the square of this residual.
constexpr double lanczos_tolerance = 1e-4;
constexpr double solve_tolerance = 1e-8;

/// The trait and the probes. One probe adds about as much variance as the estimate has. Small data can afford more.
Index first_columns(Index num_samples) { return num_samples <= max_exact_by_default ? 128 : 32; }

double dot(Matrix const& a, Matrix const& b, Index c) {
  return std::inner_product(&a(0, c), &a(0, c) + a.rows, &b(0, c), 0.0);
}

void add_multiple(double factor, Matrix const& from, Matrix const& to, Index c) {
  for (Index s = 0; s < to.rows; ++s) to(s, c) += factor * from(s, c);
}

/// The standard error of the mean.
double error_of_mean(Vector const& values) {
  auto const count = static_cast<double>(values.size());
  double const mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (double const value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / (count * (count - 1)));
}

Error unconverged() {
  return Error(
      "the iterative solver did not converge in {} products, so there is no result; V is nearly singular, as for a "
      "trait without noise. Try --solver exact",
      max_steps);
}

/// For a vector v of length 1, v' f(G) v is close to the sum of weight x f(node).
struct Quadrature {
  Vector nodes;
  Vector weights;
  /// The same sum with these weights and f = 1 / (G + shift) is the residual of a linear solve with that shift.
  Vector residual_weights;

  template <class Function>
  double sum(Function const& f, bool of_residual = false) const {
    return std::inner_product(nodes.begin(), nodes.end(), (of_residual ? residual_weights : weights).begin(), 0.0,
                              std::plus<>(), [&](double node, double weight) { return weight * f(node); });
  }
};

/// A Lanczos process for each column, on G with the fixed effects projected out. A quadrature tolerates the loss of
/// orthogonality, so no basis is kept.
class Lanczos {
 public:
  Lanczos(Multiply const& multiply, FixedEffects const& fixed, Index columns)
      : multiply_(multiply),
        fixed_(fixed),
        previous_(fixed.size(), columns),
        current_(fixed.size(), columns),
        next_(fixed.size(), columns),
        tridiagonals_(columns) {
    fixed.algebra().copy(fixed.rest(), current_.column(0));
    for_each_column([&](Index c) {
      // The standard fixes this engine's output.
      std::mt19937_64 random(c);
      for (Index s = 0; s < current_.rows && c > 0; ++s) current_(s, c) = random() % 2 == 0 ? 1 : -1;
    });
    fixed.project(current_);
    for_each_column([&](Index c) { divide(current_, c, std::sqrt(dot(current_, current_, c))); });
  }

  void step() {
    multiply_(current_, next_);
    fixed_.project(next_);
    for_each_column([&](Index c) {
      Tridiagonal& own = tridiagonals_[c];
      if (!own.beside.empty() && own.beside.back() == 0) return;
      if (!own.beside.empty()) add_multiple(-own.beside.back(), previous_, next_, c);
      add_multiple(-own.diagonal.emplace_back(dot(current_, next_, c)), current_, next_, c);
      double const length = std::sqrt(dot(next_, next_, c));
      // G's eigenvalues average about 1, so a vector this short is only rounding.
      divide(next_, c, own.beside.emplace_back(length < 1e-8 ? 0 : length));
    });
    std::swap(previous_, current_);
    std::swap(current_, next_);
  }

  std::vector<Quadrature> quadratures() const {
    std::vector<Quadrature> all(tridiagonals_.size());
    for_each_column([&](Index c) {
      Tridiagonal const& own = tridiagonals_[c];
      auto const size = static_cast<Index>(own.diagonal.size());
      OwnedMatrix const matrix(size, size);
      for (Index j = 0; j < size; ++j) {
        matrix(j, j) = own.diagonal[j];
        if (j > 0) matrix(j - 1, j) = own.beside[j - 1];
      }
      dense::Blas::Eigenpairs const pairs = fixed_.algebra().eigenpairs(matrix, size);
      for (Index j = 0; j < size; ++j) {
        all[c].nodes.push_back(std::max(pairs.values[j], 0.0));
        all[c].weights.push_back(pairs.vectors(0, j) * pairs.vectors(0, j));
        all[c].residual_weights.push_back(own.beside.back() * pairs.vectors(0, j) * pairs.vectors(size - 1, j));
      }
    });
    return all;
  }

 private:
  struct Tridiagonal {
    Vector diagonal;
    /// Ends with 0 once the Krylov space is exhausted.
    Vector beside;
  };

  void for_each_column(std::function<void(Index)> const& body) const {
    for_each_tile(current_.columns, fixed_.algebra().threads(), body);
  }

  static void divide(Matrix const& vectors, Index c, double length) {
    for (Index s = 0; s < vectors.rows; ++s) vectors(s, c) = length > 0 ? vectors(s, c) / length : 0;
  }

  Multiply const& multiply_;
  FixedEffects const& fixed_;
  OwnedMatrix previous_;
  OwnedMatrix current_;
  OwnedMatrix next_;
  std::vector<Tridiagonal> tridiagonals_;
};

/// The likelihood at any variances, from the trait's quadrature and then the probes'.
class SpectralLikelihood {
 public:
  SpectralLikelihood(std::vector<Quadrature> quadratures, FixedEffects const& fixed)
      : quadratures_(std::move(quadratures)), fixed_(fixed) {}

  Index probes() const { return static_cast<Index>(quadratures_.size()) - 1; }

  Evaluation operator()(Vector const& variances) const {
    // y' G^i V^-j y, for the projected G and y.
    auto const moment = [&](int i, int j) {
      return fixed_.variance() * fixed_.degrees_of_freedom() *
             quadratures_[0].sum([&](double node) { return std::pow(node, i) / std::pow(at(variances, node), j); });
    };
    auto const mean = [&](Vector const& values) {
      return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(probes());
    };
    Evaluation found{0, moment(0, 1), Vector(2), OwnedMatrix(2, 2)};
    found.log_likelihood = -(mean(log_determinants(variances)) + fixed_.log_determinant() + found.quadratic) / 2;
    for (int k = 0; k < 2; ++k) {
      found.score[k] = (moment(1 - k, 2) - mean(traces(variances, 1 - k, k))) / 2;
      for (int j = 0; j < 2; ++j) found.information(j, k) = moment(2 - j - k, 3) / 2;
    }
    return found;
  }

  double largest_residual(Vector const& variances) const {
    double largest = 0;
    for (Quadrature const& own : quadratures_) {
      largest =
          std::max(largest, std::abs(own.sum([&](double node) { return variances[0] / at(variances, node); }, true)));
    }
    return largest;
  }

  double log_likelihood_error(Vector const& variances) const { return error_of_mean(log_determinants(variances)) / 2; }

  /// The Monte Carlo error of the heritability, and its ratio to the error from sampling.
  std::pair<double, double> heritability_error(Maximum const& maximum) const {
    Vector const& variances = maximum.variances;
    OwnedMatrix const covariance = covariance_of(fixed_.algebra(), maximum.evaluation.information);
    double const square = std::pow(variances[0] + variances[1], 2);
    double const slope[] = {variances[1] / square, -variances[0] / square};
    // How the heritability moves with each score.
    auto const response = [&](int k) { return covariance(k, 0) * slope[0] + covariance(k, 1) * slope[1]; };
    double const error = error_of_mean(traces(variances, response(0), response(1))) / 2;
    return {error, error / std::sqrt(slope[0] * response(0) + slope[1] * response(1))};
  }

 private:
  static double at(Vector const& variances, double node) { return variances[0] * node + variances[1]; }

  /// Each probe's estimate of the trace of f(G).
  template <class Function>
  Vector by_probe(Function const& f) const {
    Vector values(probes());
    for (Index b = 0; b < probes(); ++b) values[b] = fixed_.degrees_of_freedom() * quadratures_[b + 1].sum(f);
    return values;
  }

  Vector log_determinants(Vector const& variances) const {
    return by_probe([&](double node) { return std::log(at(variances, node)); });
  }

  /// Of P (genetic x G + residual x I).
  Vector traces(Vector const& variances, double genetic, double residual) const {
    return by_probe([&](double node) { return (genetic * node + residual) / at(variances, node); });
  }

  std::vector<Quadrature> quadratures_;
  FixedEffects const& fixed_;
};

/// Returns false if the Monte Carlo error is above a quarter of the standard error.
bool estimate(Multiply const& multiply, FixedEffects const& fixed, Index columns, RemlOptions const& options,
              RemlResult& result) {
  Lanczos lanczos(multiply, fixed, columns);
  for (Index steps = 1, next_check = 8; steps <= max_steps; ++steps) {
    lanczos.step();
    if (steps < next_check) continue;
    next_check = min(steps + max(steps / 6, 2), max_steps);
    SpectralLikelihood const likelihood(lanczos.quadratures(), fixed);
    // The steps grow with the root of V's condition number, so the residual keeps a share.
    Maximum const maximum = maximize(std::cref(likelihood), fixed, 1, 0, options, negligible);
    double const residual = likelihood.largest_residual(maximum.variances);
    if (options.progress)
      options.progress(std::clamp(std::log(residual) / std::log(lanczos_tolerance), 0.0, 1.0) * 0.7);
    if (!(residual <= lanczos_tolerance)) continue;

    bool const is_fixed = options.heritability || maximum.is_on_boundary[0] || maximum.is_on_boundary[1];
    auto const [error, ratio] = is_fixed ? std::pair(0.0, 0.0) : likelihood.heritability_error(maximum);
    static_cast<RemlVariances&>(result) = summarize(maximum, fixed, options, 1 + ratio * ratio);
    result.probes = likelihood.probes();
    result.monte_carlo_error = error;
    result.log_likelihood_error = likelihood.log_likelihood_error(maximum.variances);
    return ratio <= 0.25;
  }
  throw unconverged();
}

/// V^-1 times each column.
OwnedMatrix solve(AnySpace const& host, Multiply const& multiply, double genetic, double noise,
                  Matrix const& right) try {
  OwnedMatrix solution(right.rows, right.columns);
  auto const on_blocks = [&](double const* in, double* out) {
    multiply({const_cast<double*>(in), right.rows, right.columns}, {out, right.rows, right.columns});
  };
  solve_detail::conjugate_gradients<double>(host, {right.rows, right.columns, right.data, solution.data, on_blocks},
                                            {noise, genetic, solve_tolerance, 3 * max_steps});
  return solution;
} catch (ConvergenceError const&) {
  throw unconverged();
}

}  // namespace

Index iterative_bytes(Index phenotyped, Index covariates, Index num_samples) {
  Index const columns = max(first_columns(num_samples), covariates + 2);
  return Index{sizeof(double)} * columns * (4 * phenotyped + 2 * num_samples);
}

void solve_iteratively(AnySpace const& host, Multiply const& multiply, Index num_samples, FixedEffects const& fixed,
                       RemlOptions const& options, RemlResult& result) {
  std::vector<std::int32_t> const& samples = fixed.samples();
  Multiply const among_phenotyped = [&](Matrix const& in, Matrix const& out) {
    if (in.rows == num_samples) return multiply(in, out);
    OwnedMatrix const spread(num_samples, in.columns);
    OwnedMatrix const product(num_samples, in.columns);
    for_each_tile(in.columns, options.threads, [&](Index c) {
      for (Index i = 0; i < in.rows; ++i) spread(samples[i], c) = in(i, c);
    });
    multiply(spread, product);
    for_each_tile(in.columns, options.threads, [&](Index c) {
      for (Index i = 0; i < in.rows; ++i) out(i, c) = product(samples[i], c);
    });
  };
  for (Index columns = first_columns(num_samples); !estimate(among_phenotyped, fixed, columns, options, result);
       columns *= 2) {
    if (2 * columns > max_columns)
      throw Error("{} probes leave a Monte Carlo error above a quarter of the standard error", result.probes);
  }
  std::optional<LeastSquares> fit =
      fixed.fit(solve(host, among_phenotyped, result.variances[0].value, result.variances[1].value, fixed.columns()));
  if (!fit) throw unconverged();
  result.fixed_effects = fixed.estimates(*fit);
  result.projected_phenotypes = std::move(fit->projected).release();
}

}  // namespace bitkin::reml_detail
