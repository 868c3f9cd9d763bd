#include "grm_bench.hpp"

#include <bitkin/core/host_tiles.hpp>
#include <bitkin/version.hpp>
#include <bitkin/worklets/grm.hpp>

#ifdef BITKIN_HAS_CUDA
#include <bitkin/core/cuda/runtime.hpp>
#endif

#include <CLI/CLI.hpp>
#include <benchmark/benchmark.h>

#include <iostream>

namespace bitkin::bench {
namespace {

struct Flags {
  std::string device = "auto";
  std::string only;
  int runs = 10;
  Index device_mib = 0;
  std::string table = "bench_grm.tsv";
  SweepAxes axes;
};

void declare(CLI::App& app, GrmBench& bench, Flags& flags) {
  std::vector<std::string> kernels;
  for (GrmKernelInfo const& info : grm_kernels()) kernels.emplace_back(info.name);
  app.add_option("--samples", bench.samples, "Samples (10000)")->check(CLI::Range(Index{2}, grm_max_samples));
  app.add_option("--variants", bench.variants, "Variants (1000000)")->check(CLI::Range(Index{1}, grm_max_variants));
  app.add_option("--device", flags.device, "auto, cpu, gpu or a GPU's index")
      ->check(CLI::IsMember({"auto", "cpu", "gpu"}) | CLI::Range(0, 1023));
  app.add_option("--threads", bench.options.threads, "Host threads (all)")->check(CLI::Range(1, 4096));
  app.add_option("--only", flags.only, "One part alone")->check(CLI::IsMember({"targets", "commands", "sweep"}));
  app.add_option("--runs", flags.runs, "Timed runs of each case (10)")->check(CLI::Range(1, 100000));
  app.add_option("--table", flags.table, "Where the timing table goes (bench_grm.tsv)");
  app.add_flag("--quick", bench.quick, "Small sizes and a short sweep, to check the answers");
  auto const axis = [&](char const* name, auto& values, char const* help) {
    return app.add_option(name, values, help)->delimiter(',')->group("Axes of the sweep, as comma-separated lists");
  };
  axis("--kernel", flags.axes.kernels, "Default: the device's tuned kernels")->check(CLI::IsMember(kernels));
  axis("--shape", flags.axes.shapes, "For wmma and mma")->check(CLI::IsMember(grm_shapes()));
  axis("--form", flags.axes.forms, "For wmma and mma")->check(CLI::IsMember({"pipelined", "naive"}));
  axis("--tile", flags.axes.tiles, "Default: 512 to 2048 by 256");
  axis("--streams", flags.axes.streams, "Default: 4 to 12");
  app.add_option("--device-memory", flags.device_mib, "Skip settings as if the GPU had this many MiB")
      ->check(CLI::Range(Index{1}, Index{1} << 30));
  app.footer(
      "Kokkos's flags and Google Benchmark's (--benchmark_filter=REGEX, --benchmark_out=FILE.json) work too.\n"
      "Example: bench_grm --only sweep --kernel mma,wgmma --form pipelined --tile 1024,2048 --streams 6");
}

void shrink(CLI::App const& app, GrmBench& bench, Flags& flags) {
  if (app.count("--samples") == 0) bench.samples = 601;
  if (app.count("--variants") == 0) bench.variants = 5003;
  if (app.count("--runs") == 0) flags.runs = 2;
  if (app.count("--tile") == 0) flags.axes.tiles = {512, 2048};
  if (app.count("--streams") == 0) flags.axes.streams = {6};
}

void print_conclusions(Cases const& cases) {
  Case const* best = nullptr;
  double ours = 0;
  double plink2 = 0;
  for (Case const& one : cases) {
    if (one.times_ms.empty()) continue;
    if (!one.flags.empty() && (best == nullptr || one.median_ms() < best->median_ms())) best = &one;
    if (one.name.rfind("command/cpu/", 0) == 0) ours = one.median_ms();
    if (one.name.rfind("command/plink2/", 0) == 0) plink2 = one.median_ms();
  }
  if (ours > 0 && plink2 > 0) std::cout << "On the CPU, bitkin is " << plink2 / ours << " times as fast as plink2\n";
  if (best != nullptr) std::cout << "Best setting (" << best->median_ms() << " ms): " << best->flags << '\n';
}

int run(int argc, char** argv) {
  CLI::App app("Times the relationship matrix beside its baselines, and sweeps its settings.", "bench_grm");
  Flags flags;
  GrmBench parsed;
  declare(app, parsed, flags);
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
  if (parsed.quick) shrink(app, parsed, flags);
  flags.axes.device_bytes = flags.device_mib << 20;

  int count = static_cast<int>(for_benchmark.size());
  benchmark::Initialize(&count, for_benchmark.data());
  if (benchmark::ReportUnrecognizedArguments(count, for_benchmark.data())) return 2;
  count = static_cast<int>(for_kokkos.size());
  for_kokkos.push_back(nullptr);
  Kokkos::ScopeGuard const kokkos(count, for_kokkos.data());
  GrmBench bench = std::move(parsed);  // Its buffers go before Kokkos does.
  if (flags.device == "cpu") bench.options.device = GrmDevice::cpu;
  if (flags.device == "gpu") bench.options.device = GrmDevice::gpu;
  if (std::isdigit(flags.device[0]) != 0) bench.options.gpu = std::stoi(flags.device);
  bench.options.workspace.emplace();
  bench.plan = plan_grm(Kokkos::DefaultExecutionSpace(), GenotypeSource{}, GrmOutput{}, bench.options);
#ifdef BITKIN_HAS_CUDA
  if (bench.plan.gpu >= 0) cuda::check(cudaSetDevice(bench.plan.gpu), "selecting the GPU");
#endif

  if (flags.only.empty() || flags.only == "targets") add_targets(bench);
  if (flags.only.empty() || flags.only == "commands") add_commands(bench);
  if (flags.only.empty() || flags.only == "sweep") add_sweep(bench, flags.axes);
  std::string const setup =
      concat("bitkin ", version, "; ", bench.plan.device_name, "; ", host_threads(bench.options.threads),
             " host threads; Kokkos ", KOKKOS_VERSION, ' ', Kokkos::DefaultExecutionSpace::name(), "; ", bench.samples,
             " samples x ", bench.variants, " variants; ", flags.runs, " runs");
  std::cout << setup << "; " << bench.cases.size() << " cases" << std::endl;
  benchmark::AddCustomContext("bitkin", setup);
  run_cases(bench.cases, flags.runs, setup, flags.table);
  print_conclusions(bench.cases);
  return std::all_of(bench.cases.begin(), bench.cases.end(), [](Case const& one) { return one.failure.empty(); }) ? 0
                                                                                                                  : 1;
}

}  // namespace
}  // namespace bitkin::bench

int main(int argc, char** argv) {
  try {
    return bitkin::bench::run(argc, argv);
  } catch (std::exception const& error) {
    std::cerr << "bench_grm: " << error.what() << '\n';
    return dynamic_cast<bitkin::InputError const*>(&error) != nullptr ? 2 : 1;
  }
}
