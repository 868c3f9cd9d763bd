#include "worklets/reml/maximize.hpp"

#include <bitkin/core/errors.hpp>

#include <cmath>
#include <numeric>

namespace bitkin::reml_detail {
namespace {

using Vector = std::vector<double>;

/// GCTA's, as a share of the variance that the fixed effects leave. A variance of exactly 0 could make V singular, and
/// would leave the animals unranked.
constexpr double lower_limit = 1e-6;

double dot(Vector const& a, Vector const& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

Vector times(Matrix const& a, Vector const& x) {
  Vector y(x.size());
  for (Index j = 0; j < a.columns; ++j) {
    for (Index i = 0; i < a.rows; ++i) y[i] += a(i, j) * x[j];
  }
  return y;
}

InputError indefinite_error() {
  return InputError(
      "the relationship matrix has negative eigenvalues that make V indefinite. Many missing calls or a cutoff cause "
      "those; impute the genotypes, use --geno and --mind, or fit the genotypes with --solver iterative");
}

/// Newton's method with the average information, a line search, and an active set for the lower limit.
class Search {
 public:
  Search(Likelihood const& likelihood, FixedEffects const& fixed, Index matrices, Index left_out, double least_residual)
      : likelihood_(likelihood),
        fixed_(fixed),
        limits_(matrices + 1, lower_limit * fixed.variance()),
        size_(matrices + 1),
        left_out_(left_out) {
    limits_.back() = std::max(limits_.back(), least_residual * fixed.variance());
  }

  Maximum run(int max_iterations) && {
    start();
    for (OwnedMatrix curvature(at_.evaluation.information);; ++at_.iterations) {
      Vector const step = newton_step(curvature);
      // This is the square of the step's length in standard errors.
      double const gain = dot(step, at_.evaluation.score);
      if (gain < 1e-8) return finish();
      Vector moved = at_.variances;
      Vector fallen = at_.evaluation.score;
      if (at_.iterations == max_iterations || !advance(step, gain)) {
        // Rounding hides a gain this small if V is nearly singular.
        if (at_.iterations < max_iterations && gain < 1e-4) return finish();
        if (at_.met_indefinite && (at_.iterations < max_iterations || at_.iterations >= 50)) throw indefinite_error();
        throw Error("REML did not converge in {} iterations, so there is no result", at_.iterations);
      }
      for (Index k = 0; k < size_; ++k) {
        moved[k] = at_.variances[k] - moved[k];
        fallen[k] -= at_.evaluation.score[k];
      }
      curvature = OwnedMatrix(at_.evaluation.information);
      if (gain < 1) correct(curvature, moved, fallen);
    }
  }

 private:
  std::optional<Evaluation> evaluate(Vector const& variances) {
    std::optional<Evaluation> found = likelihood_(variances);
    at_.met_indefinite = at_.met_indefinite || !found;
    // Rounding and a few missing calls give G small negative eigenvalues. They raise the residual's limit.
    if (!found && variances.back() < negligible * fixed_.variance())
      limits_.back() = std::max(limits_.back(), std::min(3 * variances.back(), at_.variances.back()));
    return found;
  }

  Maximum finish() {
    for (Index k = 0; k < size_; ++k) at_.is_on_boundary.push_back(at_.variances[k] <= limits_[k]);
    return std::move(at_);
  }

  void start() {
    at_.variances.assign(size_, fixed_.variance() / static_cast<double>(size_ - left_out_));
    std::fill_n(at_.variances.begin(), left_out_, 0);
    for (int attempt = 0; attempt < 6; ++attempt) {
      if (std::optional<Evaluation> found = evaluate(at_.variances)) return void(at_.evaluation = std::move(*found));
      for (Index k = 0; k + 1 < size_; ++k) at_.variances[k] /= 4;
    }
    throw indefinite_error();
  }

  /// A variance at its limit is held there if the score or the step points below it.
  Vector newton_step(Matrix const& curvature) const {
    OwnedMatrix const reduced(curvature);
    Vector score = at_.evaluation.score;
    auto const hold = [&](Index k) {
      for (Index j = 0; j < size_; ++j) reduced(j, k) = reduced(k, j) = j == k ? 1 : 0;
      score[k] = 0;
    };
    for (Index k = 0; k < size_; ++k) {
      if (k < left_out_ || (at_.variances[k] <= limits_[k] && score[k] < 0)) hold(k);
    }
    for (;;) {
      Vector step = times(covariance_of(fixed_.algebra(), reduced), score);
      Index k = 0;
      while (k < size_ && !(at_.variances[k] <= limits_[k] && step[k] < 0)) ++k;
      if (k == size_) return step;
      hold(k);
    }
  }

  bool advance(Vector const& step, double gain) {
    double length = 1;
    for (Index k = left_out_; k < size_; ++k) {
      if (step[k] < 0) length = std::min(length, (limits_[k] - at_.variances[k]) / step[k]);
    }
    double const rounding = 1e-10 * static_cast<double>(fixed_.size());
    for (int attempt = 0; attempt < 20; ++attempt, length /= 2) {
      Vector variances = at_.variances;
      for (Index k = left_out_; k < size_; ++k) {
        variances[k] += length * step[k];
        if (variances[k] < limits_[k] * (1 + 1e-6)) variances[k] = limits_[k];
      }
      std::optional<Evaluation> found = evaluate(variances);
      if (!found || !(found->log_likelihood - at_.evaluation.log_likelihood >= length * gain / 100 - rounding))
        continue;
      at_.variances = std::move(variances);
      at_.evaluation = std::move(*found);
      return true;
    }
    return false;
  }

  /// One BFGS update. With few samples the average information can be far from the true curvature.
  void correct(Matrix const& curvature, Vector const& moved, Vector const& fallen) const {
    Vector const expected = times(curvature, moved);
    double const assumed = dot(moved, expected);
    double const observed = dot(moved, fallen);
    if (!(observed > assumed / 1000)) return;
    for (Index j = 0; j < size_; ++j) {
      for (Index i = 0; i < size_; ++i)
        curvature(i, j) += fallen[i] * fallen[j] / observed - expected[i] * expected[j] / assumed;
    }
  }

  Likelihood const& likelihood_;
  FixedEffects const& fixed_;
  Vector limits_;
  Index size_;
  Index left_out_;
  Maximum at_;
};

}  // namespace

Maximum maximize(Likelihood const& likelihood, FixedEffects const& fixed, Index matrices, Index left_out,
                 RemlOptions const& options, double least_residual) {
  if (!options.heritability)
    return Search(likelihood, fixed, matrices, left_out, least_residual).run(options.max_iterations);
  Maximum maximum;
  maximum.is_on_boundary.resize(2);
  double total = fixed.variance();
  // The first evaluation gives the total variance.
  for (int round = 0; round < 2; ++round) {
    maximum.variances = {*options.heritability * total, (1 - *options.heritability) * total};
    std::optional<Evaluation> found = likelihood(maximum.variances);
    if (!found) throw indefinite_error();
    total *= found->quadratic / fixed.degrees_of_freedom();
    maximum.evaluation = std::move(*found);
  }
  return maximum;
}

OwnedMatrix covariance_of(dense::Blas const& blas, Matrix const& information) {
  OwnedMatrix covariance(information);
  if (blas.invert_small(covariance, 1e-10)) return covariance;
  throw InputError(
      "the variance components cannot be told apart: a matrix repeats others, is close to the identity, or holds only "
      "what the covariates explain");
}

RemlVariances summarize(Maximum const& maximum, FixedEffects const& fixed, RemlOptions const& options,
                        double inflation) {
  Vector const& variances = maximum.variances;
  auto const size = static_cast<Index>(variances.size());
  OwnedMatrix const covariance =
      options.heritability ? OwnedMatrix() : covariance_of(fixed.algebra(), maximum.evaluation.information);
  double const total = std::accumulate(variances.begin(), variances.end(), 0.0);
  // The delta method, for the sum of some variances or its share of the total.
  auto const estimate = [&](Range some, bool as_share) {
    double const sum = std::accumulate(variances.begin() + some.begin, variances.begin() + some.end, 0.0);
    Vector slope(size);
    std::fill_n(slope.begin() + some.begin, some.size(), 1);
    for (double& own : slope) own = as_share ? (own - sum / total) / total : own;
    return Estimate{as_share ? sum / total : sum,
                    options.heritability ? std::nan("") : std::sqrt(inflation * dot(slope, times(covariance, slope)))};
  };
  RemlVariances result;
  for (Index k = 0; k < size; ++k) {
    result.variances.push_back(estimate({k, k + 1}, false));
    if (k + 1 < size) result.shares.push_back(estimate({k, k + 1}, true));
  }
  result.is_on_boundary = maximum.is_on_boundary;
  result.total = estimate({0, size}, false);
  result.heritability = estimate({0, size - 1}, true);
  result.log_likelihood = maximum.evaluation.log_likelihood;
  result.null_log_likelihood =
      -(fixed.degrees_of_freedom() * (std::log(fixed.variance()) + 1) + fixed.log_determinant()) / 2;
  result.iterations = maximum.iterations;
  return result;
}

}  // namespace bitkin::reml_detail
