#pragma once

// The part of `bitkin spmv` that needs Kokkos.

#include "app/cli/command.hpp"

#include <bitkin/core/sparse_entries.hpp>
#include <bitkin/worklets/spmv/types.hpp>

namespace bitkin::app {

struct SpmvDevice {
  std::string description;
  /// The CUDA device number, or -1 for any other device.
  int gpu = -1;
};

/// Throws a DeviceError if this build's Kokkos lacks what --device asks for.
SpmvDevice spmv_device(CommonFlags const& flags);

struct KernelResult {
  std::string name;
  double seconds;
  /// The bytes that one product moves, as CUSP counts them.
  double bytes;
  double l2_error;
  /// Describes the first wrong element of y; empty if the result is correct.
  std::string mismatch;
};

/// The callbacks are called in the order in which the kernels run.
template <class Scalar>
struct SpmvListener {
  std::function<void(KernelResult const&)> on_result;
  std::function<void(std::string const& format, FillError const&)> on_refusal;
  std::function<void(SpmvPlanSummary const&, std::vector<Scalar> const& y)> on_plan;
};

/// Checks every kernel and times `repeats` products of it. If `repeats` is 0, CUSP's rule chooses the number.
template <class Scalar>
void run_spmv_kernels(CommonFlags const& flags, SparseEntries const& matrix, Index repeats,
                      SpmvListener<Scalar> const& listener);

}  // namespace bitkin::app
