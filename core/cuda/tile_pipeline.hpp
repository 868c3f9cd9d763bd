#pragma once

#include <bitkin/core/index.hpp>

#include <functional>

namespace bitkin::cuda {

/// Lets the calling thread of run_tile_pipeline decide when tiles start.
class TileGate {
 public:
  /// Lets the first `tiles` tiles start.
  virtual void allow(Index tiles) = 0;
  /// Lets the first `tiles` tiles start, helps to run them, and returns when they are done.
  virtual void complete(Index tiles) = 0;

 protected:
  ~TileGate() = default;
};

/// Runs body(0) ... body(count - 1) as for_each_tile does, but the tiles start in order and only when `lead` allows it.
/// `lead` runs on the calling thread and must complete all tiles. The other threads go from tile to tile without a
/// barrier, which would leave PCIe idle.
void run_tile_pipeline(Index count, int threads, std::function<void(Index)> const& body,
                       std::function<void(TileGate&)> const& lead);

}  // namespace bitkin::cuda
