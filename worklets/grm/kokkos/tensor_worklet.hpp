#pragma once

#include "worklets/grm/product_job.hpp"
#include "worklets/grm/shapes.hpp"

#include <bitkin/core/detail/kokkos_bridge.hpp>

namespace bitkin::grm_detail {

/// Enqueues ProductWorklet's specialization for the chosen tensor-core tile on `space`.
void launch_tensor_worklet(Kokkos::Cuda const& space, WarpKernelChoice const& choice, ProductJob const& job);

}  // namespace bitkin::grm_detail
