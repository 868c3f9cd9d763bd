#include "core/cuda/runtime.hpp"
#include "core/cuda/transfer.hpp"
#include "core/system/limits.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/errors.hpp>

namespace bitkin {
namespace {

GpuList find_gpus() {
  int count = 0;
  cudaError_t const status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) {
    cudaGetLastError();
    return {{},
            fmt::format("no GPU is usable ({}); it takes an NVIDIA GPU, a driver for CUDA {} and a "
                        "CUDA_VISIBLE_DEVICES that does not hide it",
                        cudaGetErrorString(status), cuda_version())};
  }
  GpuList list;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp gpu{};
    cuda::check(cudaGetDeviceProperties(&gpu, index), "describing a GPU");
    list.gpus.push_back({index, gpu.name, 10 * gpu.major + gpu.minor, gpu.multiProcessorCount,
                         static_cast<Index>(gpu.totalGlobalMem), std::string(gpu.uuid.bytes, sizeof gpu.uuid.bytes)});
  }
  return list;
}

}  // namespace

GpuList const& visible_gpus() {
  static GpuList const list = find_gpus();
  return list;
}

std::string cuda_version() { return fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10); }

int current_gpu() {
  int gpu = 0;
  cuda::check(cudaGetDevice(&gpu), "asking for the current GPU");
  return gpu;
}

void set_current_gpu(int gpu) { cuda::check(cudaSetDevice(gpu), "selecting a GPU"); }

Index free_gpu_memory(int gpu) {
  cuda::ScopedDevice const device(gpu);
  std::size_t free = 0;
  std::size_t total = 0;
  cuda::check(cudaMemGetInfo(&free, &total), "asking for free device memory");
  return static_cast<Index>(free);
}

int gpu_holding(void const* pointer) {
  if (visible_gpus().gpus.empty()) return -1;
  cudaPointerAttributes attributes{};
  cuda::check(cudaPointerGetAttributes(&attributes, pointer), "locating a pointer");
  return attributes.type == cudaMemoryTypeDevice ? attributes.device : -1;
}

std::shared_ptr<void> allocate_on_gpu(Index bytes, int gpu) {
  cuda::ScopedDevice const device(gpu);
  return cuda::allocate_device(bytes);
}

void copy_from_gpu(void* host, void const* device, Index bytes) {
  int const gpu = gpu_holding(device);
  cuda::ScopedDevice const current(gpu);
  cuda::download(static_cast<std::byte*>(host), static_cast<std::byte const*>(device), bytes, gpu,
                 cuda::make_stream().get());
}

void wait_for_default_stream(int gpu) {
  cuda::ScopedDevice const device(gpu);
  cuda::check(cudaStreamSynchronize(cudaStreamLegacy), "waiting for the default stream");
}

}  // namespace bitkin
