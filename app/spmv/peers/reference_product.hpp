#pragma once

#include <bitkin/core/sparse_entries.hpp>

#include <string>

namespace bitkin::app {

/// A x for CUSP's x[i] = (i mod 21) - 10, by a plain loop in double over the values rounded to `Scalar`.
template <class Scalar>
class ReferenceProduct {
 public:
  explicit ReferenceProduct(SparseEntries const& matrix);

  std::vector<Scalar> const& x() const { return x_; }

  /// Empty unless some row of `y` is further off than rounding explains.
  std::string fault_in(std::vector<Scalar> const& y) const;

  /// CUSP's sum((y - ref)^2) / sum(ref^2), but 0 where y is exact.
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
