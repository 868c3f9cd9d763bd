// Stubs for a build without CUDA.

#include "core/dense/cublas.hpp"
#include "core/dense/large.hpp"
#include "core/genotype/array_values.hpp"
#include "core/system/limits.hpp"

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
std::shared_ptr<void> allocate_on_gpu(Index /*bytes*/, int /*gpu*/) { throw DeviceError(visible_gpus().why_none); }
void copy_from_gpu(void* /*host*/, void const* /*device*/, Index /*bytes*/) {
  throw DeviceError(visible_gpus().why_none);
}
void wait_for_default_stream(int /*gpu*/) { throw DeviceError(visible_gpus().why_none); }

std::uint32_t detail::pack_on_gpu(GenotypeArray const& /*array*/, Decoder const& /*decoder*/, std::uint8_t* /*rows*/) {
  throw DeviceError(visible_gpus().why_none);
}

PoolUsage pool_usage(PoolKind /*kind*/, int /*gpu*/) { return {}; }
void set_pool_limit(PoolKind /*kind*/, Index /*bytes*/) {}
void trim_pools() {}

std::string dense::why_no_cublas() { return visible_gpus().why_none; }
std::unique_ptr<dense::LargeAlgebra> dense::make_gpu_algebra(int /*gpu*/) { throw DeviceError(why_no_cublas()); }

}  // namespace bitkin
