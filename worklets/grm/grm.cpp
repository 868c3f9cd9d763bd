#include "worklets/grm/dosages/engines.hpp"
#include "worklets/grm/kokkos/portable_engine.hpp"
#include "worklets/grm/plan.hpp"
#include "worklets/grm/simd/simd_engine.hpp"

#include <bitkin/worklets/grm.hpp>

#ifdef BITKIN_HAS_CUDA
#include "worklets/grm/cuda/gpu_engine.hpp"
#endif
#ifdef KOKKOS_ENABLE_CUDA
#include "worklets/grm/kokkos/tensor_worklet.hpp"
#endif

namespace bitkin {
namespace grm_detail {
namespace {

std::unique_ptr<Engine> make_engine(AnySpace const& space, Task const& task) {
#ifdef BITKIN_HAS_CUDA
  if (task.uses_dosages() && task.plan.on_device) return make_gpu_dosage_engine(task);
#endif
  if (task.uses_dosages()) return make_host_dosage_engine(task);
#ifdef KOKKOS_ENABLE_CUDA
  if (auto const* const gpu = space.as<Kokkos::Cuda>(); gpu != nullptr && uses_tensor_cores(task.plan.kernel)) {
    return make_gpu_engine(task, gpu->cuda_stream(), [gpu](WarpKernelChoice const& choice, ProductJob const& job) {
      launch_tensor_worklet(*gpu, choice, job);
    });
  }
#endif
#ifdef BITKIN_HAS_CUDA
  if (uses_tensor_cores(task.plan.kernel)) return make_gpu_engine(task, std::nullopt, {});
#endif
#ifdef BITKIN_HAS_SIMD
  if (uses_simd(task.plan.kernel)) return make_simd_engine(task);
#endif
  AnySpace const where = task.plan.on_device || space.on_host() ? space : Kokkos::DefaultHostExecutionSpace();
  return where.visit([&](auto const& instance) -> std::unique_ptr<Engine> {
    return std::make_unique<PortableEngine<std::decay_t<decltype(instance)>>>(instance, task);
  });
}

}  // namespace

GrmSummary compute(AnySpace const& space, Task const& task) {
  ScopedRegion const region("bitkin::grm");
  if (task.rows().size() == 0) return {task.plan, 0, 0, 0, {}, task.rows()};
  space.fence("bitkin::grm::inputs");
  return run(*make_engine(space, task), task);
}

}  // namespace grm_detail

GrmPlan plan_grm(AnySpace const& space, GenotypeSource const& genotypes, GrmOutput const& output,
                 GrmOptions const& options) {
  return grm_detail::make_plan(genotype_detail::facts_of(space), genotypes, output, options);
}

GrmSummary grm(AnySpace const& space, GenotypeSource const& genotypes, GrmOutput const& output,
               GrmOptions const& options) {
  return grm_detail::compute(space, {genotypes, output, options, plan_grm(space, genotypes, output, options)});
}

GrmSummary grm(AnySpace const& space, GenotypeSource const& genotypes, GrmOutput const& output,
               GrmOptions const& options, GrmPlan const& plan) {
  return grm_detail::compute(
      space, {genotypes, output, options,
              grm_detail::adapt_plan(plan, genotype_detail::facts_of(space), genotypes, output, options)});
}

}  // namespace bitkin
