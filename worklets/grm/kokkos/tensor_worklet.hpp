#pragma once

#include <bitkin/core/kokkos_bridge.hpp>
#include <bitkin/worklets/grm/planes.hpp>
#include <bitkin/worklets/grm/shapes.hpp>

namespace bitkin::grm_detail {

/// Enqueues ProductWorklet's specialization for the chosen tensor-core tile on `space`.
void launch_tensor_worklet(Kokkos::Cuda const& space, WarpKernelChoice const& choice, ProductJob const& job);

}  // namespace bitkin::grm_detail
