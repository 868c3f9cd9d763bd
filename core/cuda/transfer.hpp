#pragma once

// Copies between any host memory and a GPU at close to PCIe bandwidth. `stream` must belong to `gpu`.

#include "core/cuda/runtime.hpp"

namespace bitkin::cuda {

/// Later work on the stream sees the data. Returns true if the stream may still read `host` after the call.
[[nodiscard]] bool upload(std::byte* device, std::byte const* host, Index bytes, int gpu, cudaStream_t stream);

/// Copies after the work on the stream, and returns when the data has arrived.
void download(std::byte* host, std::byte const* device, Index bytes, int gpu, cudaStream_t stream);

}  // namespace bitkin::cuda
