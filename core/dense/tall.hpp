#pragma once

#include "core/dense/blas.hpp"

namespace bitkin::dense {

/// Products of matrices that have many rows and few columns, on the host's threads. The rows are cut in the same way
/// for any number of threads, so that the results do not depend on it.
class TallAlgebra : public Blas {
 public:
  explicit TallAlgebra(int threads) : threads_(threads) {}

  int threads() const { return threads_; }

  /// a' b.
  OwnedMatrix inner(Matrix const& a, Matrix const& b) const;
  /// c += alpha a small.
  void add_product(double alpha, Matrix const& a, Matrix const& small, Matrix const& c) const;
  /// c = a small. The columns of c may be among those of a.
  void set_product(Matrix const& a, Matrix const& small, Matrix const& c) const;
  void copy(Matrix const& from, Matrix const& to) const;

 private:
  int threads_;
};

}  // namespace bitkin::dense
