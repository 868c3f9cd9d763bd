#pragma once

// The part of `bitkin spmv` that needs Kokkos.

#include "app/cli/command.hpp"

#include <bitkin/core/sparse_entries.hpp>
#include <bitkin/worklets/spmv/types.hpp>

namespace bitkin::app {

struct SpmvDevice {
  std::string description;
  /// -1 unless it is one of CUDA's.
  int gpu = -1;
};

/// Throws a DeviceError if this build's Kokkos lacks what --device asks for.
SpmvDevice spmv_device(CommonFlags const& flags);

struct KernelResult {
  std::string name;
  double seconds;
  /// Of one product, as CUSP counts them.
  double bytes;
  double l2_error;
  /// Empty if its y is right.
  std::string fault;
};

/// Called in the order of the kernels.
template <class Scalar>
struct SpmvListener {
  std::function<void(KernelResult const&)> on_result;
  std::function<void(std::string const& format, FillError const&)> on_refusal;
  std::function<void(SpmvPlanSummary const&, std::vector<Scalar> const& y)> on_plan;
};

/// Checks and times every kernel, `repeats` times or with 0 by CUSP's rule.
template <class Scalar>
void run_spmv_kernels(CommonFlags const& flags, SparseEntries const& matrix, Index repeats,
                      SpmvListener<Scalar> const& listener);

}  // namespace bitkin::app
