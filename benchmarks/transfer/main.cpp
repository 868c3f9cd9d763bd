#include "benchmarks/harness/harness.hpp"
#include "benchmarks/transfer/bench.hpp"
#include "benchmarks/transfer/pools.hpp"

#include <bitkin/core/detail/array_state.hpp>
#include <bitkin/core/errors.hpp>

#include <CLI/CLI.hpp>

namespace bitkin::bench {
namespace {

struct LaunchCase {
  char const* name;
  Launcher launcher;
  int launches;
};

constexpr LaunchCase launch_cases[] = {{"Launch/queued", Launcher::invoker, 100},
                                       {"Launch/fenced", Launcher::invoker, 1},
                                       {"Launch/fenced/with_errors", Launcher::invoker_with_errors, 1}};

/// Up to this size the difference can be small, so bitkin's runs alternate with plain Kokkos's to cancel drift.
constexpr Index max_interleaved_bytes = Index{64} << 20;

class TransferProgram final : public Program {
 public:
  void declare(CLI::App& app) override {
    app.add_option("--bytes", sizes_, "Sizes of the array, as a comma-separated list (1KiB to 1GiB by factors of 4)")
        ->delimiter(',')
        ->transform(CLI::AsSizeValue(false).description(""))
        ->check(CLI::Range(Index{4}, Index{1} << 40));
    app.footer("Example: bench_transfer --bytes 1MiB,64MiB --benchmark_filter=RoundTrip");
  }

  std::string add_cases(CLI::App const& /*app*/, CommonFlags const& flags, Cases& cases) override {
    AnySpace const space = AnySpace::named(flags.space_name());
    set_separate_copies(true);
    if (sizes_.empty() && flags.quick) sizes_ = {1024, 5000004};
    if (sizes_.empty()) {
      for (Index bytes = 1024; bytes <= Index{1} << 30; bytes *= 4) sizes_.push_back(bytes);
    }
    for (Scenario const& scenario : scenarios) {
      add_group(cases, flags, space, scenario.name,
                [&scenario](TransferSetup const& setup) { return scenario_trial(setup, scenario); });
    }
    add_group(cases, flags, space, "Upload", upload_trial);
    add_group(cases, flags, space, "Download", download_trial);

    for (LaunchCase const& kind : launch_cases) {
      auto const prepare = [space, kind] {
        return in_turn_with(launch_trial(space, Launcher::bare, kind.launches),
                            launch_trial(space, kind.launcher, kind.launches));
      };
      Case& one = cases.emplace_back(Case{kind.name, prepare});
      one.iterations = flags.quick ? 2 : 2000 / kind.launches;
      one.items = kind.launches;
    }
#ifdef BITKIN_HAS_CUDA
    if (flags.device != "cpu") add_pool_cases(cases, flags.quick);
#endif
    return describe_machine(space, flags.threads);
  }

  void print_conclusions(Cases const& cases) const override {
    fmt::print("\n{:<20} {:>11} {:>12} {:>12} {:>12} {:>9} {:>10}\n", "GB/s", "bytes", "bitkin", "kokkos", "pinned",
               "x kokkos", "% pinned");
    for (std::string const& group : groups_) {
      for (Index const bytes : sizes_) {
        auto const rate = [&](double ms) { return ms > 0 ? static_cast<double>(bytes) / ms / 1e6 : 0; };
        std::string const stem = fmt::format("{}/{}/", group, bytes);
        double const ours = rate(median_ms_of(cases, stem + "bitkin"));
        double const plain = rate(baseline_ms_of(cases, stem + "bitkin", stem + "kokkos"));
        double const pinned = rate(median_ms_of(cases, stem + "pinned"));
        if (ours == 0 || plain == 0) continue;
        fmt::print("{:<20} {:11} {:12.4g} {:12.4g}", group, bytes, ours, plain);
        pinned > 0 ? fmt::print(" {:12.4g} {:9.2f} {:10.0f}\n", pinned, ours / plain, 100 * ours / pinned)
                   : fmt::print(" {:12} {:9.2f}\n", "", ours / plain);
      }
    }
    for (LaunchCase const& kind : launch_cases) {
      double const invoked = 1000 * median_ms_of(cases, kind.name) / kind.launches;
      double const bare = 1000 * baseline_ms_of(cases, kind.name) / kind.launches;
      if (invoked > 0)
        fmt::print("{:<26} {:.2f} us, {:+.2f} on a bare parallel_for\n", kind.name, invoked, invoked - bare);
    }
  }

 private:
  void add_group(Cases& cases, CommonFlags const& flags, AnySpace const& space, char const* name,
                 std::function<Trial(TransferSetup const&)> const& make_trial) {
    groups_.emplace_back(name);
    for (Index& bytes : sizes_) {
      bytes -= bytes % 4;
      for (auto const& [method, word] :
           {std::pair(Method::bitkin, "bitkin"), {Method::kokkos, "kokkos"}, {Method::pinned, "pinned"}}) {
        if (method == Method::pinned && std::string(space.name()) != "Cuda") continue;
        TransferSetup const setup{space, flags.threads, method, bytes / 4};
        auto const prepare = [make_trial, setup] {
          if (setup.method != Method::bitkin || 4 * setup.count > max_interleaved_bytes) return make_trial(setup);
          return in_turn_with(make_trial({setup.space, setup.threads, Method::kokkos, setup.count}), make_trial(setup));
        };
        Case& one = cases.emplace_back(Case{fmt::format("{}/{}/{}", name, bytes, word), prepare});
        one.iterations = flags.quick ? 2 : std::clamp((Index{32} << 20) / bytes, Index{1}, Index{100});
        one.bytes = bytes;
        one.items = bytes / 4;
      }
    }
  }

  std::vector<Index> sizes_;
  std::vector<std::string> groups_;
};

}  // namespace
}  // namespace bitkin::bench

int main(int argc, char** argv) {
  return bitkin::bench::run_program<bitkin::bench::TransferProgram>(
      "bench_transfer", "Times arrays moving between host and device, beside plain Kokkos and pinned memory.", argc,
      argv);
}
