#pragma once

// Linear systems with a sparse matrix or with packed genotypes. See docs/sparse-products.md.

#include <bitkin/worklets/product.hpp>
#include <bitkin/worklets/solve/types.hpp>
#include <bitkin/worklets/spmv.hpp>

namespace bitkin {

/// The preconditioner that divides by the diagonal of scale x A + shift x I.
template <class Scalar, class Space>
class Jacobi {
 public:
  /// Enqueues the search for the diagonal of a square CSR matrix.
  template <class Matrix>
  Jacobi(Space const& space, Matrix const& matrix, SolveOptions const& options = {})
      : space_(space), inverses_(detail::uninitialized<Vector>(space, "bitkin::solve::jacobi", matrix.numRows())) {
    static_assert(spmv_detail::is_csr<Matrix>, "Jacobi: the matrix must be a CrsMatrix; to_csr makes one");
    Kokkos::parallel_for(
        "bitkin::solve::diagonal", range_policy(space, matrix.numRows()),
        Invert{spmv_detail::raw<Space>("Jacobi", matrix), options.scale, options.shift, inverses_.data()});
  }

  template <class Block, class Result>
  void operator()(Block const& in, Result const& out) const {
    auto const rows = static_cast<Index>(inverses_.size());
    spmv_detail::require_count("Jacobi", "rows", in.extent(0), rows);
    Kokkos::parallel_for("bitkin::solve::jacobi", range_policy(space_, static_cast<Index>(in.size())),
                         Divide{inverses_.data(), rows, in.data(), out.data()});
  }

  // nvcc needs the kernels' types to be public.
  struct Invert {
    spmv_detail::Csr<Scalar> a;
    double scale;
    double shift;
    Scalar* inverses;

    KOKKOS_FUNCTION void operator()(Index row) const {
      double sum = 0;
      for (Index e = a.offsets[row]; e < a.offsets[row + 1]; ++e) sum += a.columns[e] == row ? a.values[e] : 0;
      inverses[row] = static_cast<Scalar>(1 / (scale * sum + shift));
    }
  };

  struct Divide {
    Scalar const* inverses;
    Index rows;
    Scalar const* in;
    Scalar* out;

    KOKKOS_FUNCTION void operator()(Index i) const { out[i] = in[i] * inverses[i % rows]; }
  };

 private:
  using Vector = Kokkos::View<Scalar*, typename Space::memory_space>;

  Space space_;
  Vector inverses_;
};

template <class Space, class Matrix>
Jacobi(Space const&, Matrix const&, SolveOptions const& = {}) -> Jacobi<spmv_detail::ScalarOf<Space, Matrix>, Space>;

namespace solve_detail {

template <class Function, class In, class Out>
void apply(Function const& function, In const& in, Out const& out) {
  function(in, out);
}

template <class In, class Out>
void apply(GenotypeOperator const& z, In const& in, Out const& out) {
  z.multiply_grm(1, in, 0, out);
}

template <class Scalar, class Space, class In, class Out>
void apply(SpmvPlan<Scalar, Space> const& plan, In const& in, Out const& out) {
  plan.apply(1, in, 0, out);
}

template <class Space, class Scalar, class View>
Scalar* columns_of(char const* name, View const& view) {
  static_assert(int{View::rank} == 1 || int{View::rank} == 2, "conjugate_gradients: b and x have rank 1 or 2");
  static_assert(std::is_same_v<typename View::non_const_value_type, Scalar>,
                "conjugate_gradients: b and x have one type");
  if (view.extent(1) > 1 && view.stride(int{View::rank} - 1) != view.extent(0))
    throw InputError("conjugate_gradients: the columns of {} must follow one another; use Kokkos::LayoutLeft", name);
  return spmv_detail::data_of<Space>("conjugate_gradients", name, view);
}

}  // namespace solve_detail

/// Solves a symmetric, positive definite system for each column of b, from x = 0, and returns when x is complete.
///
/// `a` and the preconditioner are each an SpmvPlan, a GenotypeOperator, which stands for its G, or a function (in, out)
/// of two rank-2 Views with LayoutLeft. They must work on `space`. Throws a ConvergenceError unless the tolerance is
/// met.
template <class Space, class A, class B, class X, class Preconditioner = std::nullptr_t>
SolveSummary conjugate_gradients(Space const& space, A const& a, B const& b, X const& x,
                                 SolveOptions const& options = {}, Preconditioner const& preconditioner = nullptr) {
  using Scalar = typename X::value_type;
  using Memory = typename Space::memory_space;
  auto const rows = static_cast<Index>(b.extent(0));
  auto const columns = static_cast<Index>(b.extent(1));
  if (x.extent(0) != b.extent(0) || x.extent(1) != b.extent(1))
    throw InputError("conjugate_gradients: b is {} x {}, but x is {} x {}", rows, columns, x.extent(0), x.extent(1));
  auto const on_blocks = [=](auto const& linear) {
    return [&linear, rows, columns](Scalar const* in, Scalar* out) {
      solve_detail::apply(linear, Kokkos::View<Scalar const**, Kokkos::LayoutLeft, Memory>(in, rows, columns),
                          Kokkos::View<Scalar**, Kokkos::LayoutLeft, Memory>(out, rows, columns));
    };
  };
  solve_detail::System<Scalar> system{rows, columns, solve_detail::columns_of<Space, Scalar>("b", b),
                                      solve_detail::columns_of<Space, Scalar>("x", x), on_blocks(a)};
  if (spmv_detail::overlap<Scalar>(system.b, rows * columns, system.x, rows * columns))
    throw InputError("conjugate_gradients: b and x overlap; give x memory of its own");
  if constexpr (!std::is_null_pointer_v<Preconditioner>) system.precondition = on_blocks(preconditioner);
  return solve_detail::conjugate_gradients(space, system, options);
}

}  // namespace bitkin
