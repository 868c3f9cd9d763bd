#include "worklets/group/portable.hpp"

#include <bitkin/worklets/group_by_key.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include "worklets/group/cuda/grouping.hpp"
#endif

namespace bitkin {

Index GroupWorkspace::bytes() const {
  Index sum = 0;
  for (Block const& block : blocks_) sum += block.storage ? block.bytes : 0;
  return sum;
}

std::byte* GroupWorkspace::reserve(AnySpace const& space, Part part, Index bytes) {
  if (memory_ != detail::memory_of(space)) blocks_ = {};
  memory_ = detail::memory_of(space);
  Block& block = blocks_.at(static_cast<std::size_t>(part));
  if (!block.storage || bytes > block.bytes) {
    block = {};
    block = {part == Part::report ? detail::allocate_shared_with(space, bytes) : detail::allocate_on(space, bytes),
             bytes};
  }
  return block.storage->data();
}

namespace group_detail {
namespace {

using Part = GroupWorkspace::Part;

#ifdef KOKKOS_ENABLE_CUDA
/// Returns false if a key was out of range. The portable sort then redoes the job and reports the error.
bool group_on_cuda(Kokkos::Cuda const& gpu, AnySpace const& space, Job const& job, GroupWorkspace& workspace) {
  cuda::ScopedDevice const current(gpu.cuda_device());
  int* const bad_key = new (workspace.reserve(space, Part::report, sizeof(int))) int{0};
  if (suits_one_kernel(job)) {
    enqueue_one_kernel(job, bad_key, gpu.cuda_stream());
  } else {
    enqueue_radix(job, workspace.reserve(space, Part::sort, radix_workspace_bytes(job)), bad_key, gpu.cuda_stream());
  }
  end_offsets(gpu, job, job.key_limit + 1, job.count);
  cuda::check(cudaStreamSynchronize(gpu.cuda_stream()), "grouping by key");
  return *bad_key == 0;
}
#endif

}  // namespace

void run(AnySpace const& space, Job const& job, GroupWorkspace& workspace) {
  ScopedRegion const region("bitkin::group_by_key");
#ifdef KOKKOS_ENABLE_CUDA
  auto const* const gpu = space.as<Kokkos::Cuda>();
  if (gpu != nullptr && suits_cuda(job) && group_on_cuda(*gpu, space, job, workspace)) return;
#endif
  auto* const refused = new (workspace.reserve(space, Part::report, sizeof(detail::CountErrors))) detail::CountErrors{};
  space.visit([&](auto const& instance) {
    detail::Arena measure;
    plan_passes(instance, job, measure);
    detail::Arena arena(workspace.reserve(space, Part::sort, measure.used()));
    portable_sort(instance, job, plan_passes(instance, job, arena), refused);
  });
  space.fence("bitkin::group_by_key");

  AssocStatus status{job.num_keys, job.count, max(job.num_keys, refused->keys_needed), job.count - refused->negative};
  status.lost = refused->uncounted + refused->negative;
  status.negative = refused->negative;
  status.finalized = true;
  if (!status.complete()) throw AssocError("group_by_key", status);
}

}  // namespace group_detail
}  // namespace bitkin
