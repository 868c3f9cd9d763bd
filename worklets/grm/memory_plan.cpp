#include <bitkin/core/devices.hpp>
#include <bitkin/core/limits.hpp>
#include <bitkin/core/pools.hpp>
#include <bitkin/worklets/grm/plan.hpp>
#include <bitkin/worklets/grm/staging.hpp>

#include <algorithm>

namespace bitkin::grm_detail {
namespace {

/// So that an output of pairs takes memory in proportion to the samples, however much there is.
constexpr Index most_rows_for_pairs = 16384;

/// A GPU rewrites all of C once a chunk, which favours long chunks; but streamed chunks leave the last one's product
/// uncovered by transfers. On the CPU a chunk should stay in the last-level cache. Weights take fewer rounds in longer
/// chunks.
Index preferred_chunk(GrmPlan const& plan, GenotypeSource const& source, GrmMethod method) {
  Index const samples = larger(source.num_samples, 1);
  if (!uses_tensor_cores(plan.kernel))
    return std::clamp<Index>(is_weighted(method) ? 200'000'000 / samples : 0, 16384, 65536);
  if (plan.keeps_genotypes) return 262144;
  constexpr Index streamed = 65536;
  if (!source.on_device && !is_weighted(method)) return streamed;
  constexpr Index most_genotypes = 12'000'000'000;
  // With few samples a chunk is soon done, and what each costs to begin would show.
  Index const resident = std::clamp<Index>(2'600'000'000 / samples, 1048576, 4194304);
  // Only the wgmma kernel keeps its blocks in step; the others would drift apart and stop sharing L2.
  Index const longest = plan.kernel == GrmKernel::wgmma && source.on_device ? resident : 262144;
  return std::clamp(most_genotypes / samples, streamed, longest);
}

/// What the engines allocate.
class Footprint {
 public:
  explicit Footprint(Task const& task)
      : width_(round_up(task.computed_rows().end, block_side)), method_(task.options.method) {
    GenotypeSource const& source = task.source;
    bool const simd = uses_simd(task.plan.kernel);
    bool const rows_in_place =
        task.plan.keeps_genotypes || (source.rows != nullptr && source.on_device == task.plan.on_device);
    Index const operand_bits = !simd ? task.plane_room() : method_ == GrmMethod::king ? 8 : 5;
    // A factor, a place in a round's list, and a share of a run.
    Index const for_rounds = task.weighted() ? 16 : 0;
    per_variant_ = (rows_in_place ? 0 : source.pitch()) + width_ * operand_bits / 8 + for_rounds +
                   (task.frequencies({}) != nullptr ? Index{sizeof(double)} : 0) +
                   Index{sizeof(VariantWeights)} * (simd ? 6 : 1);
    constexpr Index counters = 512;
    fixed_ = counters + width_ * Index{sizeof(Fixed)};
    if (task.plan.keeps_genotypes) fixed_ += round_up(source.num_variants * source.pitch(), 256);
    if (!uses_tensor_cores(task.plan.kernel)) fixed_ += task.tile_bytes() + task.pair_slots() * Index{sizeof(GrmPair)};
    if (task.segment_slots() > 0) {
      fixed_ += round_up(task.segment_slots() + 1, 256) * Index{sizeof(SegmentSurvey) + sizeof(std::int32_t)};
    }
  }

  Index chunks(GrmPlan const& plan) const { return plan.chunks_in_flight * plan.chunk_variants * per_variant_; }

  /// The last panel is the widest.
  Index sums(Index panel_rows) const {
    PanelSums const last{{width_ - panel_rows, width_}};
    return fixed_ + last.num_cells() * num_tallies(method_) * Index{sizeof(std::int32_t)} +
           (is_centered(method_) ? last.num_missing_terms() * Index{sizeof(Fixed)} : 0);
  }

 private:
  Index width_;
  GrmMethod method_;
  Index per_variant_ = 0;
  Index fixed_ = 0;
};

Index device_budget(GrmPlan const& plan, GrmOptions const& options, Index wanted) {
  // Kokkos has no portable way to ask a device for its free memory.
  if (plan.gpu < 0) return options.device_memory > 0 ? options.device_memory : 4096 * mebibyte;
  if (options.device_memory > 0) return options.device_memory;
  bool const reuses = uses_tensor_cores(plan.kernel) && options.workspace && options.workspace->state().gpu == plan.gpu;
  Index const held = reuses ? options.workspace->state().device_bytes : 0;
  if (wanted <= held) return held;
  return (free_gpu_memory(plan.gpu) + held + pool_usage(PoolKind::device, plan.gpu).idle_bytes) / 5 * 4;
}

/// Gives up what costs the least speed. False if nothing is left.
bool shrink_chunks(GrmPlan& plan) {
  bool const long_chunks = plan.chunk_variants > 32768;
  if (!long_chunks && plan.chunks_in_flight > 2) {
    --plan.chunks_in_flight;
  } else if (plan.chunk_variants > step_variants) {
    plan.chunk_variants = round_up(plan.chunk_variants / 2, step_variants);
  } else if (plan.chunks_in_flight > 1) {
    plan.chunks_in_flight = 1;
  } else {
    return false;
  }
  return true;
}

void choose_chunks(GrmPlan& plan, GenotypeSource const& source, GrmOptions const& options) {
  Index const variants = larger(source.num_variants, 1);
  Index const chunks = ceil_div(variants, preferred_chunk(plan, source, options.method));
  plan.chunk_variants = round_up(ceil_div(variants, chunks), step_variants);
  // With no transfers to hide, one chunk can be prepared while another is multiplied, and that is all.
  // Nor does the host get further ahead when it has to wait for each chunk's weights.
  bool const two_will_do = source.on_device || is_weighted(options.method);
  // Beside large panels, one long chunk is worth more than two short ones that overlap.
  bool const one_will_do = !uses_tensor_cores(plan.kernel) || plan.keeps_genotypes;
  Index const useful = one_will_do ? 1 : two_will_do ? smaller(chunks, 2) : chunks;
  plan.chunks_in_flight = static_cast<int>(smaller(options.streams, useful));
}

/// What a device's engine and the surveyor allocate on the host.
Index staged_bytes(Task const& task) {
  Index const lists = task.plan.chunk_variants * 32 + task.segment_slots() * Index{sizeof(SegmentSurvey)} * 2 +
                      task.pair_slots() * Index{sizeof(GrmPair)};
  if (uses_tensor_cores(task.plan.kernel)) return lists + Staging(task).pinned();
  Index const rows = task.source.on_device ? 0 : task.plan.chunk_variants * task.source.pitch();
  constexpr Index ring = 64 * mebibyte;
  return lists + rows + ring + task.tile_bytes() + task.pair_slots() * Index{sizeof(GrmPair)};
}

MemoryError too_little(Task const& task, bool on_device, Index needed, Index allowed) {
  return {concat("grm: ", task.source.num_samples, " samples"), on_device, static_cast<double>(needed), allowed};
}

/// Shortens the chunks until they leave room for the sums, and gives those the rest.
void divide(Index budget, Index most_rows, GrmPlan& plan, Task const& task) {
  Footprint const footprint(task);
  Index const least = footprint.sums(smaller(block_side, most_rows));
  // Each further panel is another pass over the genotypes, so the sums get up to three quarters. Kept genotypes make a
  // pass cheap.
  Index const share = plan.keeps_genotypes ? (budget - footprint.sums(0)) / 2 : budget / 4;
  Index const for_chunks = smaller(larger(budget - footprint.sums(most_rows), share), budget - least);
  if (footprint.chunks(plan) > for_chunks && uses_tensor_cores(plan.kernel) && !plan.keeps_genotypes) {
    // What was one chunk is about to become several.
    plan.chunks_in_flight = std::max(plan.chunks_in_flight, std::min(task.options.streams, 2));
  }
  while (footprint.chunks(plan) > for_chunks && shrink_chunks(plan)) continue;
  if (footprint.chunks(plan) + least > budget)
    throw too_little(task, plan.on_device, footprint.chunks(plan) + least, budget);

  Index const host_limit = task.options.host_memory;
  while (plan.on_device && host_limit > 0 && staged_bytes(task) > host_limit) {
    if (!shrink_chunks(plan)) throw too_little(task, false, staged_bytes(task), host_limit);
  }
  plan.panel_rows = most_rows;
  while (footprint.chunks(plan) + footprint.sums(plan.panel_rows) > budget) plan.panel_rows -= block_side;
  plan.working_bytes = footprint.chunks(plan) + footprint.sums(plan.panel_rows);
  plan.host_bytes = plan.on_device ? staged_bytes(task) : plan.working_bytes;
}

}  // namespace

GrmPlan fitted_into_memory(Task task) {
  GrmPlan& plan = task.plan;
  GenotypeSource const& source = task.source;
  GrmOptions const& options = task.options;
  Range const rows = task.computed_rows();
  Index const all_rows = round_up(rows.size(), block_side);
  Index const most_rows = task.output.pairs ? smaller(all_rows, most_rows_for_pairs) : all_rows;

  choose_chunks(plan, source, options);
  Footprint const streamed(task);
  Index const least = streamed.sums(smaller(block_side, all_rows));
  Index const genotypes = source.num_variants * source.pitch();
  Index const wanted = streamed.sums(most_rows) + streamed.chunks(plan) + (most_rows < all_rows ? genotypes : 0);
  Index const budget = plan.on_device            ? device_budget(plan, options, wanted)
                       : options.host_memory > 0 ? options.host_memory
                                                 : smaller(larger(1024 * mebibyte, 2 * least), usable_memory());
  divide(budget, most_rows, plan, task);
  if (plan.panel_rows < all_rows && uses_tensor_cores(plan.kernel) && !source.on_device &&
      genotypes <= smaller(budget / 5 * 2, budget - 2 * least - streamed.chunks(plan))) {
    plan.keeps_genotypes = true;
    choose_chunks(plan, source, options);
    divide(budget, most_rows, plan, task);
  }
  for (Index row = rows.begin; row < rows.end; row = task.panel_from(row).end) ++plan.panels;
  return plan;
}

}  // namespace bitkin::grm_detail
