#include "cases.hpp"

#include <bitkin/core/errors.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>

namespace bitkin::bench {
namespace {

class Silence : public benchmark::BenchmarkReporter {
  bool ReportContext(Context const& /*context*/) override { return true; }
  void ReportRuns(std::vector<Run> const& /*runs*/) override {}
};

std::string status_of(Case const& one) {
  if (!one.skipped.empty()) return "skipped: " + one.skipped;
  if (!one.failure.empty()) return "FAILED: " + one.failure;
  return one.remark.empty() ? "ok" : "ok; " + one.remark;
}

void add_row(std::ostream& table, Case const& one) {
  table << one.name << '\t' << one.flags << '\t' << (one.target_ms > 0 ? concat(one.target_ms) : "") << '\t'
        << (one.times_ms.empty() ? "" : concat(one.median_ms())) << '\t';
  for (std::size_t run = 0; run < one.times_ms.size(); ++run) table << (run == 0 ? "" : ",") << one.times_ms[run];
  table << '\t' << status_of(one) << std::endl;
}

void report(std::ostream& table, Case const& one) {
  add_row(table, one);
  std::printf("%-52s", one.name.c_str());
  if (!one.times_ms.empty()) {
    auto const [least, most] = std::minmax_element(one.times_ms.begin(), one.times_ms.end());
    std::printf(" %9.2f ms (%.2f to %.2f)", one.median_ms(), *least, *most);
    if (one.target_ms > 0)
      std::printf("  target %g: %s;", one.target_ms, one.median_ms() <= one.target_ms ? "met" : "missed");
  }
  std::printf(" %s\n", status_of(one).c_str());
  std::fflush(stdout);
}

/// One repetition. The first prepares and checks; the last checks again and frees.
void repeat(benchmark::State& state, Case& one, std::optional<Trial>& trial, int runs, std::ostream& table) {
  if (!one.failure.empty()) return state.SkipWithError(one.failure.c_str());
  try {
    if (!trial) {
      trial = one.prepare();
      trial->run();
      trial->check();
    }
    while (state.KeepRunning()) {
      auto const start = std::chrono::steady_clock::now();
      trial->run();
      std::chrono::duration<double> const time = std::chrono::steady_clock::now() - start;
      state.SetIterationTime(time.count());
      one.times_ms.push_back(1000 * time.count());
    }
    if (static_cast<int>(one.times_ms.size()) < runs) return;
    trial->check();
    if (trial->remark) one.remark = trial->remark();
  } catch (std::exception const& error) {
    one.failure = error.what();
    one.times_ms.clear();
    state.SkipWithError(one.failure.c_str());
  }
  trial.reset();
  report(table, one);
}

}  // namespace

double Case::median_ms() const {
  std::vector<double> sorted = times_ms;
  std::sort(sorted.begin(), sorted.end());
  return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
}

void run_cases(Cases& cases, int runs, std::string const& setup, std::string const& table_path) {
  std::string const partial = table_path + ".partial";
  std::ofstream table(partial);
  table << "# bitkin timing table, format 1\n# " << setup << "\ncase\tflags\ttarget_ms\tmedian_ms\truns_ms\tstatus\n";
  if (!table.flush()) throw InputError("cannot write " + partial);

  std::deque<std::optional<Trial>> trials;
  for (Case& one : cases) {
    if (!one.skipped.empty()) {
      report(table, one);
      continue;
    }
    std::optional<Trial>& trial = trials.emplace_back();
    benchmark::RegisterBenchmark(one.name.c_str(),
                                 [&](benchmark::State& state) { repeat(state, one, trial, runs, table); })
        ->Iterations(1)
        ->Repetitions(runs)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  Silence display;
  if (!trials.empty()) benchmark::RunSpecifiedBenchmarks(&display);
  benchmark::ClearRegisteredBenchmarks();
  if (!table.flush()) throw Error("cannot write " + partial);
  std::filesystem::rename(partial, table_path);
}

}  // namespace bitkin::bench
