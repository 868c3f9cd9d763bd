#pragma once

#include <deque>
#include <functional>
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

  std::vector<double> times_ms;
  std::string remark;
  std::string failure;

  double median_ms() const;
};

using Cases = std::deque<Case>;

/// Checks each case that Google Benchmark's filter selects, then times it `runs` times. Prints a line a case, and saves
/// all times in a tab-separated table, which grows as TABLE.partial until it is complete.
void run_cases(Cases& cases, int runs, std::string const& setup, std::string const& table_path);

}  // namespace bitkin::bench
