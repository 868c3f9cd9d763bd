#pragma once

#include "core/dense/matrix.hpp"

#include <bitkin/worklets/genotype/variant_share.hpp>
#include <bitkin/worklets/product/types.hpp>

#include <algorithm>

namespace bitkin::genotype_detail {

/// Sets `out` to a samples x samples matrix times `in`. Neither has gaps between its columns.
using Multiply = std::function<void(dense::Matrix const& in, dense::Matrix const& out)>;

inline DenseBlock block_of(dense::Matrix const& matrix) {
  return {matrix.data, false, matrix.rows, matrix.columns, 1, matrix.stride};
}

inline void sum_over(VariantShare const& share, double* values, Index count) {
  if (share.sum) share.sum(values, count);
}

template <class Number>
Number sum_over(VariantShare const& share, Number own) {
  auto value = static_cast<double>(own);
  sum_over(share, &value, 1);
  return static_cast<Number>(value);
}

/// Calls solve(multiply) on the first process, where `multiply` sums the `own` products of all. The others serve those
/// calls until it returns. Solving in one place keeps rounding from leading the processes apart.
template <class Solve>
void solve_on_first(VariantShare const& share, Index num_samples, Multiply const& own, Solve const& solve) {
  Multiply const together = [&](dense::Matrix const& in, dense::Matrix const& out) {
    sum_over(share, in.data, in.rows * in.columns);
    own(in, out);
    sum_over(share, out.data, out.rows * out.columns);
  };
  if (share.is_first) {
    solve(Multiply([&](dense::Matrix const& in, dense::Matrix const& out) {
      sum_over(share, in.columns);
      together(in, out);
    }));
    sum_over(share, Index{0});
    return;
  }
  while (Index const columns = sum_over(share, Index{0}))
    together(dense::OwnedMatrix(num_samples, columns), dense::OwnedMatrix(num_samples, columns));
}

}  // namespace bitkin::genotype_detail
