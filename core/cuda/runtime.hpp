#pragma once

// Checked calls and owning handles for the CUDA runtime.

#include <bitkin/core/index.hpp>

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>

namespace bitkin::cuda {

/// Throws a DeviceError that says what bitkin was `doing`, unless `status` is success.
void check(cudaError_t status, char const* doing);

template <auto Destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle* handle) const {
    Destroy(handle);
  }
};

using Stream = std::unique_ptr<CUstream_st, Destroyer<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Destroyer<cudaEventDestroy>>;
using DeviceBytes = std::unique_ptr<std::byte, Destroyer<cudaFree>>;
using PinnedBytes = std::unique_ptr<std::byte, Destroyer<cudaFreeHost>>;

/// A stream that does not wait for the default stream.
Stream make_stream();
Event make_event(unsigned flags = cudaEventDisableTiming);
DeviceBytes allocate_device(Index bytes);
PinnedBytes allocate_pinned(Index bytes);

/// Copies between any two kinds of memory.
void enqueue_copy(void* to, void const* from, Index bytes, cudaStream_t stream);

void record(Event const& event, cudaStream_t stream);
/// Makes later work on `stream` wait for the event.
void wait_on(cudaStream_t stream, Event const& event);
/// Blocks the host until the event has happened.
void wait(Event const& event);

/// The address at which the current GPU accesses `pointer`; null for pageable memory.
void* device_address(void const* pointer);

/// Whether the process has a CUDA context on this GPU. Asking does not create one.
bool has_context(int gpu) noexcept;

/// Makes a GPU current for a scope. The previous GPU is restored only if the process has a context on it, since
/// selecting it would otherwise create one, which takes several hundred MiB.
class ScopedDevice {
 public:
  explicit ScopedDevice(int gpu);
  ~ScopedDevice();
  ScopedDevice(ScopedDevice const&) = delete;
  ScopedDevice& operator=(ScopedDevice const&) = delete;

 private:
  int previous_ = 0;
  int gpu_;
};

}  // namespace bitkin::cuda
