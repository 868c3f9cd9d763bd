#pragma once

#include "core/dense/tall.hpp"
#include "worklets/genotype/shared_product.hpp"

namespace bitkin::pca_detail {

/// The columns that the solver multiplies at a time, and the most that it keeps.
struct BasisSize {
  Index block = 0;
  Index capacity = 0;

  /// The size that converges fastest for this many eigenpairs.
  static BasisSize preferred(Index wanted);
  BasisSize smallest() const { return {block, 3 * block}; }
  /// The solver's memory for a matrix of this side.
  Index bytes(Index side) const;
};

struct Solution {
  dense::Blas::Eigenpairs pairs;
  Index iterations = 0;
};

/// The `wanted` largest eigenpairs of a symmetric matrix, by block Lanczos with full reorthogonalization and thick
/// restarts. It ends when each residual is at most `tolerance` times the largest eigenvalue.
Solution largest_eigenpairs(dense::TallAlgebra const& algebra, Index side, genotype_detail::Multiply const& multiply,
                            Index wanted, BasisSize size, double tolerance,
                            std::function<void(double)> const& progress);

}  // namespace bitkin::pca_detail
