#include "worklets/genotype/device_choice.hpp"

#include "core/dense/cublas.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/devices.hpp>

#include <algorithm>

namespace bitkin::genotype_detail {
namespace {

/// The GPU that the space, the data and the options specify, or -1 if none of them does. They must agree.
int named_gpu(ArgumentCheck require, std::vector<int> gpus, std::vector<void const*> const& device_data) {
  for (void const* const data : device_data) gpus.push_back(data == nullptr ? -1 : gpu_holding(data));
  int named = -1;
  for (int const gpu : gpus) {
    require(gpu < 0 || named < 0 || gpu == named,
            "the execution space, the data and the options name both GPU {} and GPU {}", named, gpu);
    named = std::max(named, gpu);
  }
  return named;
}

/// The first of `kernels` that can run here, or the last if none can.
GrmKernel first_available(std::initializer_list<GrmKernel> kernels, int gpu) {
  return *std::find_if(kernels.begin(), kernels.end() - 1,
                       [&](GrmKernel kernel) { return why_unavailable(kernel, gpu).empty(); });
}

}  // namespace

void check_source(ArgumentCheck require, GenotypeSource const& source) {
  require(source.num_samples >= 0 && source.num_samples <= max_samples, "{} samples are outside the limit of {}",
          source.num_samples, max_samples);
  require(source.num_variants >= 0 && source.num_variants <= max_variants, "{} variants are outside the limit of {}",
          source.num_variants, max_variants);
  if (source.num_samples == 0) return;
  require(source.num_variants == 0 || source.rows != nullptr || (source.read && !source.on_device),
          "the genotype source has neither rows nor a read function");
  require(reinterpret_cast<std::uintptr_t>(source.rows) % 32 == 0, "the genotype rows are not aligned to 32 bytes");
}

DeviceChoice choose_device(ArgumentCheck require, SpaceFacts const& space, DeviceOptions const& options,
                           std::vector<void const*> const& device_data) {
  require(options.streams >= 1 && options.streams <= 32, "the number of streams is {}; expected 1 to 32",
          options.streams);
  require(options.threads >= 0 && options.device_memory >= 0 && options.host_memory >= 0,
          "threads and memory limits cannot be negative");
  bool const data_on_device = !device_data.empty();
  bool const needs_cpu = options.device == GrmDevice::cpu || uses_simd(options.kernel);
  bool const needs_gpu = options.device == GrmDevice::gpu || options.gpu >= 0 || uses_tensor_cores(options.kernel);
  require(!(needs_cpu && needs_gpu), "kernel {} does not run on the device asked for", name_of(options.kernel));
  require(!(needs_cpu && data_on_device), "the CPU cannot compute on device memory; pass host Views or use the GPU");

  DeviceChoice choice;
  choice.kernel = options.kernel;
  int gpu = named_gpu(require, {space.gpu, options.gpu}, device_data);
  if (choice.kernel == GrmKernel::automatic && !needs_cpu && space.is_device && space.gpu < 0) {
    choice.kernel = GrmKernel::portable;
  }
  if (!needs_cpu && choice.kernel != GrmKernel::portable && gpu < 0)
    gpu = visible_gpus().gpus.empty() ? 0 : current_gpu();
  if (choice.kernel == GrmKernel::automatic) {
    bool const has_gpu = !needs_cpu && why_unavailable(GrmKernel::mma, gpu).empty();
    choice.kernel = has_gpu ? fastest_gpu_kernel(visible_gpus().gpus[gpu].capability)
                    : needs_gpu || data_on_device
                        ? GrmKernel::mma
                        : first_available({GrmKernel::avx512, GrmKernel::avx2, GrmKernel::portable}, gpu);
  }
  if (std::string const why = why_unavailable(choice.kernel, gpu); !why.empty()) {
    throw DeviceError(options.kernel == GrmKernel::automatic
                          ? fmt::format("cannot compute on a GPU: {}", why)
                          : fmt::format("cannot run kernel {}: {}", name_of(choice.kernel), why));
  }

  bool const portable = choice.kernel == GrmKernel::portable;
  choice.on_device = uses_tensor_cores(choice.kernel) || (portable && space.is_device && !needs_cpu);
  if (!choice.on_device && (needs_gpu || data_on_device)) {
    throw DeviceError(
        "the portable kernel runs where Kokkos does, and its execution space is {}; for a GPU choose another kernel, "
        "or use a Kokkos with CUDA or HIP",
        space.name);
  }
  choice.gpu = !choice.on_device ? -1 : portable ? space.gpu : gpu;
  int const threads = portable ? space.host_concurrency : host_threads(options.threads);
  choice.device_name = choice.gpu >= 0    ? fmt::format("GPU {} ({})", choice.gpu, visible_gpus().gpus[choice.gpu].name)
                       : choice.on_device ? space.name
                                          : fmt::format("CPU ({} thread{})", threads, threads == 1 ? "" : "s");
  return choice;
}

DeviceChoice choose_blas_device(ArgumentCheck require, SpaceFacts const& space, DeviceOptions options,
                                std::vector<void const*> const& device_data) {
  if (options.kernel == GrmKernel::portable) options.kernel = GrmKernel::automatic;
  DeviceChoice choice = choose_device(require, space, options, device_data);
  if (!choice.on_device) return choice;
  std::string const why = choice.gpu < 0 ? "it runs only on NVIDIA GPUs" : dense::why_no_cublas();
  if (why.empty()) return choice;
  if (options.device == GrmDevice::gpu || options.gpu >= 0 || uses_tensor_cores(options.kernel) || !device_data.empty())
    throw DeviceError("on a GPU this needs cuBLAS: {}", why);
  options.device = GrmDevice::cpu;
  return choose_device(require, space, options, {});
}

}  // namespace bitkin::genotype_detail
