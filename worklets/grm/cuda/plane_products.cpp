#include "worklets/genotype/cuda/plane_products.hpp"

#include "worklets/grm/cuda/launchers.hpp"

#include <bitkin/core/devices.hpp>

namespace bitkin::genotype_detail {

using namespace grm_detail;

PlaneProducts::PlaneProducts(DeviceChoice const& device, cudaStream_t stream)
    : device_(device),
      stream_(stream),
      concurrent_blocks_(device.kernel == GrmKernel::wgmma ? wgmma_concurrent_blocks() : 0),
      throttle_(PoolKind::device, sizeof(ThrottleCounters), device.gpu, stream) {}

void PlaneProducts::multiply(Planes const& planes, std::vector<Term> const& terms, Range rows, std::int32_t* sums,
                             bool adds) const {
  ProductJob job{planes, {rows, sums}, rows, 2048};
  job.product = {0, static_cast<int>(terms.size()), terms.front(), terms[terms.size() / 2], terms.back()};
  job.overwrites = !adds;
  if (device_.kernel == GrmKernel::wgmma) {
    launch_wgmma_product(job, concurrent_blocks_, reinterpret_cast<ThrottleCounters*>(throttle_.get()), stream_);
  } else if (device_.kernel == GrmKernel::int8) {
    launch_int8_product(job, stream_);
  } else {
    launch_warp_product({device_.kernel == GrmKernel::wmma, default_shape(visible_gpus().gpus[device_.gpu].capability)},
                        job, stream_);
  }
}

}  // namespace bitkin::genotype_detail
