#include "benchmarks/drift/trials.hpp"
#include "benchmarks/harness/harness.hpp"

#include <bitkin/core/errors.hpp>

namespace bitkin::bench {
namespace {

struct Size {
  int log2;
  /// The target rate on a GPU, in 1e9 matings per second.
  double target;
};

constexpr Size sizes[] = {{17, 35}, {20, 150}, {24, 250}};

/// Returns the rate in 1e9 items per second, or 0 if the case did not run.
double rate_of(Cases const& cases, std::string const& name) {
  for (Case const& one : cases) {
    if (one.name == name && !one.times_ms.empty()) return static_cast<double>(one.items) / one.median_ms() / 1e6;
  }
  return 0;
}

class DriftProgram final : public Program {
 public:
  void declare(CLI::App& /*app*/) override {}

  std::string add_cases(CLI::App const& /*app*/, CommonFlags const& flags, Cases& cases) override {
    AnySpace const space = AnySpace::named(flags.space_name());
    has_targets_ = !space.on_host() && !flags.quick;
    DriftOptions options;
    options.threads = flags.threads;
    options.seed = 1;
    int const log2_matings = has_targets_ ? 34 : flags.quick ? 24 : 29;
    for (Size const& size : sizes) {
      options.organisms = Index{1} << size.log2;
      options.generations = std::clamp<Index>(Index{1} << (log2_matings - size.log2), 4, 10000);
      auto const add = [&](char const* word, std::function<Trial()> const& prepare) {
        cases.emplace_back(Case{fmt::format("2^{}/{}", size.log2, word), prepare}).items =
            options.organisms * options.generations;
      };
      add("individuals", [=] { return individuals_trial(space, options); });
      if (std::string(space.name()) != "Cuda") continue;
      add("curand", [=] { return baseline_trial(DriftBaseline::curand, options); });
      add("philox", [=] { return baseline_trial(DriftBaseline::philox, options); });
    }

    options.engine = DriftEngine::counts;
    options.organisms = 10000;
    options.generations = has_targets_ ? 1000 : 100;
    options.replicates = has_targets_ ? 10000000 : flags.quick ? 5000 : 100000;
    cases.emplace_back(Case{"counts", [=] { return counts_trial(space, options); }}).items =
        options.generations * options.replicates;

    GenomeShape const shape{has_targets_  ? 100000
                            : flags.quick ? 2000
                                          : 20000,
                            flags.quick ? 50000 : 100000, flags.threads};
    cases.emplace_back(Case{"genomes", [=] { return genomes_trial(space, shape); }}).bytes =
        2 * shape.population_bytes();
    cases.emplace_back(Case{"copy", [=] { return copy_trial(space, shape); }}).bytes = 2 * shape.population_bytes();
    GenomeShape const herd{has_targets_ ? 100000 : 2000,
                           has_targets_  ? 50000
                           : flags.quick ? 1000
                                         : 10000,
                           flags.threads};
    cases
        .emplace_back(Case{fmt::format("gblup/{}x{}", herd.individuals, herd.sites),
                           [=] { return gblup_trial(herd, space.on_host()); }})
        .target_ms = has_targets_ ? 30000 : 0;
    genomes_ = fmt::format("{} x {}", shape.individuals, shape.sites);
    return describe_machine(space, flags.threads);
  }

  void print_conclusions(Cases const& cases) const override {
    auto const against = [&](double value, double target) { return verdict(value, has_targets_ ? target : 0); };
    fmt::print("\n{:<18} {:>12} {:>10} {:>10}\n", "G matings/s", "individuals", "curand", "philox");
    for (Size const& size : sizes) {
      auto const rate = [&](char const* word) { return rate_of(cases, fmt::format("2^{}/{}", size.log2, word)); };
      fmt::print("N = 2^{:<12} {:12.4g} {:10.4g} {:10.4g}{}\n", size.log2, rate("individuals"), rate("curand"),
                 rate("philox"), against(rate("individuals"), size.target));
    }
    if (double const rate = rate_of(cases, "counts"); rate > 0)
      fmt::print("counts: {:.3g} G replicate-generations/s{}\n", rate, against(rate, 10));
    if (double const ms = median_ms_of(cases, "genomes"); ms > 0) {
      double const share = median_ms_of(cases, "copy") / ms;
      fmt::print("genomes, {}: {:.3g} of the copy's bandwidth{}\n", genomes_, share, against(share, 0.8));
    }
  }

 private:
  bool has_targets_ = false;
  std::string genomes_;
};

}  // namespace
}  // namespace bitkin::bench

int main(int argc, char** argv) {
  return bitkin::bench::run_program<bitkin::bench::DriftProgram>(
      "bench_drift", "Times genetic drift and the breeding of genomes, beside plain CUDA and a copy.", argc, argv);
}
