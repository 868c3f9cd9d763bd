#include "benchmarks/grm/bench.hpp"
#include "benchmarks/harness/harness.hpp"

#include <bitkin/worklets/grm.hpp>

#ifdef BITKIN_HAS_CUDA
#include "core/cuda/runtime.hpp"
#endif

#include <CLI/CLI.hpp>

namespace bitkin::bench {
namespace {

class GrmProgram final : public Program {
 public:
  void declare(CLI::App& app) override {
    std::vector<std::string> kernels;
    for (GrmKernelInfo const& info : grm_kernels()) kernels.emplace_back(info.name);
    app.add_option("--samples", bench_.samples, "Samples (10000)")->check(CLI::Range(Index{2}, max_samples));
    app.add_option("--variants", bench_.variants, "Variants (1000000)")->check(CLI::Range(Index{1}, max_variants));
    app.add_option("--only", only_, "Run one part only; batch is slow and runs only when named here")
        ->check(CLI::IsMember({"targets", "commands", "input", "sweep", "batch"}));
    auto const axis = [&](char const* name, auto& values, char const* help) {
      return app.add_option(name, values, help)->delimiter(',')->group("Axes of the sweep, as comma-separated lists");
    };
    axis("--kernel", axes_.kernels, "Default: the device's tuned kernels")->check(CLI::IsMember(kernels));
    axis("--shape", axes_.shapes, "For wmma and mma")->check(CLI::IsMember(grm_shapes()));
    axis("--form", axes_.forms, "For wmma and mma")->check(CLI::IsMember({"pipelined", "naive"}));
    axis("--tile", axes_.tiles, "Default: 512 to 2048 by 256");
    axis("--streams", axes_.streams, "Default: 4 to 12");
    app.add_option("--device-memory", device_mib_, "Skip settings as if the GPU had this many MiB")
        ->check(CLI::Range(Index{1}, Index{1} << 30));
    app.footer("Example: bench_grm --only sweep --kernel mma,wgmma --form pipelined --tile 1024,2048 --streams 4");
  }

  std::string add_cases(CLI::App const& app, CommonFlags const& flags, Cases& cases) override {
    if (flags.quick) shrink(app);
    axes_.device_bytes = device_mib_ << 20;
    if (flags.device == "cpu") bench_.options.device = GrmDevice::cpu;
    if (flags.device == "gpu") bench_.options.device = GrmDevice::gpu;
    bench_.options.gpu = flags.gpu();
    bench_.options.threads = flags.threads;
    bench_.options.workspace.emplace();
    bench_.plan = plan_grm(Kokkos::DefaultExecutionSpace(), GenotypeSource{}, GrmOutput{}, bench_.options);
#ifdef BITKIN_HAS_CUDA
    if (bench_.plan.gpu >= 0) cuda::check(cudaSetDevice(bench_.plan.gpu), "selecting the GPU");
#endif

    if (only_.empty() || only_ == "targets") add_targets(bench_);
    if (only_.empty() || only_ == "commands") add_commands(bench_);
    if (only_.empty() || only_ == "input") add_inputs(bench_);
    if (only_.empty() || only_ == "input") add_formats(bench_);
    if (only_.empty() || only_ == "sweep") add_sweep(bench_, axes_);
    if (only_ == "batch") add_batch(bench_);
    cases = std::move(bench_.cases);
    return fmt::format(
        "{}{}", describe_machine(bench_.plan.device_name, Kokkos::DefaultExecutionSpace::name(), flags.threads),
        only_ == "batch" ? "" : fmt::format("; {} samples x {} variants", bench_.samples, bench_.variants));
  }

  void print_conclusions(Cases const& cases) const override {
    conclude_batch(cases);
    Case const* best = nullptr;
    for (Case const& one : cases) {
      if (one.times_ms.empty()) continue;
      if (!one.flags.empty() && (best == nullptr || one.median_ms() < best->median_ms())) best = &one;
      auto const compare = [&](std::string const& ours, double peer_ms, char const* peer) {
        double const ms = median_ms_of(cases, ours);
        if (ms > 0) fmt::print("{} is {:g} times as fast as {}\n", ours, peer_ms / ms, peer);
      };
      if (std::size_t const at = one.name.find("/plink2/"); at != std::string::npos)
        compare(std::string(one.name).replace(at, 8, "/cpu/"), one.median_ms(), "plink2");
      if (one.counters.count("syrk_ms") != 0)
        compare("device/gcta/missing", one.counters.at("syrk_ms"), "cuBLAS's SYRK");
    }
    if (best != nullptr) fmt::print("Best setting ({:g} ms): {}\n", best->median_ms(), best->flags);
  }

 private:
  void shrink(CLI::App const& app) {
    bench_.quick = true;
    if (app.count("--samples") == 0) bench_.samples = 601;
    if (app.count("--variants") == 0) bench_.variants = 5003;
    if (app.count("--tile") == 0) axes_.tiles = {512, 2048};
    if (app.count("--streams") == 0) axes_.streams = {GrmOptions().streams};
  }

  GrmBench bench_;
  std::string only_;
  Index device_mib_ = 0;
  SweepAxes axes_;
};

}  // namespace
}  // namespace bitkin::bench

int main(int argc, char** argv) {
  return bitkin::bench::run_program<bitkin::bench::GrmProgram>(
      "bench_grm", "Times the relationship matrix beside its baselines, and sweeps its settings.", argc, argv);
}
