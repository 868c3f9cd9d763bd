#include <bitkin/core/cuda/pinned_ring.hpp>
#include <bitkin/core/errors.hpp>

#include <algorithm>
#include <utility>

namespace bitkin::cuda {

void PinnedRing::reserve(Index bytes) {
  if (bytes <= capacity_) return;
  memory_.reset();
  capacity_ = 0;
  memory_ = allocate_pinned(bytes);
  capacity_ = bytes;
}

void PinnedRing::upload(void* device, Index bytes, cudaStream_t stream, Step const& fill) {
  Range const place = make_room(bytes);
  std::byte* const piece = memory_.get() + place.begin;
  fill(piece);
  check(cudaMemcpyAsync(device, piece, bytes, cudaMemcpyHostToDevice, stream), "copying to the GPU");
  send_off(place, stream, {});
}

void PinnedRing::download(Index bytes, cudaStream_t stream, Step const& enqueue, Step consume) {
  Range const place = make_room(bytes);
  enqueue(memory_.get() + place.begin);
  send_off(place, stream, std::move(consume));
}

void PinnedRing::drain() {
  while (!in_flight_.empty()) retire_oldest();
}

void PinnedRing::abandon() noexcept { in_flight_.clear(); }

Range PinnedRing::make_room(Index bytes) {
  if (bytes > capacity_) throw Error(concat("PinnedRing: a piece of ", bytes, " bytes exceeds the ring's ", capacity_));
  constexpr Index alignment = 256;
  Index begin = in_flight_.empty() ? 0 : round_up(in_flight_.back().place.end, alignment);
  if (begin + bytes > capacity_) begin = 0;
  Range const place{begin, begin + bytes};
  auto const overlaps = [&](Piece const& piece) {
    return piece.place.begin < place.end && place.begin < piece.place.end;
  };
  while (std::any_of(in_flight_.begin(), in_flight_.end(), overlaps)) retire_oldest();
  return place;
}

void PinnedRing::send_off(Range place, cudaStream_t stream, Step consume) {
  Event done = make_event();
  record(done, stream);
  in_flight_.push_back({place, std::move(done), std::move(consume)});
}

void PinnedRing::retire_oldest() {
  Piece const piece = std::move(in_flight_.front());
  in_flight_.pop_front();
  wait(piece.done);
  if (piece.consume) piece.consume(memory_.get() + piece.place.begin);
}

}  // namespace bitkin::cuda
