#pragma once

#include <bitkin/core/index.hpp>

#include <deque>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace bitkin::bench {

/// What a case times. Its buffers live as long as it does.
struct Trial {
  std::function<void()> run;
  /// Throws if the last run's answer is wrong.
  std::function<void()> check;
  /// Optional: something else that the runs measured.
  std::function<std::string()> remark;
  /// Optional: called before each run, off the clock.
  std::function<void()> reset;
  /// Optional: figures of the last run, for Google Benchmark's output.
  std::function<std::map<std::string, double>()> counters;
  /// How often a run does the job. Times are those of doing it once.
  Index repeats = 1;
};

/// From Case::prepare: why the case cannot be run.
class Skipped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Case {
  std::string name;
  std::function<Trial()> prepare;
  /// Why it is not run; empty if it is.
  std::string skipped;
  /// For a setting of the sweep: the same as flags of `bitkin grm`.
  std::string flags;
  /// 0 if it has none.
  double target_ms = 0;
  /// Each of the times is the median of this many runs.
  Index iterations = 1;
  /// What a run processes, for rates; 0 for none.
  Index bytes = 0;
  Index items = 0;

  std::vector<double> times_ms;
  std::map<std::string, double> counters;
  std::string remark;
  std::string failure;

  double median_ms() const;
};

using Cases = std::deque<Case>;

double median(std::vector<double> values);

/// `trial` with a run of `baseline` before each of its own, whose median time is the counter `baseline_ms`. A machine's
/// speed drifts by more than some differences that matter, but drifts alike for two that take turns.
Trial in_turn_with(Trial const& baseline, Trial trial);

/// The median time of the case with this name; 0 if it did not run.
double median_ms_of(Cases const& cases, std::string const& name);
/// One of its counters; 0 if it has none of that name.
double counter_of(Cases const& cases, std::string const& name, char const* counter);
/// Its `baseline_ms`, or if it has none the median time of the case named `otherwise`.
double baseline_ms_of(Cases const& cases, std::string const& name, std::string const& otherwise = "");

/// As "  target 1.5: met"; empty if either is 0.
std::string verdict(double ratio, double least);

/// Checks each case that Google Benchmark's filter selects, then times it `runs` times. Prints a line a case, and saves
/// all times in a tab-separated table, which grows as TABLE.partial until it is complete.
void run_cases(Cases& cases, int runs, std::string const& setup, std::string const& table_path);

}  // namespace bitkin::bench
