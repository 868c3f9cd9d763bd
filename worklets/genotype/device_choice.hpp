#pragma once

#include <bitkin/core/errors.hpp>
#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/genotype/device.hpp>

namespace bitkin::genotype_detail {

/// The properties of the caller's execution space on which the choice of a device depends.
struct SpaceFacts {
  std::string name;
  bool is_device = false;
  /// The index of the GPU of a Kokkos::Cuda; otherwise -1.
  int gpu = -1;
  /// The number of threads of the host space on which the portable kernel would run.
  int host_concurrency = 1;
};

SpaceFacts facts_of(AnySpace const& space);

/// Throws an InputError whose message begins with the name of the public function, unless the condition holds.
struct ArgumentCheck {
  char const* function;

  template <class... Values>
  void operator()(bool condition, fmt::format_string<Values...> format, Values&&... values) const {
    if (!condition) throw InputError("{}: {}", function, fmt::format(format, std::forward<Values>(values)...));
  }
};

void check_source(ArgumentCheck require, GenotypeSource const& source);

/// Checks the options, and picks the device and the kernel. `device_data` lists the caller's arrays in device memory; a
/// null pointer stands for an array that is not allocated yet.
DeviceChoice choose_device(ArgumentCheck require, SpaceFacts const& space, DeviceOptions const& options,
                           std::vector<void const*> const& device_data);

/// The same for work that OpenBLAS or cuBLAS does. The kernel of the result only tells the device.
DeviceChoice choose_blas_device(ArgumentCheck require, SpaceFacts const& space, DeviceOptions options,
                                std::vector<void const*> const& device_data);

/// The default on a GPU of this compute capability, such as 90 for 9.0.
GrmKernel fastest_gpu_kernel(int compute_capability);

}  // namespace bitkin::genotype_detail
