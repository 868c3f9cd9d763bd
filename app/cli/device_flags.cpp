#include "app/cli/device_flags.hpp"

#include "app/batch/resources.hpp"
#include "app/cli/flag_group.hpp"
#include "app/cli/kokkos_runtime.hpp"

#include <bitkin/core/devices.hpp>

#include <map>

namespace bitkin::app {
namespace {

std::map<std::string, GrmKernel> kernels_by_name() {
  std::map<std::string, GrmKernel> kernels{{"auto", GrmKernel::automatic}};
  for (GrmKernelInfo const& info : grm_kernels()) kernels[info.name] = info.kernel;
  return kernels;
}

}  // namespace

DeviceOptions DeviceFlags::options(CommonFlags const& common) const {
  GrmDevice const device = common.device == "auto"  ? GrmDevice::automatic
                           : common.device == "cpu" ? GrmDevice::cpu
                                                    : GrmDevice::gpu;
  return {device, common.gpu(), common.threads, kernels_by_name().at(kernel_name), streams};
}

Index DeviceFlags::host_limit(Ranks const& ranks) const {
  return memory_mib > 0 ? memory_mib * mebibyte : default_memory(ranks);
}

Index DeviceFlags::device_limit(Supervisor& supervisor, Reporter& reporter, int gpu) const {
  // The other ranks begin to allocate after the collective operation below.
  Index const available = gpu < 0 ? 0 : free_gpu_memory(gpu);
  auto const [sharing, without] = gpu_use_of_ranks(supervisor, gpu);
  if (int const ranks = supervisor.ranks().count(); without > 0 && without < ranks) {
    reporter.warn("{} of the {} ranks have no GPU, and the others will wait for them; --device gpu would tell why.",
                  without, ranks);
  }
  Index const own_share = available / 5 * 4 / sharing;
  Index const given = device_mib * mebibyte;
  if (given == 0 || gpu < 0) return given == 0 ? own_share : given;
  Index const context = context_bytes(gpu);
  if (given >= context + 64 * mebibyte) return min(given - context, available / 20 * 19 / sharing);
  reporter.warn(
      "CUDA itself takes up to {} MiB of the GPU, so --device-memory {} limits only what bitkin takes beside that.",
      context / mebibyte, device_mib);
  return given;
}

void add_memory_flags(FlagGroup const& group, DeviceFlags& flags) {
  constexpr Index max_mib = Index{1} << 30;
  group.add_count("--memory", "MiB", flags.memory_mib, 1, max_mib,
                  "Maximum host memory per process [80% of the job's, shared among a node's ranks]");
  group.add_count("--device-memory", "MiB", flags.device_mib, 1, max_mib,
                  "Maximum GPU memory per process [80% of what is free, shared likewise]");
}

void add_kernel_flag(FlagGroup const& group, DeviceFlags& flags) {
  group.add("--kernel", "", flags.kernel_name, "bitkin info shows which run here [auto]")
      ->transform(CLI::IsMember(kernels_by_name(), CLI::ignore_case));
}

DeviceChoice choose_and_report_device(Reporter& reporter, DeviceOptions const& options) {
  DeviceChoice choice = choose_device(default_space(), options);
  if (!choice.on_device && options.device == GrmDevice::automatic && options.kernel == GrmKernel::automatic &&
      has_nvidia_gpu())
    reporter.note("Using the CPU: " + why_unavailable(GrmKernel::mma) + '.');
  reporter.end_stage("choosing the device");
  return choice;
}

Index context_bytes(int gpu) { return gpu < 0 ? 0 : (64 + 4 * visible_gpus().gpus.at(gpu).multiprocessors) * mebibyte; }

}  // namespace bitkin::app
