#include "benchmarks/harness/harness.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/detail/kokkos_bridge.hpp>
#include <bitkin/core/devices.hpp>
#include <bitkin/core/errors.hpp>
#include <bitkin/version.hpp>

#include <CLI/CLI.hpp>
#include <benchmark/benchmark.h>

#include <cstdio>

namespace bitkin::bench {
namespace {

void declare(CLI::App& app, CommonFlags& flags) {
  flags.table = app.get_name() + ".tsv";
  app.add_option("--device", flags.device, "auto, cpu, gpu or a GPU's index")
      ->check(CLI::IsMember({"auto", "cpu", "gpu"}) | CLI::Range(0, 1023));
  app.add_option("--threads", flags.threads, "Host threads (all)")->check(CLI::Range(1, 4096));
  app.add_option("--runs", flags.runs, "Timed runs of each case (10)")->check(CLI::Range(1, 100000));
  app.add_option("--table", flags.table, "Where the timing table goes (" + flags.table + ")");
  app.add_flag("--quick", flags.quick, "Small sizes and two runs, to check the answers");
}

/// The Kokkos arguments that the flags imply.
std::vector<std::string> kokkos_words(CommonFlags const& flags) {
  std::vector<std::string> words;
  if (flags.threads > 0) words.push_back(fmt::format("{}={}", kokkos_threads_flag, flags.threads));
  if (flags.gpu() >= 0 && !can_access<Kokkos::DefaultExecutionSpace, Kokkos::HostSpace>) {
    auto const gpus = static_cast<int>(visible_gpus().gpus.size());
    if (gpus > 0 && flags.gpu() >= gpus) {
      throw DeviceError("there is no GPU {}; they are numbered from 0 to {}", flags.gpu(), gpus - 1);
    }
    words.push_back(fmt::format("{}={}", kokkos_device_flag, flags.gpu()));
  }
  return words;
}

int run(CLI::App& app, std::unique_ptr<Program> made, int argc, char** argv) {
  CommonFlags flags;
  declare(app, flags);
  made->declare(app);
  app.footer("Kokkos's flags and Google Benchmark's (--benchmark_filter=REGEX, --benchmark_out=FILE.json) work too.\n" +
             app.get_footer());
  // Each library gets only its own flags: Kokkos 3 would also claim --device and --threads.
  std::vector<char*> own{argv[0]};
  std::vector<char*> for_kokkos = own;
  std::vector<char*> for_benchmark = own;
  for (int i = 1; i < argc; ++i) {
    std::string_view const word = argv[i];
    (word.rfind("--kokkos-", 0) == 0      ? for_kokkos
     : word.rfind("--benchmark_", 0) == 0 ? for_benchmark
                                          : own)
        .push_back(argv[i]);
  }
  try {
    app.parse(static_cast<int>(own.size()), own.data());
  } catch (CLI::ParseError const& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (flags.quick && app.count("--runs") == 0) flags.runs = 2;

  int count = static_cast<int>(for_benchmark.size());
  benchmark::Initialize(&count, for_benchmark.data());
  if (benchmark::ReportUnrecognizedArguments(count, for_benchmark.data())) return 2;
  std::vector<std::string> implied = kokkos_words(flags);
  for (std::string& word : implied) for_kokkos.push_back(word.data());
  count = static_cast<int>(for_kokkos.size());
  for_kokkos.push_back(nullptr);
  Kokkos::ScopeGuard const kokkos(count, for_kokkos.data());

  // The program may hold Views, so it must be destroyed before Kokkos is finalized.
  std::unique_ptr<Program> const program = std::move(made);
  Cases cases;
  std::string const setup = fmt::format("bitkin {}; {}{}{} runs", version, program->add_cases(app, flags, cases),
                                        flags.quick ? "; quick sizes; " : "; ", flags.runs);
  fmt::print("{}; {} cases\n", setup, cases.size());
  std::fflush(stdout);
  benchmark::AddCustomContext("bitkin", setup);
  benchmark::AddCustomContext("bitkin_program", app.get_name());
  run_cases(cases, flags.runs, setup, flags.table);
  program->print_conclusions(cases);
  return std::all_of(cases.begin(), cases.end(), [](Case const& one) { return one.failure.empty(); }) ? 0 : 1;
}

}  // namespace

int run_program(char const* name, char const* description, std::unique_ptr<Program> (*make)(), int argc, char** argv) {
  try {
    CLI::App app(description, name);
    return run(app, make(), argc, argv);
  } catch (std::exception const& error) {
    fmt::print(stderr, "{}: {}\n", name, error.what());
    return dynamic_cast<InputError const*>(&error) != nullptr ? 2 : 1;
  }
}

std::string describe_machine(std::string const& device_name, char const* space_name, int threads) {
  return fmt::format("{}; {} host threads; Kokkos {} {}", device_name, host_threads(threads), kokkos_version(),
                     space_name);
}

std::string describe_machine(AnySpace const& space, int threads) {
  bool const is_cuda = std::string(space.name()) == "Cuda";
  std::string const device = is_cuda ? visible_gpus().gpus.at(current_gpu()).name : space.on_host() ? "CPU" : "GPU";
  return describe_machine(device, space.name(), threads);
}

}  // namespace bitkin::bench
