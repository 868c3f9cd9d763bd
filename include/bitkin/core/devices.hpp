#pragma once

#include <bitkin/core/index.hpp>

#include <memory>
#include <string>
#include <vector>

namespace bitkin {

struct Gpu {
  int index = 0;
  std::string name;
  /// Compute capability, as 90 for 9.0.
  int capability = 0;
  int multiprocessors = 0;
  Index memory_bytes = 0;
  /// Identifies the GPU across processes, in which its index may differ.
  std::string uuid;
};

struct GpuList {
  std::vector<Gpu> gpus;
  /// If `gpus` is empty, the cause and a remedy.
  std::string why_none;
};

/// The NVIDIA GPUs that this process can see. The first call starts the driver, which takes a while.
GpuList const& visible_gpus();

/// The CUDA version that the tensor-core kernels were compiled with; empty if they were not.
std::string cuda_version();

/// The GPU that the calling thread's CUDA calls go to.
int current_gpu();
void set_current_gpu(int gpu);

Index free_gpu_memory(int gpu);

/// The GPU in whose memory `pointer` lies, or -1.
int gpu_holding(void const* pointer);

/// Uninitialized memory on that GPU, or on the host for -1, aligned to 64 bytes. Throws a MemoryError whose subject is
/// `what` if there is too little. Freeing a GPU's memory waits for all work on it.
std::shared_ptr<void> allocate_memory(std::string const& what, double bytes, int gpu = -1);

/// Returns when the bytes have arrived.
void copy_from_gpu(void* host, void const* device, Index bytes);

/// Waits for the GPU's legacy default stream.
void wait_for_default_stream(int gpu);

}  // namespace bitkin
