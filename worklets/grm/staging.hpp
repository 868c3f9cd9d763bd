#pragma once

#include <bitkin/worklets/grm/engine.hpp>

namespace bitkin::grm_detail {

/// The bytes of pinned memory through which the tensor-core pipeline moves each kind of data.
struct Staging {
  static constexpr Index piece_bytes = Index{8} << 20;
  static constexpr Index ring_pieces = 4;
  /// A chunk's rounds list each variant about five times.
  static constexpr Index lists_in_ring = 6;
  static_assert(most_pairs * Index{sizeof(GrmPair)} <= piece_bytes, "a piece holds a batch of pairs");
  static_assert(row_pitch(grm_max_samples) <= piece_bytes, "a piece holds at least one variant");

  explicit Staging(Task const& task)
      : upload(ring_pieces * round_up(smaller(task.plan.chunk_variants * task.source.pitch(), piece_bytes), 256)),
        tiles(task.output.callback ? 2 * task.tile_bytes() : ring_pieces * smaller(task.tile_bytes(), piece_bytes)),
        pairs(task.pair_slots() * Index{sizeof(GrmPair)}),
        rounds(task.weighted() ? lists_in_ring * larger(task.plan.chunk_variants, 65536) * Index{sizeof(std::int32_t)}
                               : 0),
        factors(task.weighted() ? task.plan.chunk_variants * Index{sizeof(VariantFactor)} : 0) {}

  /// The first three share a ring.
  Index pinned() const { return larger(larger(upload, tiles), pairs) + rounds + factors; }

  Index upload;
  Index tiles;
  Index pairs;
  Index rounds;
  Index factors;
};

}  // namespace bitkin::grm_detail
