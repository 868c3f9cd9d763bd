#pragma once

// What the steps of a chunk cost on each kernel. The costs decide how a chunk is computed, and cannot change the
// result.

#include "worklets/genotype/planes.hpp"
#include "worklets/grm/shapes.hpp"

#include <bitkin/worklets/genotype/device.hpp>

namespace bitkin::grm_detail {

/// The unit is the time that one variant adds to the product of one plane over a panel.
struct KernelCosts {
  /// Runs are padded to whole granules of this many variants.
  Index granule;
  /// One variant of a product of dosages.
  double dosages;
  /// A change of factor, for a plane and for dosages. The tensor cores idle while their accumulators are rescaled.
  double plane_change;
  double dosage_change;
  /// Adding a round's result to the sums in memory.
  double round;
  /// Gathering one variant for every sample.
  double gather;
};

inline KernelCosts costs_of(GrmKernel kernel) {
  switch (kernel) {
    case GrmKernel::avx2:
      return {4, 2, 48, 48, 1500, 80};
    case GrmKernel::avx512:
      return {32, 2, 32, 48, 3000, 100};
    case GrmKernel::int8:
      return {1024, 1, 50, 100, 4000, 100};
    case GrmKernel::wmma:
      return {1024, 3, 100, 300, 10000, 300};
    case GrmKernel::mma:
      return {1024, 3, 200, 600, 25000, 700};
    case GrmKernel::wgmma:
      return {wgmma_variants, 3, 400, 1200, 60000, 1100};
    default:
      return {portable_granule, 3, 16, 48, 200, 80};
  }
}

/// With few samples, a GPU's products are short beside the splits into planes and the launches that go with them.
inline KernelCosts costs_of(GrmKernel kernel, Index num_samples) {
  KernelCosts costs = costs_of(kernel);
  if (!uses_tensor_cores(kernel)) return costs;
  auto const samples = static_cast<double>(max(num_samples, genotype_detail::block_side));
  costs.round *= 1 + 4e6 / (samples * samples);
  costs.gather /= 1 + 0.7 * costs.gather / samples;
  return costs;
}

}  // namespace bitkin::grm_detail
