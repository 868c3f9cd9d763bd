#pragma once

#include "core/dense/tall.hpp"

#include <bitkin/worklets/reml.hpp>

namespace bitkin::reml_detail {

using dense::Matrix;
using dense::OwnedMatrix;

/// What generalized least squares gives at one V.
struct LeastSquares {
  /// The inverse of Q' V^-1 Q, and log |X' V^-1 X|.
  OwnedMatrix covariance;
  double log_determinant = 0;
  /// The coefficients of Q.
  OwnedMatrix coefficients;
  /// P y.
  OwnedMatrix projected;
};

/// The phenotyped samples, with an orthonormal basis Q of their fixed effects X, and the part of y that Q leaves.
class FixedEffects {
 public:
  /// Throws an InputError for too few samples, a constant trait, or a covariate that the ones before it determine.
  FixedEffects(RemlData const& data, int threads);

  static Index bytes(Index phenotyped, Index covariates);

  dense::TallAlgebra const& algebra() const { return algebra_; }
  std::vector<std::int32_t> const& samples() const { return samples_; }
  Index size() const { return columns_.rows; }
  double degrees_of_freedom() const { return static_cast<double>(size() - basis().columns); }

  /// Q, and then the rest of y.
  Matrix const& columns() const { return columns_; }
  Matrix basis() const { return columns_.with_columns({0, columns_.columns - 1}); }
  Matrix rest() const { return columns_.column(columns_.columns - 1); }
  /// The mean square of that rest.
  double variance() const { return variance_; }
  /// log |X' X|.
  double log_determinant() const { return log_determinant_; }

  /// Removes the part of each column that lies in the span of Q.
  void project(Matrix const& vectors) const;

  /// `solved` is V^-1 times columns(). Returns nullopt unless Q' V^-1 Q is positive definite.
  std::optional<LeastSquares> fit(Matrix const& solved) const;
  /// The effects of the intercept and of the covariates.
  std::vector<Estimate> estimates(LeastSquares const& fit) const;

 private:
  void orthonormalize(RemlData const& data);

  dense::TallAlgebra algebra_;
  std::vector<std::int32_t> samples_;
  OwnedMatrix columns_;
  /// Q = X times this.
  OwnedMatrix transform_;
  /// Q' y.
  OwnedMatrix ordinary_;
  double variance_ = 0;
  double log_determinant_ = 0;
};

}  // namespace bitkin::reml_detail
