#include "worklets/genotype/memory_budget.hpp"

#include "core/system/limits.hpp"
#include "worklets/genotype/planes.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/pools.hpp>

namespace bitkin::genotype_detail {

Index memory_budget(DeviceChoice const& choice, DeviceOptions const& options, Index needed, Index wanted) {
  // A CPU gains almost nothing from more than 1 GiB or eight times its minimum, whichever is larger.
  if (!choice.on_device && options.host_memory > 0)
    return min(min(max(1024 * mebibyte, 8 * needed), options.host_memory), usable_memory());
  if (!choice.on_device) return min(max(1024 * mebibyte, 2 * needed), usable_memory());
  if (options.device_memory > 0) return options.device_memory;
  // Kokkos has no portable way to ask a device for its free memory.
  if (choice.gpu < 0) return 4096 * mebibyte;
  bool const reuses =
      uses_tensor_cores(choice.kernel) && options.workspace && options.workspace->state().gpu == choice.gpu;
  Index const held = reuses ? options.workspace->state().device_bytes : 0;
  // Avoid querying the free memory, which is slow compared with a short call.
  if (wanted <= held) return held;
  return (free_gpu_memory(choice.gpu) + held + pool_usage(PoolKind::device, choice.gpu).idle_bytes) / 5 * 4;
}

bool shrink(Chunking& chunking) {
  bool const long_chunks = chunking.chunk_variants > 32768;
  if (!long_chunks && chunking.chunks_in_flight > 2) {
    --chunking.chunks_in_flight;
  } else if (chunking.chunk_variants > step_variants) {
    chunking.chunk_variants = round_up(chunking.chunk_variants / 2, step_variants);
  } else if (chunking.chunks_in_flight > 1) {
    chunking.chunks_in_flight = 1;
  } else {
    return false;
  }
  return true;
}

}  // namespace bitkin::genotype_detail
