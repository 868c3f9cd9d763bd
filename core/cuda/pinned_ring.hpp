#pragma once

#include <bitkin/core/cuda/runtime.hpp>

#include <deque>
#include <functional>

namespace bitkin::cuda {

/// A little pinned memory through which pageable data crosses the link: the host works on one piece while the GPU works
/// on others. Pinning costs more than copying, so one ring serves any amount of data, both ways. One thread drives it.
class PinnedRing {
 public:
  using Step = std::function<void(std::byte* piece)>;

  /// Makes room for at least `bytes` in flight. Nothing may be in flight.
  void reserve(Index bytes);

  /// Has `fill` write `bytes` to a piece, then enqueues their copy to `device`.
  void upload(void* device, Index bytes, cudaStream_t stream, Step const& fill);

  /// Has `enqueue` put work on `stream` that writes `bytes` to a piece. `consume` gets the piece during a later call on
  /// this ring; pieces are consumed in the order in which they were asked for.
  void download(Index bytes, cudaStream_t stream, Step const& enqueue, Step consume);

  /// Waits for and consumes all that is in flight.
  void drain();

  /// Forgets what is in flight, after the caller has waited for its streams.
  void abandon() noexcept;

 private:
  struct Piece {
    Range place;
    Event done;
    Step consume;
  };

  Range make_room(Index bytes);
  void send_off(Range place, cudaStream_t stream, Step consume);
  void retire_oldest();

  PinnedBytes memory_;
  Index capacity_ = 0;
  std::deque<Piece> in_flight_;
};

}  // namespace bitkin::cuda
