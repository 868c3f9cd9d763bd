#include "app/spmv/peers/reference_product.hpp"

#include <bitkin/core/errors.hpp>

#include <cmath>

namespace bitkin::app {

template <class Scalar>
ReferenceProduct<Scalar>::ReferenceProduct(SparseEntries const& matrix)
    : x_(matrix.num_columns), rows_(matrix.num_rows) {
  for (Index i = 0; i < matrix.num_columns; ++i) x_[i] = static_cast<Scalar>(i % 21 - 10);
  for (Index e = 0; e < matrix.size(); ++e) {
    double const value{static_cast<Scalar>(matrix.values[e])};
    double const x = x_[matrix.columns[e]];
    Row& row = rows_[matrix.rows[e]];
    row.sum += value * x;
    row.largest_sum = std::max(row.largest_sum, std::abs(row.sum));
    // |x| counts as at least 1, because duplicate entries can overflow when DIA sums them, even where x is 0.
    row.magnitude += std::abs(value) * std::max(std::abs(x), 1.0);
    row.has_nonfinite_value |= !std::isfinite(value);
    ++row.length;
  }
}

template <class Scalar>
std::string ReferenceProduct<Scalar>::find_mismatch(std::vector<Scalar> const& y) const {
  using Limits = std::numeric_limits<Scalar>;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    Row const& row = rows_[i];
    // The tolerance covers worst-case rounding in this summation order, plus errors of random sign in any other order.
    // The worst case over all orders, length * magnitude, would accept 0 as the result of a long row.
    double const allowed = Limits::epsilon() * row.largest_sum * row.length +
                           Limits::epsilon() * row.magnitude * std::sqrt(row.length) +
                           row.length * Limits::denorm_min();
    bool const may_overflow = !(row.magnitude + allowed < Limits::max());
    // After an overflow, the summation order determines whether the result is inf, NaN or finite.
    bool const is_right =
        std::isfinite(y[i]) ? !row.has_nonfinite_value && !(std::abs(y[i] - row.sum) > allowed) : may_overflow;
    if (!is_right) return fmt::format("y[{}] is {} and should be {}", i, y[i], row.sum);
  }
  return "";
}

template <class Scalar>
double ReferenceProduct<Scalar>::l2_error(std::vector<Scalar> const& y) const {
  long double errors = 0;
  long double squares = 0;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    long double const expected = rows_[i].sum;
    errors += (y[i] - expected) * (y[i] - expected);
    squares += expected * expected;
  }
  return errors == 0 ? 0 : static_cast<double>(errors / squares);
}

template class ReferenceProduct<float>;
template class ReferenceProduct<double>;

}  // namespace bitkin::app
