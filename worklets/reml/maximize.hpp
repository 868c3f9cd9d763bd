#pragma once

#include "worklets/reml/fixed_effects.hpp"

namespace bitkin::reml_detail {

/// The restricted likelihood at some variances, of which the residual's is the last.
struct Evaluation {
  double log_likelihood = 0;
  /// y' P y.
  double quadratic = 0;
  std::vector<double> score;
  /// The average of the observed and the expected information.
  OwnedMatrix information;
};

/// Returns nullopt where V is not positive definite.
using Likelihood = std::function<std::optional<Evaluation>(std::vector<double> const& variances)>;

/// A residual variance below this share of what the fixed effects leave is as good as none.
inline constexpr double negligible = 5e-3;

struct Maximum {
  std::vector<double> variances;
  std::vector<bool> is_on_boundary;
  Evaluation evaluation;
  int iterations = 0;
  /// Whether the search came upon an indefinite V.
  bool met_indefinite = false;
};

/// Finds the variances of this many matrices and of the residual, or only their scale if the options give the
/// heritability. The first `left_out` stay at 0. `least_residual` raises the limit of the residual's share.
Maximum maximize(Likelihood const& likelihood, FixedEffects const& fixed, Index matrices, Index left_out,
                 RemlOptions const& options, double least_residual = 0);

/// The covariance of the estimates. Throws an InputError if the data cannot tell them apart.
OwnedMatrix covariance_of(dense::Blas const& blas, Matrix const& information);

/// Its null model has no matrix. The covariance is multiplied by `inflation`.
RemlVariances summarize(Maximum const& maximum, FixedEffects const& fixed, RemlOptions const& options,
                        double inflation = 1);

}  // namespace bitkin::reml_detail
