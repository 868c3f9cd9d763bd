#include "core/genotype/host_rows.hpp"
#include "worklets/genotype/device_choice.hpp"

#include <bitkin/worklets/reml.hpp>

#include <cmath>
#include <map>

namespace bitkin {
namespace {

constexpr genotype_detail::ArgumentCheck require{"reml"};

}  // namespace

std::vector<std::int32_t> RemlData::phenotyped() const {
  std::vector<bool> is_complete(phenotypes.size(), true);
  auto const include = [&](std::vector<double> const& values, std::string const& name) {
    require(values.size() == phenotypes.size(), "{} has {} values for {} samples", name, values.size(),
            phenotypes.size());
    for (std::size_t s = 0; s < values.size(); ++s) is_complete[s] = is_complete[s] && !std::isnan(values[s]);
  };
  include(phenotypes, "the trait");
  for (Covariate const& covariate : covariates) include(covariate.values, covariate.name);
  return detail::indices_of(is_complete);
}

double liability_factor(RemlData const& data, double prevalence) {
  require(prevalence > 0 && prevalence < 1, "the prevalence must be between 0 and 1");
  std::vector<std::int32_t> const phenotyped = data.phenotyped();
  std::map<double, Index> counts;
  for (Index const s : phenotyped) ++counts[data.phenotypes[s]];
  if (counts.size() != 2) {
    throw InputError("a prevalence needs a trait with two values, and this has {}{}", counts.size(),
                     counts.size() == 3 && counts.count(0) > 0 ? "; write NA if 0 means missing" : "");
  }
  double const cases = static_cast<double>(counts.rbegin()->second) / static_cast<double>(phenotyped.size());
  // The threshold above which a standard normal has that probability, by bisection.
  double threshold = 0;
  for (int bit = 5; bit > -60; --bit)
    threshold += std::ldexp(std::erfc(threshold / std::sqrt(2.0)) / 2 > prevalence ? 1 : -1, bit);
  double const density = std::exp(-threshold * threshold / 2) / std::sqrt(2 * M_PI);
  return std::pow(prevalence * (1 - prevalence) / density, 2) / (cases * (1 - cases));
}

}  // namespace bitkin
