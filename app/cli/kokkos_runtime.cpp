#include "app/cli/kokkos_runtime.hpp"

#include <bitkin/core/any_space.hpp>
#include <bitkin/core/devices.hpp>
#include <bitkin/worklets/genotype/device.hpp>

#include <deque>

namespace bitkin::app {
namespace {

/// The instances that have been handed out. They must be destroyed before Kokkos::finalize.
std::deque<AnySpace> spaces;

/// Returns -1 if --device names a GPU, MPI is not in use, or there is no GPU.
int gpu_of_rank(CommonFlags const& flags) {
  if (flags.local_rank < 0 || flags.gpu() >= 0 || visible_gpus().gpus.empty()) return -1;
  return flags.local_rank % static_cast<int>(visible_gpus().gpus.size());
}

}  // namespace

void with_kokkos(std::vector<std::string> arguments, CommonFlags const& flags, std::function<void()> const& work) {
  // Kokkos would advise on OMP_PROC_BIND at every start.
  arguments.emplace_back("--kokkos-disable-warnings");
  if (flags.threads > 0) arguments.push_back(fmt::format("{}={}", kokkos_threads_flag, flags.threads));
#ifdef KOKKOS_ENABLE_CUDA
  // Kokkos would abort.
  GpuList const& visible = visible_gpus();
  if (visible.gpus.empty()) throw DeviceError("this build's Kokkos needs a GPU to start, but " + visible.why_none);
  if (flags.gpu() >= static_cast<int>(visible.gpus.size()))
    throw DeviceError(why_unavailable(GrmKernel::mma, flags.gpu()));
  // First, so that the user's own flag overrides it.
  if (gpu_of_rank(flags) >= 0)
    arguments.insert(arguments.begin() + 1, fmt::format("{}={}", kokkos_device_flag, gpu_of_rank(flags)));
#else
  if (flags.device != "cpu" && gpu_of_rank(flags) >= 0) set_current_gpu(gpu_of_rank(flags));
#endif
  if (flags.gpu() >= 0 && !can_access<Kokkos::DefaultExecutionSpace, Kokkos::HostSpace>) {
    arguments.push_back(fmt::format("{}={}", kokkos_device_flag, flags.gpu()));
  }
  int count = static_cast<int>(arguments.size());
  std::vector<char*> pointers(count + 1);
  for (int i = 0; i < count; ++i) pointers[i] = arguments[i].data();
  bool started = false;
  try {
    Kokkos::ScopeGuard const kokkos(count, pointers.data());
    Kokkos::push_finalize_hook([] { spaces.clear(); });
    started = true;
    work();
  } catch (std::exception const& error) {
    if (started) throw;
    throw InputError("Kokkos refused its --kokkos- flags or KOKKOS_ variables: {}", error.what());
  }
}

std::string describe_kokkos() {
  std::string names;
#define BITKIN_LIST_SPACE(Space) names += fmt::format(" {}", Space::name());
  BITKIN_FOR_EACH_SPACE(BITKIN_LIST_SPACE)
  return fmt::format("{}; back ends:{}; default: {}", kokkos_version(), names, Kokkos::DefaultExecutionSpace::name());
}

std::string describe_device(CommonFlags const& flags, int threads) {
  AnySpace const space = AnySpace::named(flags.space_name());
  std::string const back_end = fmt::format(" (Kokkos::{})", space.name());
  if (std::string(space.name()) == "Cuda")
    return fmt::format("Device {}, {}{}", current_gpu(), visible_gpus().gpus.at(current_gpu()).name, back_end);
  if (!space.on_host()) return "the GPU" + back_end;
  return fmt::format("the CPU, {} thread{}{}", threads, threads == 1 ? "" : "s", back_end);
}

bool runs_on_host(CommonFlags const& flags) { return AnySpace::named(flags.space_name()).on_host(); }

AnySpace const& default_space() { return spaces.emplace_back(); }

AnySpace const& named_space(CommonFlags const& flags) {
  return spaces.emplace_back(AnySpace::named(flags.space_name()));
}

}  // namespace bitkin::app
