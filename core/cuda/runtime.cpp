#include <bitkin/core/cuda/runtime.hpp>
#include <bitkin/core/errors.hpp>

namespace bitkin::cuda {

void check(cudaError_t status, char const* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report this error as its own.
  throw DeviceError(concat("CUDA failed while ", doing, ": ", cudaGetErrorString(status)));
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
  check(cudaMalloc(&memory, bytes), concat("allocating ", bytes >> 20, " MiB of device memory").c_str());
  return DeviceBytes(static_cast<std::byte*>(memory));
}

PinnedBytes allocate_pinned(Index bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), concat("pinning ", bytes >> 20, " MiB of host memory").c_str());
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

ScopedDevice::ScopedDevice(int gpu) : gpu_(gpu) {
  check(cudaGetDevice(&previous_), "asking for the current GPU");
  check(cudaSetDevice(gpu), "selecting the GPU");
}

ScopedDevice::~ScopedDevice() {
  if (previous_ != gpu_) cudaSetDevice(previous_);
}

}  // namespace bitkin::cuda
