#pragma once

// Chooses the units to which a product rounds. arithmetic.hpp has the bounds.

#include "worklets/product/steps.hpp"

#include <vector>

namespace bitkin::product_detail {

/// Bounds on the rows of Z.
struct RowBounds {
  /// Of the norms of the rows that are not 0.
  double least_norm = 0;
  double largest_norm = 0;
  double largest_scale = 0;
};

/// The multiples of which Z^2 can be summed over all variants without overflow.
double resolution_of_squares(GenotypeScaling scaling, Index num_variants, std::vector<double> const& frequencies);

/// `squares` has each sample's sum of Z^2, of which every term was rounded up.
RowBounds row_bounds(std::vector<VariantScale> const& scales, std::vector<Integer> const& squares, double resolution);

/// A column that has been divided by 2^exponent, so that its values are below 2.
struct ColumnSize {
  int exponent = 0;
  bool is_finite = true;
  /// Bounds on its norm since then.
  double least_norm = 0;
  double largest_norm = 0;

  static ColumnSize of_largest(Integer bits);
  /// From the sum that Normalize gives for this many rows.
  void set_norm(Integer squares, Index rows);
};

Unit unit_for_transposed(ColumnSize const& b, Index num_samples);
/// `b` is the column that is multiplied. The error of an entry is to be below the tolerance times `least_product`.
Unit unit_for_plain(ColumnSize const& b, RowBounds const& rows, Index num_variants, double least_product);

/// The number of levels after which every column has reached its last unit.
int count_levels(PerColumn<Unit> const& units);

}  // namespace bitkin::product_detail
