#include "command.hpp"
#include "kokkos_side.hpp"
#include "ranks.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/errors.hpp>
#include <bitkin/core/host_tiles.hpp>
#include <bitkin/core/limits.hpp>
#include <bitkin/version.hpp>

#include <CLI/CLI.hpp>

#include <iomanip>
#include <iostream>

namespace bitkin::app {
namespace {

void print_info(CommonFlags const& flags) {
  GrmOptions options(GrmMethod::raw);
  apply(flags, options);
  GrmPlan const plan = plan_on_default_space({}, {}, options);

  std::cout << "bitkin " << version << "\nKokkos: " << describe_kokkos()
            << "\nCUDA: " << (cuda_version().empty() ? "not compiled in" : cuda_version())
            << "\nMPI: " << (mpi_version().empty() ? "not compiled in" : mpi_version())
            << "\nHost threads: " << host_threads(flags.threads) << "\nHost memory: " << usable_memory() / mebibyte
            << " MiB\n";
  GpuList const& visible = visible_gpus();
  for (Gpu const& gpu : visible.gpus) {
    std::cout << "GPU " << gpu.index << ": " << gpu.name << ", compute capability " << gpu.capability / 10 << '.'
              << gpu.capability % 10 << ", " << gpu.multiprocessors << " multiprocessors, " << (gpu.memory_bytes >> 20)
              << " MiB\n";
  }
  if (visible.gpus.empty()) std::cout << "GPUs: " << visible.why_none << '\n';

  std::cout << "Kernels:\n";
  for (GrmKernelInfo const& info : grm_kernels()) {
    std::string why = why_unavailable(info.kernel, std::max(plan.gpu, 0));
    if (!why.empty() && why == visible.why_none) why = "no GPU";
    std::cout << "  " << std::left << std::setw(10) << info.name << std::setw(43) << info.description
              << (why.empty() ? "available" : "unavailable: " + why) << '\n';
  }
  std::cout << "Shapes of wmma and mma:";
  for (std::string const& shape : grm_shapes()) std::cout << ' ' << shape;
  std::cout << "\ngrm would use: " << name_of(plan.kernel) << " on " << plan.device_name << std::endl;
  if (!std::cout) throw Error("cannot write to the standard output");
}

}  // namespace

Subcommand add_info(CLI::App& app) {
  CLI::App* const parser =
      app.add_subcommand("info", "Show this build's back ends, and this machine's devices and kernels");
  parser->footer("Examples:\n  bitkin info\n  bitkin info --device cpu --threads 8");
  return {parser, print_info};
}

}  // namespace bitkin::app
