#include "app/batch/ranks.hpp"
#include "app/cli/command.hpp"
#include "app/cli/device_flags.hpp"
#include "app/cli/kokkos_runtime.hpp"
#include "core/system/limits.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/devices.hpp>
#include <bitkin/version.hpp>
#include <bitkin/worklets/grm/options.hpp>

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

namespace bitkin::app {
namespace {

void print_info(CommonFlags const& flags) {
  DeviceChoice const choice = choose_device(default_space(), DeviceFlags().options(flags));
  auto const or_absent = [](std::string const& text) { return text.empty() ? "not compiled in" : text; };
  std::string text = fmt::format("bitkin {}\nKokkos: {}\nCUDA: {}\nMPI: {}\nHost threads: {}\nHost memory: {} MiB\n",
                                 version, describe_kokkos(), or_absent(cuda_version()), or_absent(mpi_version()),
                                 host_threads(flags.threads), usable_memory() / mebibyte);
  GpuList const& visible = visible_gpus();
  for (Gpu const& gpu : visible.gpus) {
    text += fmt::format("GPU {}: {}, compute capability {}.{}, {} multiprocessors, {} MiB\n", gpu.index, gpu.name,
                        gpu.capability / 10, gpu.capability % 10, gpu.multiprocessors, gpu.memory_bytes / mebibyte);
  }
  if (visible.gpus.empty()) text += fmt::format("GPUs: {}\n", visible.why_none);
  text += "Kernels:\n";
  for (GrmKernelInfo const& info : grm_kernels()) {
    std::string why = why_unavailable(info.kernel, std::max(choice.gpu, 0));
    if (!why.empty() && why == visible.why_none) why = "no GPU";
    text +=
        fmt::format("  {:10}{:43}{}\n", info.name, info.description, why.empty() ? "available" : "unavailable: " + why);
  }
  text += fmt::format("Shapes of wmma and mma: {}\ngrm would use: {} on {}\n", fmt::join(grm_shapes(), " "),
                      name_of(choice.kernel), choice.device_name);
  print(text);
}

}  // namespace

Subcommand add_info(CLI::App& app, BatchJob& /*job*/) {
  CLI::App* const parser =
      app.add_subcommand("info", "Show this build's back ends, and this machine's devices and kernels");
  parser->footer("Examples:\n  bitkin info\n  bitkin info --device cpu --threads 8");
  return {parser, Subcommand::Kind::plain, print_info};
}

}  // namespace bitkin::app
