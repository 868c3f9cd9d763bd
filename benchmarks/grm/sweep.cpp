#include "benchmarks/grm/bench.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/worklets/grm.hpp>

#include <algorithm>
#include <limits>

namespace bitkin::bench {
namespace {

/// By default only the device's tuned kernels are swept, since the portable kernel would take hours at full size.
bool is_swept(GrmKernelInfo const& info, GrmBench const& bench, SweepAxes const& axes) {
  if (!axes.kernels.empty()) return std::count(axes.kernels.begin(), axes.kernels.end(), info.name) != 0;
  if (info.kernel == GrmKernel::portable) return bench.plan.kernel == GrmKernel::portable;
  return uses_tensor_cores(info.kernel) ? bench.plan.gpu >= 0 : !bench.plan.on_device;
}

/// Empty if the setting can be run.
std::string why_skipped(GrmBench const& bench, SweepAxes const& axes, GrmOptions options) {
  GenotypeSource const sizes{bench.samples, bench.variants, nullptr, false, [](Range, std::uint8_t*) {}};
  options.device_memory = std::numeric_limits<Index>::max();
  try {
    GrmPlan const plan = plan_grm(Kokkos::DefaultExecutionSpace(), sizes,
                                  grm_tiles(GrmLayout::triangle, [](GrmTile const&) {}), options);
    if (plan.gpu < 0) return "";
    Index const memory = axes.device_bytes > 0 ? axes.device_bytes : visible_gpus().gpus[plan.gpu].memory_bytes;
    if (plan.working_bytes <= memory / 5 * 4) return "";
    return fmt::format("needs {} MiB, over 80% of the device's {}", plan.working_bytes >> 20, memory >> 20);
  } catch (DeviceError const& error) {
    return error.what();
  }
}

void add_setting(GrmBench& bench, SweepAxes const& axes, GrmOptions const& options) {
  std::string name = fmt::format("sweep/{}", name_of(options.kernel));
  std::string flags = fmt::format("--kernel {}", name_of(options.kernel));
  if (!options.shape.empty()) {
    name += fmt::format("/{}{}", options.shape, options.naive ? "/naive" : "/pipelined");
    flags += fmt::format(" --shape {}{}", options.shape, options.naive ? " --naive" : "");
  }
  name += fmt::format("/tile:{}", options.tile);
  flags += fmt::format(" --tile {}", options.tile);
  if (uses_tensor_cores(options.kernel)) {
    name += fmt::format("/streams:{}", options.streams);
    flags += fmt::format(" --streams {}", options.streams);
  }
  Memory const memory = uses_tensor_cores(options.kernel) ? Memory::pinned : Memory::pageable;
  auto const prepare = [=, &bench] { return bench.product(options, memory, Result::tiles); };
  bench.cases.push_back({name, prepare, why_skipped(bench, axes, options), flags});
}

}  // namespace

void add_sweep(GrmBench& bench, SweepAxes const& axes) {
  std::vector<GrmOptions> kernels;
  for (GrmKernelInfo const& info : grm_kernels()) {
    if (!is_swept(info, bench, axes)) continue;
    GrmOptions options = bench.options;
    options.kernel = info.kernel;
    if (!has_shapes(info.kernel)) {
      kernels.push_back(options);
      continue;
    }
    for (std::string const& shape : axes.shapes) {
      for (std::string const& form : axes.forms) {
        options.shape = shape;
        options.naive = form == "naive";
        kernels.push_back(options);
      }
    }
  }
  for (GrmOptions options : kernels) {
    for (Index const tile : axes.tiles) {
      for (int const streams : uses_tensor_cores(options.kernel) ? axes.streams : std::vector{options.streams}) {
        options.tile = tile;
        options.streams = streams;
        add_setting(bench, axes, options);
      }
    }
  }
}

}  // namespace bitkin::bench
