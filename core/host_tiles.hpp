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

/// How the calling thread paces the tiles of lead_tiles. Both count tiles from the first.
class TileGate {
 public:
  /// Lets these tiles begin.
  virtual void allow(Index tiles) = 0;
  /// Allows these tiles, helps with them, and returns when they are done.
  virtual void complete(Index tiles) = 0;

 protected:
  ~TileGate() = default;
};

/// for_each_tile for a pipeline: tiles begin in order as `lead`, on the calling thread, allows them, and the other
/// threads go from one to the next without meeting. `lead` must complete them all, and dispatches nothing either.
void lead_tiles(Index count, int threads, std::function<void(Index)> const& body,
                std::function<void(TileGate&)> const& lead);

}  // namespace bitkin
