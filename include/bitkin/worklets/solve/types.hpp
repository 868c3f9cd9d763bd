#pragma once

#include <bitkin/core/errors.hpp>

#include <functional>
#include <optional>

namespace bitkin {

class AnySpace;

/// The system is (scale x A + shift x I) x = b.
struct SolveOptions {
  double shift = 0;
  double scale = 1;
  /// The limit on the norm of each column's true residual, as a share of that of b. The default is 1e-8 in double and
  /// 1e-4 in float.
  std::optional<double> tolerance;
  Index max_iterations = 10000;
};

struct SolveSummary {
  Index iterations = 0;
  /// The largest share that was left.
  double residual = 0;
};

/// The iteration did not reach its tolerance, or the system is not positive definite.
class ConvergenceError : public Error {
 public:
  using Error::Error;
};

namespace solve_detail {

/// Every block is rows x columns in the space's memory, with its columns one after another.
template <class Scalar>
struct System {
  using Apply = std::function<void(Scalar const* in, Scalar* out)>;

  Index rows;
  Index columns;
  Scalar const* b;
  Scalar* x;
  Apply multiply;
  /// May be empty.
  Apply precondition;
};

template <class Scalar>
SolveSummary conjugate_gradients(AnySpace const& space, System<Scalar> const& system, SolveOptions const& options);

}  // namespace solve_detail
}  // namespace bitkin
