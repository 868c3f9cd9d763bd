#pragma once

#include "core/cuda/pool.hpp"
#include "worklets/genotype/planes.hpp"

#include <bitkin/worklets/genotype/device.hpp>

namespace bitkin::genotype_detail {

/// The tensor-core kernels of the relationship matrix, for other algorithms. They work on the current GPU.
class PlaneProducts {
 public:
  PlaneProducts(DeviceChoice const& device, cudaStream_t stream);

  /// Enqueues the sum of up to three terms for the lower triangle in `rows`, which begin at a whole block. `sums` is
  /// row-major from that row on, with both sides padded to whole blocks. It is overwritten unless `adds`.
  void multiply(Planes const& planes, std::vector<Term> const& terms, Range rows, std::int32_t* sums,
                bool adds = false) const;

 private:
  DeviceChoice device_;
  cudaStream_t stream_;
  Index concurrent_blocks_;
  cuda::PooledBytes throttle_;
};

}  // namespace bitkin::genotype_detail
