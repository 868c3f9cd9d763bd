// Stubs for a build without CUDA.

#include "core/dense/cublas.hpp"
#include "core/dense/large.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/errors.hpp>
#include <bitkin/core/pools.hpp>

namespace bitkin {

GpuList const& visible_gpus() {
  static GpuList const none{{}, "bitkin was built without CUDA; put nvcc 12 or later on PATH and build it afresh"};
  return none;
}

std::string cuda_version() { return {}; }
int current_gpu() { return -1; }
void set_current_gpu(int /*gpu*/) {}
Index free_gpu_memory(int /*gpu*/) { return 0; }
int gpu_holding(void const* /*pointer*/) { return -1; }

PoolUsage pool_usage(PoolKind /*kind*/, int /*gpu*/) { return {}; }
void set_pool_limit(PoolKind /*kind*/, Index /*bytes*/) {}
void trim_pools() {}

std::string dense::why_no_cublas() { return visible_gpus().why_none; }
std::unique_ptr<dense::LargeAlgebra> dense::make_gpu_algebra(int /*gpu*/) { throw DeviceError(why_no_cublas()); }

}  // namespace bitkin
