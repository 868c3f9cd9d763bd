#pragma once

// All the memory of a call. The plan measures these layouts on an arena without memory, and the engine builds the same
// layouts in one allocation, so the two cannot disagree.

#include "core/array/arena.hpp"
#include "worklets/grm/dosages/weights.hpp"
#include "worklets/grm/engine.hpp"
#include "worklets/grm/shapes.hpp"
#include "worklets/grm/simd/simd_kernel.hpp"

namespace bitkin::grm_detail {

/// The arrays of the portable and tensor-core kernels.
struct PlaneBuffers {
  /// The buffers of one chunk in flight.
  struct Slot {
    std::uint8_t* rows;
    std::uint32_t* planes;
    VariantWeights* weights;
    VariantFactor* factors;
    double* frequencies;
    double* given_weights;
  };

  PlaneBuffers(Task const& task, detail::Arena& arena);

  PanelSums sums;
  Totals* totals;
  ThrottleCounters* throttle;
  SegmentSurvey* found;
  std::int32_t* pair_offsets;
  /// The sorted list, and two counters for each of its groups: one for count_groups and one for sort.
  std::int32_t* list;
  std::int32_t* group_sizes;
  std::int32_t* group_ends;
  Run* round_runs;
  /// For screening.
  SampleCalls* sample_calls;
  std::uint32_t* candidates;
  Fixed* num_candidates;
  std::uint8_t* kept_rows;
  /// Only the portable kernel uses these two. The others write results directly to pinned memory.
  std::byte* tile;
  GrmPair* pairs;
  std::vector<Slot> slots;
};

/// The arrays of the SIMD kernels.
struct SimdBuffers {
  SimdBuffers(Task const& task, detail::Arena& arena);

  PanelSums sums;
  std::uint8_t* rows;
  /// The size of the operands of one strip of samples.
  Index strip_bytes;
  std::uint8_t* operands;
  /// For each sample, a bit mask of the calls that are gathered.
  std::uint32_t* gathered;
  std::byte* tile;
  VariantWeights* weights;
  VariantFactor* factors;
  TermTable* tables;
  std::int32_t* list;
  std::uint16_t* every_variant;
};

/// The arrays for dosages, on the host or on a GPU.
struct DosageBuffers {
  DosageBuffers(Task const& task, detail::Arena& arena);

  PanelSums sums;
  DosageChunk chunk;
  SegmentSurvey* found;
  std::int32_t* pair_offsets;
  std::byte* tile;
};

/// The bytes of pinned memory through which the tensor-core pipeline moves each kind of data.
struct PinnedSizes {
  explicit PinnedSizes(Task const& task);

  /// `upload`, `tiles` and `pairs` share one ring.
  Index upload;
  Index tiles;
  Index pairs;
  Index rounds;
};

/// The size of the single allocation that holds the arrays of the task's kernel.
Index arena_bytes(Task const& task);
/// The bytes that count against the memory budget: the arena and, on a CPU, the driver's vectors.
Index working_bytes(Task const& task);
/// The host memory that a call on a device allocates.
Index staging_bytes(Task const& task);

/// Lays out the buffers in `memory`, which holds arena_bytes(task).
template <class Buffers>
Buffers buffers_in(std::byte* memory, Task const& task) {
  detail::Arena arena(memory);
  return {task, arena};
}

}  // namespace bitkin::grm_detail
