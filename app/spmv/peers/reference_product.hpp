#pragma once

#include <bitkin/core/sparse_entries.hpp>

#include <string>

namespace bitkin::app {

/// The reference A x for CUSP's x[i] = (i mod 21) - 10, summed serially in double from the values rounded to `Scalar`.
template <class Scalar>
class ReferenceProduct {
 public:
  explicit ReferenceProduct(SparseEntries const& matrix);

  std::vector<Scalar> const& x() const { return x_; }

  /// Describes the first row of `y` whose error exceeds what rounding can explain. Returns "" if there is none.
  std::string find_mismatch(std::vector<Scalar> const& y) const;

  /// CUSP's sum((y - ref)^2) / sum(ref^2), defined as 0 if y is exact.
  double l2_error(std::vector<Scalar> const& y) const;

 private:
  struct Row {
    double sum = 0;
    double largest_sum = 0;
    double magnitude = 0;
    double length = 0;
    bool has_nonfinite_value = false;
  };

  std::vector<Scalar> x_;
  std::vector<Row> rows_;
};

}  // namespace bitkin::app
