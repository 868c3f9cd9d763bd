#include "worklets/grm/buffers.hpp"

#include "worklets/genotype/chunks.hpp"

namespace bitkin::grm_detail {
namespace {

PanelSums take_sums(Task const& task, detail::Arena& arena) {
  PanelSums sums = task.widest_panel();
  sums.sample_terms = arena.take<Fixed>(sums.width());
  sums.heavy_squares = arena.take<Fixed>(task.weighted() ? sums.width() : 0);
  sums.counters = arena.take<std::int32_t>(sums.num_cells() * num_counters(task.options.method));
  sums.missing_terms = arena.take<Fixed>(task.centered() ? sums.num_missing_terms() : 0);
  return sums;
}

std::uint8_t* take_rows(Task const& task, detail::Arena& arena) {
  // Weighted methods flip alleles, which they cannot do in the caller's memory.
  bool const needs_none =
      task.plan.keeps_genotypes || (is_read_in_place(task.source, task.plan.on_device) && !task.weighted());
  return arena.take<std::uint8_t>(needs_none ? 0 : task.plan.chunk_variants * task.source.pitch());
}

/// The driver's host vectors: the heavy squares, the segment surveys, and one batch of pairs.
Index list_bytes(Task const& task) {
  return (task.weighted() ? task.source.num_samples * Index{sizeof(Fixed)} : 0) +
         task.segment_capacity() * Index{sizeof(SegmentSurvey) + sizeof(std::int32_t)} +
         task.pair_capacity() * Index{sizeof(GrmPair)};
}

}  // namespace

PlaneBuffers::PlaneBuffers(Task const& task, detail::Arena& arena) : sums(take_sums(task, arena)) {
  bool const is_portable = task.plan.kernel == GrmKernel::portable;
  totals = arena.take<Totals>(1);
  throttle = arena.take<ThrottleCounters>(1);
  found = arena.take<SegmentSurvey>(task.segment_capacity());
  pair_offsets = arena.take<std::int32_t>(task.segment_capacity() + 1);
  RoundLimits const limits = task.round_limits();
  list = arena.take<std::int32_t>(limits.list_entries());
  group_sizes = arena.take<std::int32_t>(max_groups);
  group_ends = arena.take<std::int32_t>(max_groups);
  round_runs = arena.take<Run>(limits.round_variants / limits.costs.granule);
  sample_calls = arena.take<SampleCalls>(task.may_screen() ? sums.width() : 0);
  candidates = arena.take<std::uint32_t>(task.may_screen() ? sums.num_cells() / 32 : 0);
  num_candidates = arena.take<Fixed>(1);
  kept_rows = arena.take<std::uint8_t>(task.plan.keeps_genotypes ? task.source.num_variants * task.source.pitch() : 0);
  tile = arena.take(is_portable ? task.tile_bytes() : 0);
  pairs = arena.take<GrmPair>(is_portable ? task.pair_capacity() : 0);
  Index const variants = task.plan.chunk_variants;
  for (int slot = 0; slot < task.plan.chunks_in_flight; ++slot) {
    slots.push_back({take_rows(task, arena), arena.take<std::uint32_t>(task.plane_words()),
                     arena.take<VariantWeights>(variants), arena.take<VariantFactor>(task.centered() ? variants : 0),
                     arena.take<double>(task.frequencies({}) != nullptr ? variants : 0),
                     arena.take<double>(task.frequencies({}) != nullptr ? variants : 0)});
  }
}

SimdBuffers::SimdBuffers(Task const& task, detail::Arena& arena)
    : sums(take_sums(task, arena)), rows(take_rows(task, arena)) {
  Index const variants = task.plan.chunk_variants;
  strip_bytes =
      variants * (task.options.method == GrmMethod::king ? max_planes * plane_operand_bytes : dosage_operand_bytes);
  operands = arena.take<std::uint8_t>(sums.width() / strip_samples * strip_bytes);
  gathered = arena.take<std::uint32_t>(task.centered() ? sums.width() * variants / 32 : 0);
  tile = arena.take(task.output.callback ? task.tile_bytes() : 0);
  weights = arena.take<VariantWeights>(variants);
  factors = arena.take<VariantFactor>(variants);
  tables = arena.take<TermTable>(variants);
  list = arena.take<std::int32_t>(max(task.round_limits().list_entries(), variants));
  if (task.options.method == GrmMethod::king) sums.listed_calls = arena.take<ListedCalls>(sums.width());
  every_variant = arena.take<std::uint16_t>(variants);
}

DosageBuffers::DosageBuffers(Task const& task, detail::Arena& arena) : sums(task.widest_panel()) {
  sums.dosage_sums = arena.take<double>(sums.num_cells());
  sums.counters = arena.take<std::int32_t>(task.weighted() ? sums.num_cells() : 0);
  chunk = {task.source.num_samples, task.plan.chunk_variants};
  Index const padded = padded_samples(chunk.num_samples);
  chunk.dosages = arena.take<float>(chunk.num_variants * chunk.num_samples);
  chunk.weights = arena.take<DosageWeights>(chunk.num_variants);
  chunk.z = arena.take<double>(chunk.num_variants * padded);
  chunk.missing = arena.take<std::uint64_t>(chunk.mask_words() * padded);
  found = arena.take<SegmentSurvey>(task.plan.on_device ? task.segment_capacity() : 0);
  pair_offsets = arena.take<std::int32_t>(task.plan.on_device ? task.segment_capacity() + 1 : 0);
  tile = arena.take(task.output.callback && !task.plan.on_device ? task.tile_bytes() : 0);
}

PinnedSizes::PinnedSizes(Task const& task) {
  static_assert(max_pairs * Index{sizeof(GrmPair)} <= ring_piece_bytes, "a piece holds a batch of pairs");
  upload =
      task.uses_dosages() ? dosage_ring_bytes(task.source) : upload_ring_bytes(task.source, task.plan.chunk_variants);
  tiles = task.output.callback ? 2 * task.tile_bytes() : ring_pieces * min(task.tile_bytes(), ring_piece_bytes);
  pairs = task.pair_capacity() * Index{sizeof(GrmPair)};
  // The offsets of the groups and the runs, for more rounds than two chunks usually have.
  rounds = task.has_rounds() ? Index{32} * max_groups * Index{sizeof(std::int32_t) + sizeof(Run)} : 0;
}

Index arena_bytes(Task const& task) {
  detail::Arena arena;
  task.uses_dosages()           ? void(DosageBuffers(task, arena))
  : uses_simd(task.plan.kernel) ? void(SimdBuffers(task, arena))
                                : void(PlaneBuffers(task, arena));
  return arena.used();
}

Index working_bytes(Task const& task) { return arena_bytes(task) + (task.plan.on_device ? 0 : list_bytes(task)); }

Index staging_bytes(Task const& task) {
  PinnedSizes const pinned(task);
  if (uses_tensor_cores(task.plan.kernel))
    return list_bytes(task) + max(max(pinned.upload, pinned.tiles), pinned.pairs) + pinned.rounds;
  Index const rows = task.source.rows != nullptr ? 0 : task.plan.chunk_variants * task.source.pitch();
  constexpr Index transfer_rings = 64 * mebibyte;
  return list_bytes(task) + rows + task.tile_bytes() + transfer_rings;
}

}  // namespace bitkin::grm_detail
