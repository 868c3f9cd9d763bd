// This file is compiled with -ffp-contract=off, and a host adds in a fixed order, so all hosts give the same bits.

#include "core/array/buffer.hpp"
#include "core/exec/uneven_for.hpp"

#include <bitkin/core/interrupt.hpp>
#include <bitkin/worklets/solve/types.hpp>

#include <cmath>
#include <numeric>

namespace bitkin::solve_detail {

// Each step updates one row of a column, and returns its term of a sum.

template <class Scalar>
struct Dot {
  Scalar const* a;
  Scalar const* b;

  KOKKOS_FUNCTION double operator()(Index i) const { return static_cast<double>(a[i]) * b[i]; }
};

/// y = factor x + weight y, and the sum is that of y times `other`, which may be y.
template <class Scalar>
struct Combine {
  double factor;
  Scalar const* x;
  double weight;
  Scalar* y;
  Scalar const* other;

  KOKKOS_FUNCTION double operator()(Index i) const {
    y[i] = static_cast<Scalar>((factor == 0 ? 0 : factor * x[i]) + (weight == 0 ? 0 : weight * y[i]));
    return static_cast<double>(y[i]) * other[i];
  }
};

template <class Step>
struct AddUp {
  Step step;

  KOKKOS_FUNCTION void operator()(Index i, double& sum) const { sum += step(i); }
  KOKKOS_FUNCTION void operator()(Index i) const { step(i); }
};

template <class Space, class Scalar>
class Solver {
 public:
  Solver(Space const& space, System<Scalar> const& system, SolveOptions const& options)
      : space_(space),
        system_(system),
        options_(options),
        tolerance_(options.tolerance.value_or(sizeof(Scalar) == 8 ? 1e-8 : 1e-4)),
        size_(system.rows * system.columns),
        memory_(space, (system.precondition ? 4 : 3) * size_),
        columns_(system.columns) {}

  SolveSummary run() {
    for (Index c = 0; c < system_.columns; ++c) {
      Column& own = columns_[c];
      Index const first = c * system_.rows;
      own = {system_.b + first,    system_.x + first,  residuals() + first,
             directions() + first, products() + first, preconditioned() + first};
      set(0, own.b, 0, own.x);
      set(0, own.b, 0, own.direction);
      own.norm_of_b = own.norm = std::sqrt(sum(Combine<Scalar>{1, own.b, 0, own.residual, own.residual}));
      if (!std::isfinite(own.norm)) throw InputError("conjugate_gradients: b has an infinity or a NaN");
    }
    // The updated residual drifts from the true one, so the iteration starts again from that while it still gains.
    for (double earlier = HUGE_VAL; largest_share() > tolerance_;) {
      if (largest_share() > earlier / 2) throw unconverged("the rounding errors allow no less");
      earlier = largest_share();
      for (Column& own : columns_) own.inner = 0;
      while (largest_share() > tolerance_) iterate();
      compute_true_residuals();
    }
    fence(space_, "bitkin::solve::done");
    return {iterations_, largest_share()};
  }

 private:
  struct Column {
    Scalar const* b;
    Scalar* x;
    Scalar* residual;
    Scalar* direction;
    Scalar* product;
    Scalar* preconditioned;
    double norm_of_b = 0;
    double norm = 0;
    /// The residual times the preconditioned one; 0 before the first direction.
    double inner = 0;

    double share() const { return norm == 0 ? 0 : norm / norm_of_b; }
  };

  Scalar* residuals() const { return memory_.data(); }
  Scalar* directions() const { return memory_.data() + size_; }
  Scalar* products() const { return memory_.data() + 2 * size_; }
  Scalar* preconditioned() const { return system_.precondition ? memory_.data() + 3 * size_ : residuals(); }

