#pragma once

#include <bitkin/core/index.hpp>

#include <deque>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace bitkin::bench {

/// The work that a case times. Its closures own the buffers.
struct Trial {
  std::function<void()> run;
  /// Throws if the last run's answer is wrong.
  std::function<void()> check;
  /// Optional: describes anything else that the runs measured.
  std::function<std::string()> remark;
  /// Optional: called before each run, and not timed.
  std::function<void()> reset;
  /// Optional: figures of the last run, for Google Benchmark's output.
  std::function<std::map<std::string, double>()> counters;
  /// How many times one run repeats the job. Reported times are divided by it.
  Index repeats = 1;
};

/// Thrown by Case::prepare with the reason why the case cannot be run.
class Skipped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Case {
  std::string name;
  std::function<Trial()> prepare;
  /// The reason for skipping the case; empty if it runs.
  std::string skipped;
  /// For a setting of the sweep, the equivalent flags of `bitkin grm`.
  std::string flags;
  /// 0 if the case has no target.
  double target_ms = 0;
  /// Each entry of times_ms is the median of this many runs.
  Index iterations = 1;
  /// The bytes and items that one run processes, for rates; 0 if they do not apply.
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

/// Interleaves runs of `baseline` with those of `trial`, and reports the baseline's median as the counter `rival_ms`. A
/// machine's speed can drift by more than the difference being measured, and interleaving cancels that drift.
Trial in_turn_with(Trial const& baseline, Trial trial);

/// The median time of the case with this name; 0 if it did not run.
double median_ms_of(Cases const& cases, std::string const& name);
/// A counter of the case with this name; 0 if it has no such counter.
double counter_of(Cases const& cases, std::string const& name, char const* counter);
/// The case's counter `rival_ms`, or if it has none the median time of the case named `otherwise`.
double baseline_ms_of(Cases const& cases, std::string const& name, std::string const& otherwise = "");

/// Returns text such as "  target 1.5: met", or nothing if either argument is 0.
std::string verdict(double ratio, double target);

/// Checks each case that Google Benchmark's filter selects, then times it `runs` times. Prints a line for each case,
/// and saves all times in a tab-separated table, which is named TABLE.partial until it is complete.
void run_cases(Cases& cases, int runs, std::string const& setup, std::string const& table_path);

}  // namespace bitkin::bench
