#pragma once

// OpenMP loops for the code that includes no Kokkos header: the SIMD kernels, staged transfers and files. They use all
// cores even with a Serial Kokkos, and any thread may call them. Everything else dispatches through Kokkos.

#include <bitkin/core/index.hpp>

#include <functional>

namespace bitkin {

/// The number of threads to use for a request of `threads`; 0 means all that the process may use.
int host_threads(int threads = 0);

/// Calls work(thread), which must not throw, on each of up to host_threads(threads) threads. The caller is thread 0.
void on_each_thread(int threads, std::function<void(int)> const& work);

/// Runs body(0) ... body(count - 1) in any order, waits, and rethrows the first exception. Kokkos does not know of
/// these threads, so a body takes raw pointers, and neither copies Views nor launches kernels.
void for_each_tile(Index count, int threads, std::function<void(Index)> const& body);

/// Like for_each_tile, over `whole` cut into ranges of `length`.
template <class Body>
void for_each_piece(Range whole, Index length, int threads, Body const& body) {
  for_each_tile(ceil_div(whole.size(), length), threads, [&](Index piece) { body(piece_of(whole, length, piece)); });
}

}  // namespace bitkin
