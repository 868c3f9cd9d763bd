#include "core/cuda/runtime.hpp"

#include <bitkin/core/errors.hpp>

#include <cuda.h>

namespace bitkin::cuda {

void check(cudaError_t status, char const* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report this error as its own.
  throw DeviceError("CUDA failed while {}: {}", doing, cudaGetErrorString(status));
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  return Event(event);
}

DeviceBytes allocate_device(Index bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), fmt::format("allocating {} MiB of device memory", bytes >> 20).c_str());
  return DeviceBytes(static_cast<std::byte*>(memory));
}

PinnedBytes allocate_pinned(Index bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), fmt::format("pinning {} MiB of host memory", bytes >> 20).c_str());
  return PinnedBytes(static_cast<std::byte*>(memory));
}

void enqueue_copy(void* to, void const* from, Index bytes, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying between host and GPU");
}

void record(Event const& event, cudaStream_t stream) {
  check(cudaEventRecord(event.get(), stream), "recording an event");
}

void wait_on(cudaStream_t stream, Event const& event) {
  check(cudaStreamWaitEvent(stream, event.get()), "ordering two streams");
}

void wait(Event const& event) { check(cudaEventSynchronize(event.get()), "waiting for the GPU"); }

void* device_address(void const* pointer) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "locating a pointer");
  return attributes.type == cudaMemoryTypeUnregistered ? nullptr : attributes.devicePointer;
}

bool has_context(int gpu) noexcept {
  // The runtime API cannot tell. The driver's functions are looked up, since bitkin must start without libcuda.
  auto const driver_function = [](char const* name) {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
#else
    cudaGetDriverEntryPoint(name, &function, cudaEnableDefault);
#endif
    return function;
  };
  static auto* const get_device = reinterpret_cast<decltype(&cuDeviceGet)>(driver_function("cuDeviceGet"));
  static auto* const get_state =
      reinterpret_cast<decltype(&cuDevicePrimaryCtxGetState)>(driver_function("cuDevicePrimaryCtxGetState"));
  CUdevice device = 0;
  unsigned flags = 0;
  int is_active = 0;
  return get_device != nullptr && get_state != nullptr && get_device(&device, gpu) == CUDA_SUCCESS &&
         get_state(device, &flags, &is_active) == CUDA_SUCCESS && is_active != 0;
}

ScopedDevice::ScopedDevice(int gpu) : gpu_(gpu) {
  check(cudaGetDevice(&previous_), "asking for the current GPU");
  check(cudaSetDevice(gpu), "selecting the GPU");
}

ScopedDevice::~ScopedDevice() {
  if (previous_ != gpu_ && has_context(previous_)) cudaSetDevice(previous_);
}

}  // namespace bitkin::cuda
