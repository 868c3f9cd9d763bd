#include "worklets/genotype/device_choice.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/worklets/genotype/device.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace bitkin {
namespace {

std::string why_no_simd([[maybe_unused]] GrmKernel kernel) {
#ifdef BITKIN_HAS_SIMD
  if (kernel == GrmKernel::avx2) return __builtin_cpu_supports("avx2") ? "" : "this CPU lacks AVX2";
  if (!__builtin_cpu_supports("avx512bw")) return "this CPU lacks AVX-512 BW";
  return __builtin_cpu_supports("avx512vpopcntdq") ? "" : "this CPU lacks AVX-512 VPOPCNTDQ";
#else
  return "it needs an x86-64 CPU";
#endif
}

std::string why_no_tensor_cores(GrmKernel kernel, int index) {
  GpuList const& visible = visible_gpus();
  if (visible.gpus.empty()) return visible.why_none;
  if (index < 0 || index >= static_cast<int>(visible.gpus.size())) {
    return fmt::format("there is no GPU {}; those visible are 0 to {}", index, visible.gpus.size() - 1);
  }
  Gpu const& gpu = visible.gpus[index];
  bool const hopper_only = kernel == GrmKernel::wgmma;
  int const needed = kernel == GrmKernel::int8 ? 80 : 75;
  if (hopper_only ? gpu.capability == 90 : gpu.capability >= needed) return "";
  return fmt::format("it needs compute capability {} and the {} has {}.{}",
                     hopper_only ? "9.0" : fmt::format("{}.{} or later", needed / 10, needed % 10), gpu.name,
                     gpu.capability / 10, gpu.capability % 10);
}

}  // namespace

std::vector<GrmKernelInfo> const& grm_kernels() {
  static std::vector<GrmKernelInfo> const kernels{
      {GrmKernel::portable, "portable", "popcount worklet on any Kokkos back end"},
      {GrmKernel::avx2, "avx2", "CPU, AVX2 table look-ups"},
      {GrmKernel::avx512, "avx512", "CPU, AVX-512 VPOPCNTDQ"},
      {GrmKernel::int8, "int8", "8-bit tensor cores, for GPUs without 1-bit ones"},
      {GrmKernel::wmma, "wmma", "1-bit tensor cores through nvcuda::wmma"},
      {GrmKernel::mma, "mma", "1-bit tensor cores through mma.sync"},
      {GrmKernel::wgmma, "wgmma", "Hopper's 1-bit wgmma, fed by TMA"},
  };
  return kernels;
}

char const* name_of(GrmKernel kernel) {
  auto const& kernels = grm_kernels();
  auto const found =
      std::find_if(kernels.begin(), kernels.end(), [&](auto const& info) { return info.kernel == kernel; });
  return found == kernels.end() ? "auto" : found->name;
}

GrmKernel genotype_detail::fastest_gpu_kernel(int compute_capability) {
  // From Blackwell on, the compiler emulates the 1-bit instructions.
  return compute_capability >= 100 ? GrmKernel::int8 : compute_capability == 90 ? GrmKernel::wgmma : GrmKernel::mma;
}

std::string why_unavailable(GrmKernel kernel, int gpu) {
  if (uses_simd(kernel)) return why_no_simd(kernel);
  return uses_tensor_cores(kernel) ? why_no_tensor_cores(kernel, gpu) : "";
}

}  // namespace bitkin
