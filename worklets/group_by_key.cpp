#include <bitkin/worklets/group/portable.hpp>
#include <bitkin/worklets/group_by_key.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include <bitkin/worklets/group/cuda/grouping.hpp>
#endif

namespace bitkin {

void GroupWorkspace::move_to(AnySpace const& space) {
  if (space_ && !detail::share_memory(*space_, space)) *this = {};
  space_ = space;
}

std::byte* GroupWorkspace::memory(AnySpace const& space, Index bytes) {
  move_to(space);
  if (!memory_ || bytes > bytes_) {
    memory_.reset();
    bytes_ = 0;
    memory_ = detail::allocate_on(space, bytes);
    bytes_ = bytes;
  }
  return memory_->data();
}

std::byte* GroupWorkspace::report(AnySpace const& space) {
  move_to(space);
  if (!report_) report_ = detail::allocate_shared_with(space, sizeof(detail::CountLedger));
  return report_->data();
}

namespace group_detail {
namespace {

#ifdef KOKKOS_ENABLE_CUDA
/// False if a key was out of range, which the portable sort is left to deal with.
bool group_on_cuda(Kokkos::Cuda const& gpu, AnySpace const& space, Job const& job, GroupWorkspace& workspace) {
  cuda::ScopedDevice const current(gpu.cuda_device());
  int* const bad_key = new (workspace.report(space)) int{0};
  if (suits_one_kernel(job)) {
    enqueue_one_kernel(job, bad_key, gpu.cuda_stream());
  } else {
    enqueue_radix(job, workspace.memory(space, radix_workspace_bytes(job)), bad_key, gpu.cuda_stream());
  }
  end_offsets(gpu, job, job.live_keys + 1, job.count);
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
  auto* const refused = new (workspace.report(space)) detail::CountLedger{};
  space.visit([&](auto const& instance) {
    Carver measure(nullptr);
    plan_passes(instance, job, measure);
    Carver carver(workspace.memory(space, measure.used()));
    sort_portably(instance, job, plan_passes(instance, job, carver), refused);
  });
  space.fence("bitkin::group_by_key");

  AssocStatus status{job.num_keys, job.count, larger(job.num_keys, refused->keys_needed),
                     job.count - refused->negative};
  status.lost = refused->uncounted + refused->negative;
  status.negative = refused->negative;
  status.finalized = true;
  if (!status.complete()) throw AssocError("group_by_key", status);
}

}  // namespace group_detail
}  // namespace bitkin
