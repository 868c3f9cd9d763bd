#pragma once

// Sparse matrix-vector products (SpMV). See docs/sparse-products.md.

#include <bitkin/worklets/spmv/conversions.hpp>

namespace bitkin {

/// Computes y = alpha A x + beta y for a matrix in any format. If beta = 0, y is not read; if alpha = 0, A and x are
/// not. The product is enqueued on `space` without allocating or fencing, so the matrix's indices are not checked.
template <class Space, class Matrix, class X, class Y>
void spmv(Space const& space, spmv_detail::ScalarOf<Space, Matrix> alpha, Matrix const& matrix, X const& x,
          spmv_detail::ScalarOf<Space, Matrix> beta, Y const& y, SpmvOptions options = {}) {
  using namespace spmv_detail;
  using Scalar = ScalarOf<Space, Matrix>;
  auto const a = raw<Space>("spmv", matrix);
  Operands<Scalar> const vectors = operands_of<Space>("spmv", a, alpha, x, beta, y);
  if (alpha == 0) return Products<Space, Scalar>::scale(space, a.num_rows, vectors);
  Products<Space, Scalar>::multiply(space, a, vectors, options);
  if constexpr (std::is_same_v<decltype(a), Hyb<Scalar> const>) {
    Products<Space, Scalar>::multiply(space, a.rest, {alpha, vectors.x, 1, vectors.y}, options);
  }
}

/// A CSR matrix rearranged for repeated products, whose results are bitwise reproducible. It copies the values and
/// shares the sparsity pattern, which must not change. All its work runs on the instance given to the constructor.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace>
class SpmvPlan {
 public:
  /// Fences `space`. Throws an InputError if an index is out of range or the requested form cannot hold the matrix.
  template <class Matrix>
  SpmvPlan(Space const& space, Matrix const& matrix, SpmvPlanOptions options = {}) : space_(space) {
    static_assert(spmv_detail::is_csr<Matrix>, "SpmvPlan: the matrix must be a CrsMatrix; to_csr makes one");
    spmv_detail::Csr<Scalar> const csr = spmv_detail::raw<Space>("SpmvPlan", matrix);
    pattern_ = csr;
    graph_ = std::make_shared<decltype(matrix.graph)>(matrix.graph);
    planned_ = spmv_detail::make_plan(space_, csr, options);
  }

  /// Computes y = alpha A x + beta y under the same rules as spmv(), without allocating or fencing.
  template <class X, class Y>
  void apply(Scalar alpha, X const& x, Scalar beta, Y const& y) const {
    auto const vectors = spmv_detail::operands_of<Space>("SpmvPlan::apply", pattern_, alpha, x, beta, y);
    if (alpha == 0) return spmv_detail::Products<Space, Scalar>::scale(space_, pattern_.num_rows, vectors);
    planned_->multiply(vectors);
  }

  /// Enqueues a copy of new values, given in the order of the CSR matrix's values, without allocating or fencing.
  template <class Values>
  void load_values(Values const& values) {
    planned_->load(
        spmv_detail::vector_of<Space, Scalar>("SpmvPlan::load_values", "values", values, pattern_.num_entries));
  }

  SpmvPlanSummary const& summary() const { return planned_->summary; }

 private:
  Space space_;
  spmv_detail::Pattern pattern_;
  /// Keeps the pattern's Views alive.
  std::shared_ptr<void const> graph_;
  std::unique_ptr<spmv_detail::PlannedMatrix<Scalar>> planned_;
};

template <class Space, class Matrix>
SpmvPlan(Space const&, Matrix const&, SpmvPlanOptions = {}) -> SpmvPlan<spmv_detail::ScalarOf<Space, Matrix>, Space>;

}  // namespace bitkin
