#include "benchmarks/harness/memory.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <cstring>

#ifdef BITKIN_HAS_CUDA
#include "core/cuda/runtime.hpp"
#endif

namespace bitkin::bench {

Bytes allocate([[maybe_unused]] Memory memory, Index bytes) {
  Bytes result;
#ifdef BITKIN_HAS_CUDA
  if (memory == Memory::device) {
    result = cuda::allocate_device(bytes);
    cuda::check(cudaMemset(result.get(), 0xFF, bytes), "poisoning a buffer");
    cuda::check(cudaDeviceSynchronize(), "poisoning a buffer");
    return result;
  }
  if (memory == Memory::pinned) result = cuda::allocate_pinned(bytes);
#endif
  if (!result) result = Bytes(new std::byte[bytes], std::default_delete<std::byte[]>());
  for_each_piece({0, bytes}, 1 << 22, 0,
                 [&](Range some) { std::memset(result.get() + some.begin, 0xFF, some.size()); });
  return result;
}

void copy_bytes(void* to, void const* from, Index bytes) {
#ifdef BITKIN_HAS_CUDA
  cuda::check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying");
  cuda::check(cudaDeviceSynchronize(), "copying");
#else
  std::memcpy(to, from, bytes);
#endif
}

}  // namespace bitkin::bench
