#include <bitkin/core/devices.hpp>

namespace bitkin {

GpuList const& visible_gpus() {
  static GpuList const none{{}, "bitkin was built without CUDA; put nvcc 12 or later on PATH and build it afresh"};
  return none;
}

std::string cuda_version() { return {}; }
int current_gpu() { return -1; }
Index free_gpu_memory(int /*gpu*/) { return 0; }
int gpu_holding(void const* /*pointer*/) { return -1; }

}  // namespace bitkin
