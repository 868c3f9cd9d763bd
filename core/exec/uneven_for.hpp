#pragma once

#include "core/exec/shared_tasks.hpp"

namespace bitkin::detail {

/// A parallel_for over [0, count) for iterations of uneven cost. On a host it returns when all are done; a thread takes
/// `grain` of them at a time, and a nonzero `threads` limits the number of threads at work.
template <class Space, class Body>
void uneven_for(char const* label, Space const& space, Index count, Index grain, int threads, Body const& body) {
  if constexpr (is_gpu<Space>) {
    Kokkos::parallel_for(label, range_policy(space, count), body);
  } else {
    Index const length = max(grain, 1);
    Index const chunks = ceil_div(count, length);
    Index const workers = min(chunks, threads > 0 ? min(threads, space.concurrency()) : space.concurrency());
    SharedTasks tasks(chunks, workers);
    auto const work = [&](Index thread) {
      tasks.work(thread, [&](Index chunk) {
        Range const own = piece_of({0, count}, length, chunk);
        for (Index i = own.begin; i < own.end; ++i) body(i);
      });
    };
    // Simulations launch many small kernels, and on shared cores each barrier can cost a whole time slice.
    if (workers <= 1) return work(0);
    Kokkos::parallel_for(label, range_policy(space, workers).set_chunk_size(1), work);
  }
}

}  // namespace bitkin::detail
