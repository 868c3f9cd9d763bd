#include "worklets/pca/lanczos.hpp"

#include "worklets/random/philox.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/detail/zeroed_array.hpp>
#include <bitkin/core/errors.hpp>

#include <cmath>
#include <numeric>

namespace bitkin::pca_detail {
namespace {

using dense::Matrix;
using dense::OwnedMatrix;

constexpr Index max_iterations = 2000;

/// The basis would fill the whole space, so the matrix may as well be formed.
Solution solve_small(dense::Blas const& blas, Index side, genotype_detail::Multiply const& multiply, Index wanted) {
  OwnedMatrix const identity(side, side);
  OwnedMatrix const whole(side, side);
  for (Index i = 0; i < side; ++i) identity(i, i) = 1;
  multiply(identity, whole);
  return {blas.eigenpairs(whole, wanted), 1};
}

class Lanczos {
 public:
  Lanczos(dense::TallAlgebra const& algebra, Index side, BasisSize size)
      : algebra_(algebra),
        block_(size.block),
        capacity_(size.capacity),
        memory_(side * (capacity_ + block_)),
        basis_{memory_.data(), side, capacity_ + block_},
        projected_(capacity_, capacity_) {}

  Solution solve(genotype_detail::Multiply const& multiply, Index wanted, double tolerance,
                 std::function<void(double)> const& progress) {
    for_each_tile(block_, algebra_.threads(), [&](Index c) { randomize(next_block(), c, 0); });
    orthonormalize(algebra_.inner(next_block(), next_block()));
    double best = 1;
    for (Index iteration = 1; iteration <= max_iterations; ++iteration) {
      extend(multiply);
      bool const is_full = size_ + block_ > capacity_;
      Index const kept = is_full ? max(block_, capacity_ / 3) : wanted;
      dense::Blas::Eigenpairs ritz = algebra_.eigenpairs(projected_.block({0, size_}, {0, size_}), kept);
      OwnedMatrix gram = algebra_.inner(next_block(), next_block());
      double const residual = largest_residual(gram, ritz.vectors, wanted);
      if (residual <= tolerance * std::abs(ritz.values[0])) {
        OwnedMatrix vectors(basis_.rows, wanted);
        algebra_.set_product(basis_.with_columns({0, size_}), ritz.vectors.with_columns({0, wanted}), vectors);
        ritz.values.resize(wanted);
        return {{std::move(ritz.values), std::move(vectors)}, iteration};
      }
      best = std::min(best, residual / std::abs(ritz.values[0]));
      if (progress) progress(std::log(best) / std::log(tolerance));
      orthonormalize(std::move(gram));
      if (is_full) restart(ritz);
    }
    throw Error(
        "pca: the residuals are still {:.2g} of the largest eigenvalue after {} iterations; ask for fewer components",
        best, max_iterations);
  }

 private:
  /// The block that follows those that have been multiplied.
  Matrix next_block() const { return basis_.with_columns({size_, size_ + block_}); }

  /// The numbers depend only on the arguments, so that a run can be repeated.
  static void randomize(Matrix const& block, Index column, std::uint32_t draw) {
    PhiloxStream random({static_cast<std::uint32_t>(column), 0, draw, 0}, 0);
    double const scale = 0x1p-31 / std::sqrt(static_cast<double>(block.rows));
    for (Index row = 0; row < block.rows; ++row) block(row, column) = scale * static_cast<std::int32_t>(random.next());
  }

  /// Multiplies the next block. The one after it gets what the product has outside the basis.
  void extend(genotype_detail::Multiply const& multiply) {
    Matrix const current = next_block();
    size_ += block_;
    multiply(current, next_block());
    Matrix const coupled = basis_.with_columns({first_coupled_, size_});
    OwnedMatrix const overlap = algebra_.inner(coupled, next_block());
    algebra_.add_product(-1, coupled, overlap, next_block());
    for (Index c = 0; c < block_; ++c)
      std::copy_n(&overlap(0, c), overlap.rows, &projected_(first_coupled_, size_ - block_ + c));
    first_coupled_ = size_ - block_;
  }

