#pragma once

#include "core/exec/shared_tasks.hpp"

namespace bitkin::detail {

/// A parallel_for over [0, count) for iterations of uneven cost. `grain` and `threads` matter only on a host: a thread
/// takes max(grain, 1) iterations at a time, and a nonzero `threads` limits the number of threads at work.
template <class Space, class Body>
void uneven_for(char const* label, Space const& space, Index count, Index grain, int threads, Body const& body) {
  if constexpr (is_gpu<Space>) {
    Kokkos::parallel_for(label, range_policy(space, count), body);
  } else {
    Index const length = max(grain, 1);
    Index const available = space.concurrency();
    Index const workers = min(ceil_div(count, length), threads > 0 ? min(threads, available) : available);
    SharedTasks tasks(count, length, workers);
    auto const work = [&](Index thread) { tasks.work(thread, body); };
    // Work for one thread does not wake the others: simulations launch many small kernels, and on shared cores each
    // barrier can cost a whole time slice. A space with only one thread launches longer loops, for Kokkos Tools to see.
    if (count <= length || (workers == 1 && available > 1)) return work(0);
    Kokkos::parallel_for(label, range_policy(space, workers).set_chunk_size(1), work);
  }
}

}  // namespace bitkin::detail
