#pragma once

// All the memory of a call. The plan measures these layouts on an empty arena, and the engine lays them out in one
// block, so the two cannot disagree.

#include "core/array/arena.hpp"
#include "worklets/grm/engine.hpp"
#include "worklets/grm/shapes.hpp"
#include "worklets/grm/simd/simd_kernel.hpp"

namespace bitkin::grm_detail {

/// The arrays of the portable and tensor-core kernels.
struct PlaneBuffers {
  /// Of one chunk in flight.
  struct Slot {
    std::uint8_t* rows;
    std::uint32_t* planes;
    VariantWeights* weights;
    VariantFactor* factors;
    double* frequencies;
  };

  PlaneBuffers(Task const& task, detail::Arena& arena);

  PanelSums sums;
  Totals* totals;
  ThrottleCounters* throttle;
  SegmentSurvey* found;
  std::int32_t* pair_offsets;
  std::int32_t* round_variants;
  Run* round_runs;
  std::uint8_t* kept_rows;
  /// For the portable kernel alone. The others write results straight to pinned memory.
  std::byte* tile;
  GrmPair* pairs;
  std::vector<Slot> slots;
};

/// The arrays of the SIMD kernels.
struct SimdBuffers {
  SimdBuffers(Task const& task, detail::Arena& arena);

  PanelSums sums;
  std::uint8_t* rows;
  /// The operands of one strip of samples take this much.
  Index strip_bytes;
  std::uint8_t* operands;
  /// For each sample, a bit for each variant of the chunk.
  std::uint32_t* missing;
  std::byte* tile;
  VariantWeights* weights;
  VariantFactor* factors;
  TermTable* missing_tables;
  TermTable* sample_tables;
  std::uint16_t* every_variant;
};

/// The bytes of pinned memory through which the tensor-core pipeline moves each kind of data.
struct PinnedSizes {
  explicit PinnedSizes(Task const& task);

  /// These three share a ring.
  Index upload;
  Index tiles;
  Index pairs;
  Index rounds;
  Index factors;
};

/// The size of the block for the arrays of the task's kernel.
Index block_bytes(Task const& task);
/// What counts against the memory budget: the block, and on a CPU the driver's lists too.
Index working_bytes(Task const& task);
/// What a call on a device allocates on the host.
Index staging_bytes(Task const& task);

/// The layout in a block of block_bytes(task).
template <class Buffers>
Buffers buffers_in(std::byte* block, Task const& task) {
  detail::Arena arena(block);
  return {task, arena};
}

}  // namespace bitkin::grm_detail
