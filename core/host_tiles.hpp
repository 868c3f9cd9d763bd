#pragma once

#include <bitkin/core/bits.hpp>

#include <functional>

namespace bitkin {

/// The cores that for_each_tile uses when asked for `threads` (0: all that the process may use).
int host_threads(int threads = 0);

/// Runs body(0) ... body(count - 1) in any order on up to `threads` cores (0: all), waits, and rethrows the first
/// exception. Debian's Kokkos is not thread-safe, so a body takes raw pointers: no View copies, atomics or dispatch.
void for_each_tile(Index count, int threads, std::function<void(Index)> const& body);

/// The same over `whole` cut into ranges of `length`.
template <class Body>
void for_each_piece(Range whole, Index length, int threads, Body const& body) {
  for_each_tile(ceil_div(whole.size(), length), threads, [&](Index piece) { body(piece_of(whole, length, piece)); });
}

}  // namespace bitkin
