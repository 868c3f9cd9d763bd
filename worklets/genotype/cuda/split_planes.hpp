#pragma once

#include "core/cuda/runtime.hpp"
#include "worklets/genotype/planes.hpp"

namespace bitkin::genotype_detail {

/// Enqueues a kernel that fills the chunk's planes at nearly the bandwidth of device memory. It adds the number of
/// missing calls to `missing_calls` unless that is null.
void launch_split(Chunk const& chunk, unsigned long long* missing_calls, cudaStream_t stream);

}  // namespace bitkin::genotype_detail
