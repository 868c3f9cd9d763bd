#pragma once

// group_by_key on an NVIDIA GPU. Both methods write the offsets from 0 to key_limit. If a key is out of range they set
// *bad_key; they stay within bounds, but the result is invalid.

#include "core/cuda/runtime.hpp"

#include <bitkin/worklets/group/detail/job.hpp>

namespace bitkin::group_detail {

/// The kernels hold a key in 32 bits, and reserve one value for keys out of range.
inline bool suits_cuda(Job const& job) { return job.count > 0 && job.key_limit > 0 && job.key_limit <= UINT32_MAX; }

/// A single kernel without a workspace, for small inputs.
bool suits_one_kernel(Job const& job);
void enqueue_one_kernel(Job const& job, int* bad_key, cudaStream_t stream);

/// A stable radix sort, for inputs of any size.
Index radix_workspace_bytes(Job const& job);
void enqueue_radix(Job const& job, std::byte* workspace, int* bad_key, cudaStream_t stream);

}  // namespace bitkin::group_detail