  void iterate() {
    throw_if_interrupted();
    if (iterations_ >= options_.max_iterations) throw unconverged("raise max_iterations or the shift");
    ++iterations_;
    if (system_.precondition) system_.precondition(residuals(), preconditioned());
    for (Column& own : columns_) {
      if (own.share() <= tolerance_) continue;
      double const inner =
          system_.precondition ? sum(Dot<Scalar>{own.residual, own.preconditioned}) : own.norm * own.norm;
      require_positive(inner, "preconditioner");
      set(1, own.preconditioned, own.inner == 0 ? 0 : inner / own.inner, own.direction);
      own.inner = inner;
    }
    system_.multiply(directions(), products());
    for (Column& own : columns_) {
      if (own.share() <= tolerance_) continue;
      double const curvature =
          sum(Combine<Scalar>{options_.shift, own.direction, options_.scale, own.product, own.direction});
      require_positive(curvature, "matrix with its shift");
      set(own.inner / curvature, own.direction, 1, own.x);
      own.norm = std::sqrt(sum(Combine<Scalar>{-own.inner / curvature, own.product, 1, own.residual, own.residual}));
    }
  }

  void compute_true_residuals() {
    system_.multiply(system_.x, residuals());
    for (Column& own : columns_) {
      set(-options_.shift, own.x, -options_.scale, own.residual);
      own.norm = std::sqrt(sum(Combine<Scalar>{1, own.b, 1, own.residual, own.residual}));
    }
  }

  double largest_share() const {
    double largest = 0;
    for (Column const& own : columns_) {
      if (!std::isfinite(own.norm)) throw ConvergenceError("conjugate_gradients: a product is not finite");
      largest = std::max(largest, own.share());
    }
    return largest;
  }

  static void require_positive(double value, char const* what) {
    if (!(value > 0)) throw ConvergenceError("conjugate_gradients: the {} is not positive definite", what);
  }

  ConvergenceError unconverged(char const* remedy) const {
    return ConvergenceError(
        "conjugate_gradients: after {} iterations the residual is {:.1e}, and the tolerance {:g}; {}", iterations_,
        largest_share(), tolerance_, remedy);
  }

  /// Enqueues y = factor x + weight y.
  void set(double factor, Scalar const* x, double weight, Scalar* y) const {
    Combine<Scalar> const step{factor, x, weight, y, y};
    if constexpr (is_gpu<Space>) {
      Kokkos::parallel_for("bitkin::solve::update", range_policy(space_, system_.rows), AddUp<Combine<Scalar>>{step});
    } else {
      sum(step);
    }
  }

  template <class Step>
  double sum(Step const& step) const {
    if constexpr (is_gpu<Space>) {
      double total = 0;
      Kokkos::parallel_reduce("bitkin::solve::sum", range_policy(space_, system_.rows), AddUp<Step>{step}, total);
      return total;
    } else {
      constexpr Index length = 4096;
      std::vector<double> parts(ceil_div(system_.rows, length));
      detail::uneven_for("bitkin::solve::sum", space_, static_cast<Index>(parts.size()), 4, 0, [&](Index part) {
        Range const rows = piece_of({0, system_.rows}, length, part);
        double own = 0;
        for (Index i = rows.begin; i < rows.end; ++i) own += step(i);
        parts[part] = own;
      });
      return std::accumulate(parts.begin(), parts.end(), 0.0);
    }
  }

  Space space_;
  System<Scalar> const& system_;
  SolveOptions const& options_;
  double tolerance_;
  Index size_;
  detail::Buffer<Scalar> memory_;
  std::vector<Column> columns_;
  Index iterations_ = 0;
};

template <class Scalar>
SolveSummary conjugate_gradients(AnySpace const& space, System<Scalar> const& system, SolveOptions const& options) {
  if (!(options.tolerance.value_or(1) > 0) || !std::isfinite(options.shift) || !std::isfinite(options.scale))
    throw InputError("conjugate_gradients: the tolerance must be above 0, and the shift and the scale finite");
  ScopedRegion const region("bitkin::solve");
  return space.visit([&](auto const& instance) { return Solver(instance, system, options).run(); });
}

template SolveSummary conjugate_gradients(AnySpace const&, System<float> const&, SolveOptions const&);
template SolveSummary conjugate_gradients(AnySpace const&, System<double> const&, SolveOptions const&);

}  // namespace bitkin::solve_detail
