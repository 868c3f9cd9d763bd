#pragma once

#include "core/cuda/pool.hpp"

#include <deque>
#include <functional>

namespace bitkin::cuda {

/// A ring buffer of pinned memory for staging pageable data: the host fills or empties one piece while the GPU copies
/// others. Pinning costs more than copying, so one ring is reused for any amount of data, in both directions. Only one
/// thread may call it.
class PinnedRing {
 public:
  using Step = std::function<void(std::byte* piece)>;

  PinnedRing() = default;
  PinnedRing(PinnedRing const&) = delete;
  PinnedRing& operator=(PinnedRing const&) = delete;
  /// Waits for what is in flight, without consuming it.
  ~PinnedRing();

  /// Grows the ring to at least `bytes`, from the current GPU's pool. Nothing may be in flight. It waits for an idle
  /// block that `stream` is still using rather than pin more memory.
  void reserve(Index bytes, std::optional<cudaStream_t> stream = std::nullopt);

  /// Writes or reads the byte range `tile` of a transfer, which is staged at `pinned`. It runs on any host thread.
  using TileStep = std::function<void(Range tile, std::byte* pinned)>;

  /// How the host's side of a transfer is divided. The ring must hold at least four tiles.
  struct Tiling {
    Index bytes;
    Index tile_bytes;
    int threads = 0;
  };

  /// Calls `fill` for each tile, and enqueues the copies to `device`. Some may still be in flight when it returns.
  void upload(std::byte* device, Tiling const& tiling, cudaStream_t stream, TileStep const& fill);

  /// Enqueues a copy of host memory, which must fit the ring and may be modified as soon as this returns.
  void send(void* device, void const* host, Index bytes, cudaStream_t stream);

  /// Copies `device` after the work on `stream`, and calls `take` for each tile.
  void download(std::byte const* device, Tiling const& tiling, cudaStream_t stream, TileStep const& take);

  /// Receives a result: `enqueue` puts work on `stream` that writes `bytes` to a piece of the ring. A later call on
  /// this ring passes the piece to `consume`. Pieces are consumed in the order in which they were requested.
  void receive(Index bytes, cudaStream_t stream, Step const& enqueue, Step consume);

  /// Waits for and consumes all that is in flight.
  void drain();

  /// Returns the memory to the pool without waiting. Only uploads on `stream` may be in flight.
  void release_after(cudaStream_t stream);

  /// Forgets what is in flight, after the caller has waited for its streams.
  void abandon() noexcept;

 private:
  struct Piece {
    Range place;
    Event done;
    Step consume;
  };

  /// Allocates a piece, waiting for older ones that overlap it. The caller records its event.
  Piece& open(Index bytes, Step consume = {});
  std::byte* address(Piece const& piece) const { return memory_.get() + piece.place.begin; }
  Piece const& before_newest(Index places) const { return in_flight_[in_flight_.size() - 1 - places]; }
  void retire_oldest();

  PooledBytes memory_;
  Index capacity_ = 0;
  std::deque<Piece> in_flight_;
};

}  // namespace bitkin::cuda
