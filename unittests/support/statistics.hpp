#pragma once

// Seeds are fixed, so a test that passes once passes always; the limits are those that a right law exceeds once in a
// million.

#include <gtest/gtest.h>

#include <cmath>
#include <map>

namespace bitkin::test {

inline constexpr double max_deviations = 4.9;

inline testing::AssertionResult is_share(double hits, double trials, double chance) {
  if (std::fabs(hits - trials * chance) <= max_deviations * std::sqrt(trials * chance * (1 - chance)))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << hits << " of " << trials << " are a share of " << hits / trials << ", not "
                                     << chance;
}

/// Pearson's test, with neighbouring outcomes pooled until ten are expected.
template <class Outcome>
testing::AssertionResult follows(std::map<Outcome, double> seen, std::map<Outcome, double> const& law) {
  double trials = 0;
  for (auto const& [outcome, count] : seen) {
    if (law.count(outcome) == 0 || law.at(outcome) == 0)
      return testing::AssertionFailure() << "an outcome is impossible";
    trials += count;
  }
  double statistic = 0;
  double cells = 0;
  double expected = 0;
  double observed = 0;
  double to_come = trials;
  std::size_t left = law.size();
  for (auto const& [outcome, chance] : law) {
    expected += trials * chance;
    to_come -= trials * chance;
    observed += seen[outcome];
    if (--left > 0 && (expected < 10 || to_come < 10)) continue;
    statistic += (observed - expected) * (observed - expected) / expected;
    ++cells;
    expected = observed = 0;
  }
  if (cells < 2) return testing::AssertionFailure() << "there are too few trials to tell";
  // Wilson and Hilferty's cube root is nearly normal.
  double const variance = 2 / (9 * (cells - 1));
  if (std::cbrt(statistic / (cells - 1)) < 1 - variance + max_deviations * std::sqrt(variance))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "chi-square is " << statistic << " in " << cells << " cells";
}

}  // namespace bitkin::test
