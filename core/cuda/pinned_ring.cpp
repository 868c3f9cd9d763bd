#include "core/cuda/pinned_ring.hpp"

#include "core/cuda/tile_pipeline.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/errors.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

namespace bitkin::cuda {
namespace {

constexpr Index alignment = 256;
constexpr Index max_slots = 8;

/// A transfer cut into pieces, each of which is one PCIe copy and a whole number of tiles for the host threads.
class Pieces {
 public:
  Pieces(PinnedRing::Tiling const& tiling, Index capacity) : tiling_(tiling) {
    if (4 * round_up(tiling.tile_bytes, alignment) > capacity) {
      throw Error("PinnedRing: tiles of {} bytes are too large for a ring of {}", tiling.tile_bytes, capacity);
    }
    // PCIe is idle while the first piece is filled, which favours small pieces, and between copies, which does not.
    Index const wanted = min(max(tiling.bytes / 16, Index{512} << 10), capacity / max_slots);
    tiles_per_piece_ = max(wanted / tiling.tile_bytes, 1);
    slots_ = min(capacity / round_up(piece_bytes(), alignment), max_slots);
    places_.resize(ceil_div(tiling.bytes, piece_bytes()));
  }

  Index count() const { return static_cast<Index>(places_.size()); }
  /// How many pieces may be in flight.
  Index slots() const { return slots_; }
  Range bytes(Index piece) const { return piece_of({0, tiling_.bytes}, piece_bytes(), piece); }
  Index tiles_through(Index piece) const { return (piece + 1) * tiles_per_piece_; }
  void place(Index piece, std::byte* pinned) { places_[piece] = pinned; }

  void run(PinnedRing::TileStep const& step, std::function<void(TileGate&)> const& lead) const {
    auto const on_tile = [&](Index tile) {
      step(piece_of({0, tiling_.bytes}, tiling_.tile_bytes, tile),
           places_[tile / tiles_per_piece_] + tile % tiles_per_piece_ * tiling_.tile_bytes);
    };
    run_tile_pipeline(ceil_div(tiling_.bytes, tiling_.tile_bytes), tiling_.threads, on_tile, lead);
  }

 private:
  Index piece_bytes() const { return tiles_per_piece_ * tiling_.tile_bytes; }

  PinnedRing::Tiling tiling_;
  Index tiles_per_piece_ = 1;
  Index slots_ = 0;
  std::vector<std::byte*> places_;
};

}  // namespace

PinnedRing::~PinnedRing() {
  for (Piece const& piece : in_flight_) cudaEventSynchronize(piece.done.get());
}

void PinnedRing::reserve(Index bytes, std::optional<cudaStream_t> stream) {
  if (bytes <= capacity_) return;
  memory_ = {};
  capacity_ = 0;
  memory_ = PooledBytes(PoolKind::pinned, bytes, current_gpu(), stream);
  capacity_ = bytes;
}

void PinnedRing::upload(std::byte* device, Tiling const& tiling, cudaStream_t stream, TileStep const& fill) {
  // Pending `consume` callbacks run now, since they must not run inside the parallel region.
  while (std::any_of(in_flight_.begin(), in_flight_.end(), [](Piece const& piece) { return bool(piece.consume); })) {
    retire_oldest();
  }
  Pieces pieces(tiling, capacity_);
  pieces.run(fill, [&](TileGate& gate) {
    // While this thread sends one piece, the others fill the next ones.
    Index const ahead = min(2, pieces.slots() - 3);
    for (Index p = 0; p < pieces.count() + ahead; ++p) {
      if (p < pieces.count()) {
        pieces.place(p, address(open(pieces.bytes(p).size())));
        gate.allow(pieces.tiles_through(p));
      }
      if (p < ahead) continue;
      Piece const& filled = before_newest(min(p, pieces.count() - 1) - (p - ahead));
      gate.complete(pieces.tiles_through(p - ahead));
      enqueue_copy(device + pieces.bytes(p - ahead).begin, address(filled), filled.place.size(), stream);
      record(filled.done, stream);
    }
  });
}

void PinnedRing::send(void* device, void const* host, Index bytes, cudaStream_t stream) {
  Piece const& piece = open(bytes);
  std::memcpy(address(piece), host, bytes);
  enqueue_copy(device, address(piece), bytes, stream);
  record(piece.done, stream);
}

void PinnedRing::download(std::byte const* device, Tiling const& tiling, cudaStream_t stream, TileStep const& take) {
  drain();
  Pieces pieces(tiling, capacity_);
  pieces.run(take, [&](TileGate& gate) {
    // The GPU writes to half of the ring while the host empties the other half.
    Index const ahead = max(pieces.slots() / 2, 1);
    for (Index p = 0; p < pieces.count() + ahead; ++p) {
      if (p < pieces.count()) {
        auto const enqueue = [&](std::byte* piece) {
          pieces.place(p, piece);
          enqueue_copy(piece, device + pieces.bytes(p).begin, pieces.bytes(p).size(), stream);
        };
        receive(pieces.bytes(p).size(), stream, enqueue,
                [&gate, tiles = pieces.tiles_through(p)](std::byte*) { gate.complete(tiles); });
      }
      if (p < ahead) continue;
      wait(before_newest(min(p, pieces.count() - 1) - (p - ahead)).done);
      gate.allow(pieces.tiles_through(p - ahead));
    }
    drain();
  });
}

void PinnedRing::receive(Index bytes, cudaStream_t stream, Step const& enqueue, Step consume) {
  Piece const& piece = open(bytes, std::move(consume));
  enqueue(address(piece));
  record(piece.done, stream);
}

void PinnedRing::drain() {
  while (!in_flight_.empty()) retire_oldest();
}

void PinnedRing::release_after(cudaStream_t stream) {
  memory_.release_after(stream);
  abandon();
  memory_ = {};
  capacity_ = 0;
}

void PinnedRing::abandon() noexcept { in_flight_.clear(); }

PinnedRing::Piece& PinnedRing::open(Index bytes, Step consume) {
  if (bytes > capacity_) throw Error("PinnedRing: a piece of {} bytes exceeds the ring's {}", bytes, capacity_);
  Index begin = in_flight_.empty() ? 0 : round_up(in_flight_.back().place.end, alignment);
  if (begin + bytes > capacity_) begin = 0;
  Range const place{begin, begin + bytes};
  auto const overlaps = [&](Piece const& piece) {
    return piece.place.begin < place.end && place.begin < piece.place.end;
  };
  while (std::any_of(in_flight_.begin(), in_flight_.end(), overlaps)) retire_oldest();
  return in_flight_.emplace_back(Piece{place, make_event(), std::move(consume)});
}

void PinnedRing::retire_oldest() {
  Piece const piece = std::move(in_flight_.front());
  in_flight_.pop_front();
  wait(piece.done);
  if (piece.consume) piece.consume(address(piece));
}

}  // namespace bitkin::cuda
