#pragma once

// Sparse matrix-vector products (SpMV). See docs/sparse-products.md.

#include <bitkin/worklets/spmv/conversions.hpp>

namespace bitkin {
namespace spmv_detail {

template <class Space, class Matrix, class Scalar>
void multiply_blocks(Space const& space, Matrix const& a, bool is_transposed, BlockOperands<Scalar> blocks) {
  using Kernels = BlockProducts<Space, Scalar>;
  if (blocks.alpha == 0) return Kernels::scale(space, is_transposed ? a.num_columns : a.num_rows, blocks);
  Kernels::multiply(space, a, is_transposed, blocks);
  blocks.beta = 1;
  if constexpr (std::is_same_v<Matrix, Hyb<Scalar>>) Kernels::multiply(space, a.rest, is_transposed, blocks);
}

}  // namespace spmv_detail

/// Computes y = alpha A x + beta y for a matrix in any format, and Views x and y with one or more columns. If beta = 0,
/// y is not read; if alpha = 0, A and x are not. The product is enqueued on `space` without allocating or fencing, so
/// the matrix's indices are not checked.
template <class Space, class Matrix, class X, class Y>
void spmv(Space const& space, spmv_detail::ScalarOf<Space, Matrix> alpha, Matrix const& matrix, X const& x,
          spmv_detail::ScalarOf<Space, Matrix> beta, Y const& y, SpmvOptions options = {}) {
  using namespace spmv_detail;
  using Scalar = ScalarOf<Space, Matrix>;
  auto const a = raw<Space>("spmv", matrix);
  BlockOperands<Scalar> const blocks = operands_of<Space>("spmv", a, alpha, x, beta, y);
  if (alpha == 0 || !blocks.are_vectors()) return multiply_blocks(space, a, false, blocks);
  for (Index c = 0; c < blocks.columns; ++c) {
    Operands<Scalar> const vectors = blocks.vectors(c);
    Products<Space, Scalar>::multiply(space, a, vectors, options);
    if constexpr (std::is_same_v<decltype(a), Hyb<Scalar> const>)
      Products<Space, Scalar>::multiply(space, a.rest, {alpha, vectors.x, 1, vectors.y}, options);
  }
}

/// Computes y = alpha A' x + beta y under the same rules, by atomic additions.
template <class Space, class Matrix, class X, class Y>
void spmv_transposed(Space const& space, spmv_detail::ScalarOf<Space, Matrix> alpha, Matrix const& matrix, X const& x,
                     spmv_detail::ScalarOf<Space, Matrix> beta, Y const& y) {
  using namespace spmv_detail;
  auto const a = raw<Space>("spmv_transposed", matrix);
  multiply_blocks(space, a, true, operands_of<Space>("spmv_transposed", transposed(a), alpha, x, beta, y));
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
    if (!options.transposed) return;
    transposed_ = spmv_detail::make_transposed_plan(space_, csr, options);
    planned_->summary.bytes += transposed_->summary.bytes;
  }

  /// Computes y = alpha A x + beta y under the same rules as spmv(), without allocating or fencing.
  template <class X, class Y>
  void apply(Scalar alpha, X const& x, Scalar beta, Y const& y) const {
    multiply(*planned_, pattern_.num_rows,
             spmv_detail::operands_of<Space>("SpmvPlan::apply", pattern_, alpha, x, beta, y));
  }

  /// Computes y = alpha A' x + beta y likewise.
  template <class X, class Y>
  void apply_transposed(Scalar alpha, X const& x, Scalar beta, Y const& y) const {
    using namespace spmv_detail;
    if (!transposed_) throw InputError("SpmvPlan::apply_transposed needs a plan with the option transposed");
    multiply(*transposed_, pattern_.num_columns,
             operands_of<Space>("SpmvPlan::apply_transposed", transposed(pattern_), alpha, x, beta, y));
  }

  /// Enqueues a copy of new values, given in the order of the CSR matrix's values, without allocating or fencing.
  template <class Values>
  void load_values(Values const& values) {
    Scalar const* const data =
        spmv_detail::vector_of<Space, Scalar>("SpmvPlan::load_values", "values", values, pattern_.num_entries);
    planned_->load(data);
    if (transposed_) transposed_->load(data);
  }

  SpmvPlanSummary const& summary() const { return planned_->summary; }

 private:
  void multiply(spmv_detail::PlannedMatrix<Scalar> const& a, Index num_rows,
                spmv_detail::BlockOperands<Scalar> const& blocks) const {
    if (blocks.alpha == 0) return spmv_detail::BlockProducts<Space, Scalar>::scale(space_, num_rows, blocks);
    if (!blocks.are_vectors()) return a.multiply_by_rows(blocks);
    for (Index c = 0; c < blocks.columns; ++c) a.multiply(blocks.vectors(c));
  }

  Space space_;
  spmv_detail::Pattern pattern_;
  /// Keeps the pattern's Views alive.
  std::shared_ptr<void const> graph_;
  std::unique_ptr<spmv_detail::PlannedMatrix<Scalar>> planned_;
  std::unique_ptr<spmv_detail::PlannedMatrix<Scalar>> transposed_;
};

template <class Space, class Matrix>
SpmvPlan(Space const&, Matrix const&, SpmvPlanOptions = {}) -> SpmvPlan<spmv_detail::ScalarOf<Space, Matrix>, Space>;

}  // namespace bitkin
