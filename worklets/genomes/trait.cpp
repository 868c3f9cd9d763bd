// This file is compiled with -ffp-contract=off and calls no inexact libm function, so all machines give the same bits.

#include "core/exec/checks.hpp"
#include "worklets/random/draws.hpp"

#include <bitkin/worklets/genomes/trait.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bitkin {
namespace {

using namespace random_detail;
using detail::require_between;
using detail::require_probability;

/// Von Neumann's method: a decreasing run of uniform numbers that starts at x has odd length with probability exp(-x).
double draw_exponential(PhiloxStream& stream) {
  for (int whole = 0;; ++whole) {
    std::uint32_t const first = stream.next();
    bool odd = true;
    for (std::uint32_t last = first, next = stream.next(); next < last; last = next, next = stream.next()) odd = !odd;
    if (odd) return whole + (first + 0.5) * 0x1p-32;
  }
}

/// Rejection sampling: an exponential variate x, accepted with probability exp(-(x - 1)^2 / 2), is half-normal.
double draw_normal(PhiloxStream stream) {
  for (;;) {
    double const x = draw_exponential(stream);
    if (2 * draw_exponential(stream) > (x - 1) * (x - 1)) return stream.next() % 2 == 0 ? x : -x;
  }
}

}  // namespace

void check_trait_options(TraitOptions const& options) {
  require_probability("the heritability", options.heritability);
  require_between("the number of causal sites", options.causal_sites, 1, genomes_max_sites);
}

void AdditiveTrait::choose_effects(Index num_sites, TraitOptions const& options) {
  check_trait_options(options);
  Draws const draws{seed_};
  // Floyd's algorithm for sampling without replacement.
  std::vector<bool> chosen(num_sites);
  for (Index last = max(num_sites - options.causal_sites, 0); last < num_sites; ++last) {
    Index const site = draws.stream(Purpose::causal_sites, last, number_).below(static_cast<std::uint32_t>(last + 1));
    chosen[chosen[site] ? last : site] = true;
  }
  for (int site = 0; site < num_sites; ++site) {
    if (!chosen[site]) continue;
    model_.sites.push_back(site);
    weights_.push_back(static_cast<int>(draw_normal(draws.stream(Purpose::effects, site, number_)) * 0x1p20));
  }
}

void AdditiveTrait::calibrate(std::vector<Index> const& scores, double heritability) {
  Moments const moments = moments_of({scores.begin(), scores.end()});
  bool const varies = std::adjacent_find(scores.begin(), scores.end(), std::not_equal_to<>()) != scores.end();
  mean_score_ = moments.mean;
  scale_ = varies ? std::sqrt(heritability / moments.variance) : 0;
  for (int const weight : weights_) model_.effects.push_back(scale_ * weight);
  model_.intercept = -mean_score_ * scale_;
  model_.noise_variance = 1 - heritability;
  model_.heritability = heritability;
}

void AdditiveTrait::round_effects() {
  require_probability("the heritability", model_.heritability);
  double largest = 0;
  for (double const effect : model_.effects) {
    if (!std::isfinite(effect)) throw InputError("AdditiveTrait: an effect is not a finite number");
    largest = std::max(largest, std::abs(effect));
  }
  scale_ = largest > 0 ? largest * 0x1p-30 : 1;
  for (double const effect : model_.effects) weights_.push_back(static_cast<int>(std::lround(effect / scale_)));
}

void AdditiveTrait::complete_model(std::vector<Index> const& scores) {
  Moments const moments = moments_of({scores.begin(), scores.end()});
  if (!model_.intercept) model_.intercept = -moments.mean * scale_;
  mean_score_ = -*model_.intercept / scale_;
  if (model_.noise_variance) {
    if (!(*model_.noise_variance >= 0)) throw InputError("AdditiveTrait: the variance of the noise is negative");
    return;
  }
  bool const varies = std::adjacent_find(scores.begin(), scores.end(), std::not_equal_to<>()) != scores.end();
  if (varies && model_.heritability == 0)
    throw InputError("the heritability cannot be 0 for a trait whose effects are given");
  model_.noise_variance =
      (1 - model_.heritability) * (varies ? moments.variance * scale_ * scale_ / model_.heritability : 1);
}

TraitValues AdditiveTrait::values_of(std::vector<Index> const& scores, Index generation) const {
  TraitValues values;
  double const noise = std::sqrt(*model_.noise_variance);
  for (Index i = 0; i < static_cast<Index>(scores.size()); ++i) {
    // Adding 0 turns -0 into 0.
    values.genetic.push_back((static_cast<double>(scores[i]) - mean_score_) * scale_ + 0.0);
    values.phenotype.push_back(values.genetic.back() +
                               noise * draw_normal(Draws{seed_, generation}.stream(Purpose::environment, i, number_)));
  }
  return values;
}

std::vector<int> select_best(std::vector<double> const& values, double share) {
  if (!(share > 0 && share <= 1))
    throw InputError("the share that is selected is {:g}; expected more than 0, and at most 1", share);
  if (std::any_of(values.begin(), values.end(), [](double value) { return std::isnan(value); }))
    throw InputError("select_best: a value is not a number");
  std::vector<int> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  auto const all = static_cast<Index>(values.size());
  Index const kept = min(max(std::llround(share * static_cast<double>(all)), 1), all);
  std::nth_element(order.begin(), order.begin() + kept, order.end(),
                   [&](int a, int b) { return values[a] != values[b] ? values[a] > values[b] : a < b; });
  order.resize(kept);
  std::sort(order.begin(), order.end());
  return order;
}

Moments moments_of(std::vector<double> const& values) {
  auto const count = static_cast<double>(std::max<std::size_t>(values.size(), 1));
  double const mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  auto const add_square = [&](double sum, double value) { return sum + (value - mean) * (value - mean); };
  return {mean, std::accumulate(values.begin(), values.end(), 0.0, add_square) / count};
}

}  // namespace bitkin
