#include <bitkin/worklets/grm.hpp>
#include <bitkin/worklets/grm/kokkos/portable_engine.hpp>
#include <bitkin/worklets/grm/plan.hpp>
#include <bitkin/worklets/grm/simd/simd_engine.hpp>

#ifdef BITKIN_HAS_CUDA
#include <bitkin/worklets/grm/cuda/gpu_engine.hpp>
#endif
#ifdef KOKKOS_ENABLE_CUDA
#include <bitkin/worklets/grm/kokkos/tensor_worklet.hpp>
#endif

namespace bitkin {
namespace grm_detail {
namespace {

template <class Space>
constexpr bool is_device_space = !can_access<Space, Kokkos::HostSpace>;

/// Where the portable kernel runs when the CPU computes.
template <class Space>
auto host_space_for(Space const& space) {
  if constexpr (is_device_space<Space>) {
    return Kokkos::DefaultHostExecutionSpace();
  } else {
    return space;
  }
}

template <class Space>
int gpu_of(Space const& /*space*/) {
  return -1;
}

#ifdef BITKIN_HAS_CUDA
template <class Space>
std::unique_ptr<Engine> make_gpu_engine_for(Space const& /*space*/, Task const& task) {
  return make_gpu_engine(task, std::nullopt, {});
}
#endif

#ifdef KOKKOS_ENABLE_CUDA
int gpu_of(Kokkos::Cuda const& space) { return space.cuda_device(); }

std::unique_ptr<Engine> make_gpu_engine_for(Kokkos::Cuda const& space, Task const& task) {
  return make_gpu_engine(task, space.cuda_stream(), [space](WarpKernelChoice const& choice, ProductJob const& job) {
    launch_tensor_worklet(space, choice, job);
  });
}
#endif

template <class Space>
std::unique_ptr<Engine> make_engine(Space const& space, Task const& task) {
#ifdef BITKIN_HAS_CUDA
  if (uses_tensor_cores(task.plan.kernel)) return make_gpu_engine_for(space, task);
#endif
#ifdef BITKIN_HAS_SIMD
  if (task.plan.kernel != GrmKernel::portable) return make_simd_engine(task);
#endif
  if (task.plan.on_device) return std::make_unique<PortableEngine<Space>>(space, task);
  auto const host = host_space_for(space);
  return std::make_unique<PortableEngine<std::decay_t<decltype(host)>>>(host, task);
}

}  // namespace
}  // namespace grm_detail

template <class Space>
GrmPlan plan_grm(Space const& space, GenotypeSource const& genotypes, GrmOutput const& output,
                 GrmOptions const& options) {
  grm_detail::SpaceFacts const facts{Space::name(), grm_detail::is_device_space<Space>, grm_detail::gpu_of(space),
                                     grm_detail::host_space_for(space).concurrency()};
  return grm_detail::make_plan(facts, genotypes, output, options);
}

template <class Space>
GrmSummary grm(Space const& space, GenotypeSource const& genotypes, GrmOutput const& output,
               GrmOptions const& options) {
  ScopedRegion const region("bitkin::grm");
  grm_detail::Task const task{genotypes, output, options, plan_grm(space, genotypes, output, options)};
  if (task.rows().size() == 0) return {task.plan, 0, 0, 0, {}, task.rows()};
  fence(space, "bitkin::grm::inputs");
  return grm_detail::run(*grm_detail::make_engine(space, task), task);
}

#define BITKIN_INSTANTIATE_GRM(Space)                                                                  \
  template GrmPlan plan_grm(Space const&, GenotypeSource const&, GrmOutput const&, GrmOptions const&); \
  template GrmSummary grm(Space const&, GenotypeSource const&, GrmOutput const&, GrmOptions const&);
BITKIN_FOR_EACH_SPACE(BITKIN_INSTANTIATE_GRM)

}  // namespace bitkin
