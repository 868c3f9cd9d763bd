#include "worklets/product/units.hpp"

#include <algorithm>
#include <cstring>

namespace bitkin::product_detail {
namespace {

/// G B rounds twice, and the rest of 1e-10 is for the doubles.
constexpr double tolerance = 0.45e-10;

/// The inverse of the largest power of two that is at most `limit`.
double inverse_of_unit_below(double limit) { return std::ldexp(1.0, -std::clamp(std::ilogb(limit), -500, 500)); }

}  // namespace

double resolution_of_squares(GenotypeScaling scaling, Index num_variants, std::vector<double> const& frequencies) {
  double least_variance = 1;
  if (scaling == GenotypeScaling::standardized) {
    least_variance = 0.5 / max_samples;
    for (double const p : frequencies)
      least_variance = p > 0 && p < 1 ? std::min(least_variance, 2 * p * (1 - p)) : least_variance;
  }
  return std::ldexp(1.0, 60 - bit_width(num_variants) + std::ilogb(least_variance));
}

RowBounds row_bounds(std::vector<VariantScale> const& scales, std::vector<Integer> const& squares, double resolution) {
  RowBounds bounds{HUGE_VAL};
  double least_entry = HUGE_VAL;
  for (VariantScale const& variant : scales) {
    bounds.largest_scale = std::max(bounds.largest_scale, variant.scale);
    for (std::uint32_t code = 0; code < 4; ++code) {
      if (double const size = std::abs(variant.z_of_code(code)); size > 0) least_entry = std::min(least_entry, size);
    }
  }
  for (Integer const sum : squares) {
    if (sum == 0) continue;
    double const without_rounding = static_cast<double>(sum - std::min<Integer>(sum, scales.size())) / resolution;
    bounds.least_norm = std::min(bounds.least_norm, std::max(std::sqrt(without_rounding), least_entry));
    bounds.largest_norm = std::max(bounds.largest_norm, std::sqrt(static_cast<double>(sum) / resolution));
  }
  bounds.least_norm = std::min(bounds.least_norm, bounds.largest_norm);
  return bounds;
}

ColumnSize ColumnSize::of_largest(Integer bits) {
  double largest = 0;
  std::memcpy(&largest, &bits, sizeof largest);
  return {largest == 0 || !std::isfinite(largest) ? 0 : std::ilogb(largest), std::isfinite(largest)};
}

void ColumnSize::set_norm(Integer squares, Index rows) {
  least_norm = std::sqrt(static_cast<double>(squares)) / Normalize::resolution;
  largest_norm = least_norm + std::sqrt(static_cast<double>(rows)) / Normalize::resolution;
}

Unit unit_for_transposed(ColumnSize const& b, Index num_samples) {
  if (b.least_norm == 0) return {};
  // A sum is at most 2 sqrt(samples) |b| / u, which is below 2^60 even for max_samples.
  double const inverse =
      inverse_of_unit_below(2 * tolerance * b.least_norm / std::sqrt(static_cast<double>(num_samples)));
  return {inverse, inverse};
}

Unit unit_for_plain(ColumnSize const& b, RowBounds const& rows, Index num_variants, double least_product) {
  if (b.least_norm == 0 || rows.largest_norm == 0) return {};
  double const needed = inverse_of_unit_below(tolerance * least_product / (1.5 * static_cast<double>(num_variants)));
  double const largest = std::max(rows.largest_norm * b.largest_norm, 8 * rows.largest_scale);
  return {std::min(needed, inverse_of_unit_below(std::ldexp(largest, -61))), needed};
}

int count_levels(PerColumn<Unit> const& units) {
  int levels = 1;
  for (Unit const& unit : units.of) {
    while (unit.inverse_at(levels - 1) < unit.last) ++levels;
  }
  return levels;
}

}  // namespace bitkin::product_detail
