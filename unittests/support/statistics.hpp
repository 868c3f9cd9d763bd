#pragma once

// Seeds are fixed, so the statistical tests are deterministic. A correct distribution would exceed their limits with a
// probability of about one in a million.

#include <gtest/gtest.h>

#include <cmath>
#include <map>

namespace bitkin::test {

inline constexpr double max_deviations = 4.9;

inline testing::AssertionResult has_rate(double hits, double trials, double probability) {
  if (std::fabs(hits - trials * probability) <= max_deviations * std::sqrt(trials * probability * (1 - probability)))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << hits << " of " << trials << " are a fraction of " << hits / trials << ", not "
                                     << probability;
}

/// Pearson's chi-square test, with neighbouring outcomes pooled until ten observations are expected.
template <class Outcome>
testing::AssertionResult follows(std::map<Outcome, double> seen, std::map<Outcome, double> const& pmf) {
  double trials = 0;
  for (auto const& [outcome, count] : seen) {
    if (pmf.count(outcome) == 0 || pmf.at(outcome) == 0)
      return testing::AssertionFailure() << "an outcome is impossible";
    trials += count;
  }
  double statistic = 0;
  double cells = 0;
  double expected = 0;
  double observed = 0;
  double to_come = trials;
  std::size_t left = pmf.size();
  for (auto const& [outcome, probability] : pmf) {
    expected += trials * probability;
    to_come -= trials * probability;
    observed += seen[outcome];
    if (--left > 0 && (expected < 10 || to_come < 10)) continue;
    statistic += (observed - expected) * (observed - expected) / expected;
    ++cells;
    expected = observed = 0;
  }
  if (cells < 2) return testing::AssertionFailure() << "there are too few trials to tell";
  // The Wilson-Hilferty cube root of the statistic is nearly normal.
  double const variance = 2 / (9 * (cells - 1));
  if (std::cbrt(statistic / (cells - 1)) < 1 - variance + max_deviations * std::sqrt(variance))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "chi-square is " << statistic << " in " << cells << " cells";
}

}  // namespace bitkin::test
