#pragma once

#include "core/cuda/pool.hpp"

#include <deque>
#include <functional>

namespace bitkin::cuda {

/// A little pinned memory through which pageable data crosses the link: the host works on one piece while the GPU works
/// on others. Pinning costs more than copying, so one ring serves any amount of data, both ways. One thread drives it.
class PinnedRing {
 public:
  using Step = std::function<void(std::byte* piece)>;

  PinnedRing() = default;
  PinnedRing(PinnedRing const&) = delete;
  PinnedRing& operator=(PinnedRing const&) = delete;
  /// Waits for what is in flight, without consuming it.
  ~PinnedRing();

  /// Makes room for at least `bytes` in flight, from the current GPU's pool. Nothing may be in flight. Rather than pin
  /// more memory, it waits for some that `stream` is about to be done with.
  void reserve(Index bytes, std::optional<cudaStream_t> stream = std::nullopt);

  /// Takes or gives the bytes `tile` of a transfer at `pinned`, on any host thread.
  using TileStep = std::function<void(Range tile, std::byte* pinned)>;

  /// How the host's side of a transfer is divided. The ring must hold at least four tiles.
  struct Tiling {
    Index bytes;
    Index tile_bytes;
    int threads = 0;
  };

  /// Has `fill` write each tile, and enqueues their copy to `device`. Some may still be in flight when it returns.
  void upload(std::byte* device, Tiling const& tiling, cudaStream_t stream, TileStep const& fill);

  /// Enqueues a copy of host memory that fits the ring, and may be changed as soon as this returns.
  void send(void* device, void const* host, Index bytes, cudaStream_t stream);

  /// Has `take` read each tile of `device`, as it is after the work on `stream`.
  void download(std::byte const* device, Tiling const& tiling, cudaStream_t stream, TileStep const& take);

  /// For a result that a kernel writes: has `enqueue` put work on `stream` that writes `bytes` to a piece. `consume`
  /// gets the piece during a later call on this ring; pieces are consumed in the order in which they were asked for.
  void receive(Index bytes, cudaStream_t stream, Step const& enqueue, Step consume);

  /// Waits for and consumes all that is in flight.
  void drain();

  /// Gives the memory back without waiting, when all that is in flight is uploads on `stream`.
  void release_after(cudaStream_t stream);

  /// Forgets what is in flight, after the caller has waited for its streams.
  void abandon() noexcept;

 private:
  struct Piece {
    Range place;
    Event done;
    Step consume;
  };

  /// Room for a piece, whose event is yet to be recorded.
  Piece& open(Index bytes, Step consume = {});
  std::byte* address(Piece const& piece) const { return memory_.get() + piece.place.begin; }
  Piece const& before_newest(Index places) const { return in_flight_[in_flight_.size() - 1 - places]; }
  void retire_oldest();

  PooledBytes memory_;
  Index capacity_ = 0;
  std::deque<Piece> in_flight_;
};

}  // namespace bitkin::cuda
