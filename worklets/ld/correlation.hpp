#pragma once

#include <bitkin/worklets/ld.hpp>

#include <cmath>
#include <limits>

namespace bitkin::ld_detail {

struct VariantTotals {
  std::int32_t missing = 0;
  std::int32_t heterozygous = 0;
  /// The calls with two copies of the counted allele.
  std::int32_t homozygous = 0;
};

/// Over the samples that are called at both variants. The two codings may be shifted by any whole number.
struct PairSums {
  Index count;
  Index x;
  Index y;
  Index xx;
  Index yy;
  Index xy;

  /// r squared, with the sign of r. All but the last three operations are exact.
  BITKIN_INLINE double signed_r2() const {
    auto const covariance = static_cast<double>(count * xy - x * y);
    double const variances = static_cast<double>(count * xx - x * x) * static_cast<double>(count * yy - y * y);
    return variances == 0 ? not_a_number : covariance * ::fabs(covariance) / variances;
  }

  /// Explicit, because 0 / 0 has other bits on a GPU.
  static constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
};

BITKIN_INLINE double statistic_of(double signed_r2, LdStatistic statistic) {
  if (signed_r2 != signed_r2) return PairSums::not_a_number;
  return statistic == LdStatistic::r2 ? ::fabs(signed_r2) : ::copysign(::sqrt(::fabs(signed_r2)), signed_r2);
}

}  // namespace bitkin::ld_detail
