#pragma once

#include <bitkin/core/bits.hpp>

#include <optional>
#include <vector>

namespace bitkin {

/// A phenotype is the intercept, plus each effect times the copies of the counted allele at its site, plus normal
/// noise.
struct TraitModel {
  std::vector<int> sites;
  std::vector<double> effects;
  /// Without one, the genetic values have mean 0.
  std::optional<double> intercept;
  /// Without one, it follows from the heritability.
  std::optional<double> noise_variance;
  /// In the population for which the noise was set.
  double heritability = 0.5;
};

}  // namespace bitkin
