#pragma once

#include <bitkin/core/index.hpp>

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

}  // namespace bitkin