  /// A Ritz vector's residual is the next block times its last coefficients.
  double largest_residual(Matrix const& gram, Matrix const& coefficients, Index wanted) const {
    double largest = 0;
    for (Index v = 0; v < wanted; ++v) {
      double const* const last = &coefficients(size_ - block_, v);
      double square = 0;
      for (Index j = 0; j < block_; ++j) square += last[j] * std::inner_product(last, last + block_, &gram(0, j), 0.0);
      largest = std::max(largest, square);
    }
    return std::sqrt(largest);
  }

  /// Makes the next block orthonormal and orthogonal to the basis, given its Gram matrix. Directions that turn out to
  /// be lost, as when the basis is invariant, are replaced by random ones.
  void orthonormalize(OwnedMatrix gram) {
    Matrix const block = next_block();
    Matrix const earlier = basis_.with_columns({0, size_});
    for (int round = 0;; ++round) {
      dense::Blas::Eigenpairs const axes = algebra_.eigenpairs(gram, block_);
      // After the first round the columns had length 1.
      double const least = 1e-14 * (round == 0 ? std::max(axes.values[0], 1e-280) : 1);
      for (Index c = 0; c < block_; ++c) {
        double const factor = 1 / std::sqrt(std::max(axes.values[c], least));
        for (Index r = 0; r < block_; ++r) axes.vectors(r, c) *= factor;
      }
      algebra_.set_product(block, axes.vectors, block);
      if (round > 0 && axes.values.back() > 0.25) return;
      if (round == 10) throw Error("pca: the basis cannot be kept orthogonal");
      for (Index c = 0; c < block_ && round > 0; ++c) {
        if (axes.values[c] < least) randomize(block, c, ++draws_);
      }
      if (size_ > 0) algebra_.add_product(-1, earlier, algebra_.inner(earlier, block), block);
      gram = algebra_.inner(block, block);
    }
  }

  void restart(dense::Blas::Eigenpairs const& ritz) {
    Matrix const next = next_block();
    Index const kept = ritz.vectors.columns;
    algebra_.set_product(basis_.with_columns({0, size_}), ritz.vectors, basis_.with_columns({0, kept}));
    size_ = kept;
    algebra_.copy(next, next_block());
    projected_ = OwnedMatrix(capacity_, capacity_);
    for (Index i = 0; i < kept; ++i) projected_(i, i) = ritz.values[i];
    first_coupled_ = 0;
  }

  dense::TallAlgebra const& algebra_;
  Index block_;
  Index capacity_;
  ZeroedArray<double> memory_;
  Matrix basis_;
  /// The upper triangle of the matrix in the basis, of which `size_` columns have been multiplied.
  OwnedMatrix projected_;
  Index size_ = 0;
  /// In exact arithmetic the next product is orthogonal to the columns before this one.
  Index first_coupled_ = 0;
  std::uint32_t draws_ = 0;
};

}  // namespace

BasisSize BasisSize::preferred(Index wanted) {
  // A few more columns widen the gap that sets the rate of convergence. The kernels take them in sixteens.
  Index const block = round_up(wanted + 6, 16);
  return {block, max(min(16 * block, 384), 5 * block)};
}

Index BasisSize::bytes(Index side) const {
  Index const columns = capacity + block;
  // Beside the basis there are the result, the projected matrices and the threads' parts of inner products.
  return Index{sizeof(double)} *
         (side <= columns + block
              ? 4 * side * side
              : side * (columns + block) + capacity * (3 * capacity + min(side / 1024 + 1, 64) * block));
}

Solution largest_eigenpairs(dense::TallAlgebra const& algebra, Index side, genotype_detail::Multiply const& multiply,
                            Index wanted, BasisSize size, double tolerance,
                            std::function<void(double)> const& progress) {
  if (side <= size.capacity + 2 * size.block) return solve_small(algebra, side, multiply, wanted);
  return Lanczos(algebra, side, size).solve(multiply, wanted, tolerance, progress);
}

}  // namespace bitkin::pca_detail
