#include "benchmarks/assoc/bench.hpp"
#include "benchmarks/harness/harness.hpp"

#include <bitkin/core/errors.hpp>

#include <CLI/CLI.hpp>

namespace bitkin::bench {
namespace {

constexpr Index max_keys_in_scratch = 4096;

std::string name_of(PairShape const& shape) {
  return fmt::format("{}/{}{}", shape.pairs, shape.keys, shape.log_uniform ? "/log-uniform" : "");
}

class AssocProgram final : public Program {
 public:
  void declare(CLI::App& app) override {
    auto const within_int = CLI::Range(Index{1}, Index{2000000000});
    auto* const pairs = app.add_option("--pairs", chosen_.pairs, "Pairs in the large cases (1e8; on a CPU 1e7)");
    auto* const keys = app.add_option("--keys", chosen_.keys, "Run one shape, with this many keys")->check(within_int);
    pairs->check(within_int);
    app.add_flag("--log-uniform", chosen_.log_uniform, "With --keys: low keys are the most common")->needs(keys);
    app.footer("Example: bench_assoc --pairs 5000000 --keys 1000 --benchmark_filter='group_by_key|sort'");
  }

  std::string add_cases(CLI::App const& /*app*/, CommonFlags const& flags, Cases& cases) override {
    AnySpace const space = AnySpace::named(flags.space_name());
    Index const large = chosen_.pairs > 0 ? chosen_.pairs
                        : flags.quick     ? 100003
                        : space.on_host() ? 10000000
                                          : 100000000;
    shapes_ = {{16000, 64000},       {flags.quick ? 50000 : 1000000, 64000},   {large, 8}, {large, 64000},
               {large, 64000, true}, {large, flags.quick ? 1600000 : 16000000}};
    if (chosen_.keys > 0) shapes_ = {{large, chosen_.keys, chosen_.log_uniform}};
    if (chosen_.keys == 0 && chosen_.pairs == 0 && !flags.quick) {
      constexpr double as_fast = 1 / 1.05;
      targets_ = space.on_host() ? std::vector<double>{0, 0, 3, 3, 3, 3}
                                 : std::vector{1.5, as_fast, 1.25, as_fast, as_fast, as_fast};
      counting_target_ = space.on_host() ? 0 : 20;
    }
    targets_.resize(shapes_.size());

    for (PairShape const& shape : shapes_) {
      auto const add = [&](char const* word, Grouper grouper) {
        Case& one = cases.emplace_back(
            Case{fmt::format("{}/{}", name_of(shape), word), [=] { return grouping_trial(space, shape, grouper); }});
        one.iterations = flags.quick ? 1 : std::clamp(10000000 / shape.pairs, Index{1}, Index{100});
        one.items = shape.pairs;
      };
      add("group_by_key", Grouper::group_by_key);
      if (space.on_host()) add("stable_sort", Grouper::stable_sort);
      if (std::string(space.name()) == "Cuda") {
        add("sort_and_search", Grouper::sort_and_search);
        add("sort_and_compare", Grouper::sort_and_compare);
      }
      add("atomics", Grouper::atomics);
      add("random_access", Grouper::random_access);
      if (shape.keys > max_keys_in_scratch) continue;
      add("team_counters", Grouper::team_counters);
      add("atomic_counters", Grouper::atomic_counters);
    }
    return describe_machine(space, flags.threads);
  }

  void print_conclusions(Cases const& cases) const override {
    fmt::print("\n{:<30} {:>13} {:>10} {:>7} {:>10} {:>14}\n", "ms; pairs/keys", "group_by_key", "best sort", "ratio",
               "atomics", "random_access");
    for (std::size_t row = 0; row < shapes_.size(); ++row) {
      PairShape const& shape = shapes_[row];
      auto const ms = [&](char const* word) { return median_ms_of(cases, fmt::format("{}/{}", name_of(shape), word)); };
      double sort = 0;
      for (double const one : {ms("stable_sort"), ms("sort_and_search"), ms("sort_and_compare")}) {
        if (one > 0 && (sort == 0 || one < sort)) sort = one;
      }
      if (ms("group_by_key") > 0) {
        fmt::print("{:<30} {:13.4g} {:10.4g} {:7.2f} {:10.4g} {:14.4g}{}\n", name_of(shape), ms("group_by_key"), sort,
                   sort / ms("group_by_key"), ms("atomics"), ms("random_access"),
                   verdict(sort / ms("group_by_key"), targets_[row]));
      }
      if (ms("team_counters") > 0) {
        double const ratio = ms("atomic_counters") / ms("team_counters");
        fmt::print("  counting alone: {:.4g} with team counters, {:.4g} with atomics, ratio {:.1f}{}\n",
                   ms("team_counters"), ms("atomic_counters"), ratio, verdict(ratio, counting_target_));
      }
    }
  }

 private:
  PairShape chosen_{0, 0};
  std::vector<PairShape> shapes_;
  /// The minimum speed-up for each shape; 0 for none.
  std::vector<double> targets_;
  double counting_target_ = 0;
};

}  // namespace
}  // namespace bitkin::bench

int main(int argc, char** argv) {
  return bitkin::bench::run_program<bitkin::bench::AssocProgram>(
      "bench_assoc", "Times grouping values by key, beside atomics and sorts.", argc, argv);
}
