#include "benchmarks/harness/cases.hpp"

#include <bitkin/core/errors.hpp>

#include <benchmark/benchmark.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>

namespace bitkin::bench {
namespace {

class NullReporter : public benchmark::BenchmarkReporter {
  bool ReportContext(Context const& /*context*/) override { return true; }
  void ReportRuns(std::vector<Run> const& /*runs*/) override {}
};

std::string status_of(Case const& one) {
  if (!one.skipped.empty()) return "skipped: " + one.skipped;
  if (!one.failure.empty()) return "FAILED: " + one.failure;
  return one.remark.empty() ? "ok" : "ok; " + one.remark;
}

void report(std::ostream& table, Case const& one) {
  table << fmt::format(
      "{}\t{}\t{}\t{}\t{:g}\t{}\n", one.name, one.flags, one.target_ms > 0 ? fmt::format("{:g}", one.target_ms) : "",
      one.times_ms.empty() ? "" : fmt::format("{:g}", one.median_ms()), fmt::join(one.times_ms, ","), status_of(one));
  table.flush();
  fmt::print("{:<52}", one.name);
  if (!one.times_ms.empty()) {
    auto const [fastest, slowest] = std::minmax_element(one.times_ms.begin(), one.times_ms.end());
    fmt::print(" {:9.4g} ms ({:.4g} to {:.4g})", one.median_ms(), *fastest, *slowest);
    if (one.bytes > 0) fmt::print("  {:.3g} GB/s;", static_cast<double>(one.bytes) / one.median_ms() / 1e6);
    if (one.target_ms > 0)
      fmt::print("  target {:g}: {};", one.target_ms, one.median_ms() <= one.target_ms ? "met" : "missed");
  }
  fmt::print(" {}\n", status_of(one));
  std::fflush(stdout);
}

double seconds_of_run(Trial const& trial) {
  if (trial.reset) trial.reset();
  auto const start = std::chrono::steady_clock::now();
  trial.run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(trial.repeats);
}

/// Runs one repetition. The first also prepares and checks the trial, and the last checks it again and frees it.
void repeat(benchmark::State& state, Case& one, std::optional<Trial>& trial, int runs, std::ostream& table) {
  if (!one.failure.empty() || !one.skipped.empty()) return state.SkipWithError(status_of(one).c_str());
  try {
    if (!trial) {
      trial = one.prepare();
      seconds_of_run(*trial);
      trial->check();
    }
    std::vector<double> seconds;
    while (state.KeepRunning()) state.SetIterationTime(seconds.emplace_back(seconds_of_run(*trial)));
    one.times_ms.push_back(1000 * median(seconds));
    // Google Benchmark reports the mean, which would not be comparable with a baseline's median.
    state.counters["median_ms"] = one.times_ms.back();
    if (one.bytes > 0) state.SetBytesProcessed(one.bytes * one.iterations);
    if (one.items > 0) state.SetItemsProcessed(one.items * one.iterations);
    if (trial->counters) one.counters = trial->counters();
    for (auto const& [name, value] : one.counters) state.counters[name] = value;
    if (one.target_ms > 0) state.counters["target_ms"] = one.target_ms;
    if (one.bytes > 0) state.counters["bytes"] = static_cast<double>(one.bytes);
    if (one.items > 0) state.counters["items"] = static_cast<double>(one.items);
    if (static_cast<int>(one.times_ms.size()) < runs) return;
    trial->check();
    if (trial->remark) one.remark = trial->remark();
    state.SetLabel(one.flags.empty() ? one.remark : one.flags);
  } catch (Skipped const& reason) {
    one.skipped = reason.what();
    state.SkipWithError(status_of(one).c_str());
  } catch (std::exception const& error) {
    one.failure = error.what();
    one.times_ms.clear();
    state.SkipWithError(status_of(one).c_str());
  }
  trial.reset();
  report(table, one);
}

}  // namespace

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

double Case::median_ms() const { return median(times_ms); }

Trial in_turn_with(Trial const& baseline, Trial trial) {
  auto const seconds = std::make_shared<std::vector<double>>();
  trial.reset = [baseline, seconds, reset = trial.reset] {
    seconds->push_back(seconds_of_run(baseline));
    if (reset) reset();
  };
  trial.check = [baseline, check = trial.check] {
    baseline.check();
    check();
  };
  trial.counters = [seconds, own = trial.counters] {
    std::map<std::string, double> counters = own ? own() : std::map<std::string, double>();
    counters["rival_ms"] = 1000 * median(*seconds);
    return counters;
  };
  return trial;
}

double counter_of(Cases const& cases, std::string const& name, char const* counter) {
  for (Case const& one : cases) {
    if (one.name == name && one.counters.count(counter) != 0) return one.counters.at(counter);
  }
  return 0;
}

double baseline_ms_of(Cases const& cases, std::string const& name, std::string const& otherwise) {
  double const ms = counter_of(cases, name, "rival_ms");
  return ms > 0 ? ms : median_ms_of(cases, otherwise);
}

std::string verdict(double ratio, double target) {
  if (ratio == 0 || target == 0) return "";
  return fmt::format("  target {:.3g}{}", target, ratio >= target ? ": met" : ": missed");
}

double median_ms_of(Cases const& cases, std::string const& name) {
  auto const found = std::find_if(cases.begin(), cases.end(), [&](Case const& one) { return one.name == name; });
  return found == cases.end() || found->times_ms.empty() ? 0 : found->median_ms();
}

void run_cases(Cases& cases, int runs, std::string const& setup, std::string const& table_path) {
  std::string const partial = table_path + ".partial";
  std::ofstream table(partial);
  table << "# bitkin timing table, format 1\n# " << setup << "\ncase\tflags\ttarget_ms\tmedian_ms\truns_ms\tstatus\n";
  if (!table.flush()) throw InputError("cannot write " + partial);

  std::deque<std::optional<Trial>> trials;
  for (Case& one : cases) {
    if (!one.skipped.empty()) report(table, one);
    std::optional<Trial>& trial = trials.emplace_back();
    benchmark::RegisterBenchmark(one.name.c_str(),
                                 [&](benchmark::State& state) { repeat(state, one, trial, runs, table); })
        ->Iterations(one.iterations)
        ->Repetitions(one.skipped.empty() ? runs : 1)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  NullReporter display;
  if (!trials.empty()) benchmark::RunSpecifiedBenchmarks(&display);
  benchmark::ClearRegisteredBenchmarks();
  if (!table.flush()) throw Error("cannot write " + partial);
  std::filesystem::rename(partial, table_path);
}

}  // namespace bitkin::bench
