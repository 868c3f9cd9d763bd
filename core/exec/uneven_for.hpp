#pragma once

#include <bitkin/core/detail/kokkos_bridge.hpp>

namespace bitkin::detail {

/// A parallel_for over [0, count) with a dynamic schedule, for iterations of uneven cost. A host thread takes about
/// `grain` of them at a time. A nonzero `threads` limits the number of chunks, and so the number of threads at work.
template <class Space, class Body>
void uneven_for(char const* label, Space const& space, Index count, Index grain, int threads, Body const& body) {
  if (threads > 0 && threads < space.concurrency()) grain = max(grain, ceil_div(count, threads));
  if constexpr (!is_gpu<Space>) {
    // Simulations launch many small kernels, and on shared cores each barrier can cost a whole time slice.
    if (count <= max(grain, 1)) {
      for (Index i = 0; i < count; ++i) body(i);
      return;
    }
  }
  Kokkos::RangePolicy<Space, Kokkos::IndexType<Index>, Kokkos::Schedule<Kokkos::Dynamic>> policy(space, 0, count);
  // Kokkos wants a power of two that fits an int.
  Kokkos::parallel_for(label, policy.set_chunk_size(1 << min(bit_width(max(grain, 1) - 1), 30)), body);
}

}  // namespace bitkin::detail
