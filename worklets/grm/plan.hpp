#pragma once

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/grm/shapes.hpp>
#include <bitkin/worklets/grm/types.hpp>

namespace bitkin::grm_detail {

/// What planning needs to know of the caller's execution space.
struct SpaceFacts {
  std::string name;
  bool is_device = false;
  /// Of Kokkos::Cuda; otherwise -1.
  int gpu = -1;
  /// Threads of the host space on which the portable kernel would run.
  int host_concurrency = 1;
};

/// Checks the arguments, picks device and kernel, and fits chunks and panels into memory. Allocates nothing.
GrmPlan make_plan(SpaceFacts const& space, GenotypeSource const& source, GrmOutput const& output,
                  GrmOptions const& options);

inline bool uses_simd(GrmKernel kernel) { return kernel == GrmKernel::avx2 || kernel == GrmKernel::avx512; }
inline bool has_shapes(GrmKernel kernel) { return kernel == GrmKernel::wmma || kernel == GrmKernel::mma; }
inline bool uses_tensor_cores(GrmKernel kernel) { return has_shapes(kernel) || kernel == GrmKernel::wgmma; }

WarpKernelChoice warp_kernel_choice(GrmPlan const& plan, GrmOptions const& options);

struct Task;

/// The task's plan with its chunks, panels and bytes.
GrmPlan fitted_into_memory(Task task);

}  // namespace bitkin::grm_detail
