#pragma once

// group_by_key on an NVIDIA GPU. Both methods write the offsets from 0 to live_keys. At a key out of range they set
// *bad_key and go on within bounds, to a result that is of no use.

#include "core/cuda/runtime.hpp"

#include <bitkin/worklets/group/detail/job.hpp>

namespace bitkin::group_detail {

/// They hold a key in 32 bits, with one value to spare for those out of range.
inline bool suits_cuda(Job const& job) { return job.count > 0 && job.live_keys > 0 && job.live_keys <= UINT32_MAX; }

/// One kernel and no workspace, for few pairs.
bool suits_one_kernel(Job const& job);
void enqueue_one_kernel(Job const& job, int* bad_key, cudaStream_t stream);

/// A stable radix sort, for any number.
Index radix_workspace_bytes(Job const& job);
void enqueue_radix(Job const& job, std::byte* workspace, int* bad_key, cudaStream_t stream);

}  // namespace bitkin::group_detail
