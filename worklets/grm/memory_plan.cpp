#include <bitkin/core/devices.hpp>
#include <bitkin/core/pools.hpp>
#include <bitkin/worklets/grm/engine.hpp>
#include <bitkin/worklets/grm/plan.hpp>

#include <algorithm>

namespace bitkin::grm_detail {
namespace {

constexpr Index mebibyte = Index{1} << 20;

/// So that an output of pairs takes memory in proportion to the samples, however much there is.
constexpr Index most_rows_for_pairs = 16384;

/// A GPU rewrites all of C once a chunk, which favours long chunks; but streamed chunks leave the last one's product
/// uncovered by transfers. On the CPU a chunk should stay in the last-level cache. Weights take fewer rounds in longer
/// chunks.
Index preferred_chunk(GrmPlan const& plan, GenotypeSource const& source, GrmMethod method) {
  Index const samples = larger(source.num_samples, 1);
  if (!uses_tensor_cores(plan.kernel))
    return std::clamp<Index>(is_weighted(method) ? 200'000'000 / samples : 0, 16384, 65536);
  constexpr Index streamed = 65536;
  if (!source.on_device && !is_weighted(method)) return streamed;
  constexpr Index most_genotypes = 12'000'000'000;
  // Only the wgmma kernel keeps its blocks in step; the others would drift apart and stop sharing L2.
  Index const longest = plan.kernel == GrmKernel::wgmma && source.on_device ? 1048576 : 262144;
  return std::clamp(most_genotypes / samples, streamed, longest);
}

/// What the engines allocate.
class Footprint {
 public:
  explicit Footprint(Task const& task)
      : width_(round_up(task.source.num_samples, block_side)), method_(task.options.method) {
    GenotypeSource const& source = task.source;
    bool const simd = uses_simd(task.plan.kernel);
    bool const rows_in_place = source.rows != nullptr && source.on_device == task.plan.on_device;
    Index const operand_bits = !simd ? planes_of(method_).count : method_ == GrmMethod::king ? 8 : 5;
    // A factor, a place in a round's list, and a share of a run.
    Index const for_rounds = task.weighted() ? 16 : 0;
    per_variant_ = (rows_in_place ? 0 : source.pitch()) + width_ * operand_bits / 8 + for_rounds +
                   (task.frequencies({}) != nullptr ? Index{sizeof(double)} : 0) +
                   Index{sizeof(VariantWeights)} * (simd ? 6 : 1);
    constexpr Index counters = 512;
    fixed_ = counters + width_ * Index{sizeof(Fixed)};
    if (!uses_tensor_cores(task.plan.kernel)) fixed_ += task.tile_bytes() + task.pair_slots() * Index{sizeof(GrmPair)};
    if (task.segment_slots() > 0) {
      fixed_ += round_up(task.segment_slots() + 1, 256) * Index{sizeof(SegmentSurvey) + sizeof(std::int32_t)};
    }
  }

  Index width() const { return width_; }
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

}  // namespace

void fit_into_memory(GrmPlan& plan, GenotypeSource const& source, GrmOutput const& output, GrmOptions const& options) {
  Footprint const footprint({source, output, options, plan});
  Index const variants = larger(source.num_variants, 1);
  Index const chunks = ceil_div(variants, preferred_chunk(plan, source, options.method));
  plan.chunk_variants = round_up(ceil_div(variants, chunks), step_variants);
  // With no transfers to hide, one chunk can be prepared while another is multiplied, and that is all.
  // Nor does the host get further ahead when it has to wait for each chunk's weights.
  bool const two_will_do = source.on_device || is_weighted(options.method);
  Index const useful = !uses_tensor_cores(plan.kernel) ? 1 : two_will_do ? smaller(chunks, 2) : chunks;
  plan.chunks_in_flight = static_cast<int>(smaller(options.streams, useful));

  Index const most_rows = output.pairs ? smaller(footprint.width(), most_rows_for_pairs) : footprint.width();
  Index const whole = footprint.sums(most_rows);
  Index const least = footprint.sums(smaller(block_side, footprint.width()));
  Index const budget = plan.on_device            ? device_budget(plan, options, whole + footprint.chunks(plan))
                       : options.host_memory > 0 ? options.host_memory
                                                 : smaller(larger(1024 * mebibyte, 2 * least), physical_memory());

  // Each further panel is another pass over the genotypes, so the sums get up to three quarters.
  Index const for_chunks = smaller(larger(budget - whole, budget / 4), budget - least);
  if (footprint.chunks(plan) > for_chunks && uses_tensor_cores(plan.kernel)) {
    // What was one chunk is about to become several.
    plan.chunks_in_flight = std::max(plan.chunks_in_flight, std::min(options.streams, 2));
  }
  while (footprint.chunks(plan) > for_chunks) {
    if (shrink_chunks(plan)) continue;
    if (footprint.chunks(plan) + least <= budget) break;
    throw InputError(concat(
        "grm: ", source.num_samples, " samples need at least ", ceil_div(footprint.chunks(plan) + least, mebibyte),
        " MiB of ", plan.on_device ? "device" : "host", " memory, and ", budget / mebibyte, " MiB may be used"));
  }

  Index rows = most_rows;
  while (footprint.chunks(plan) + footprint.sums(rows) > budget) rows -= block_side;
  if (rows < footprint.width() && rows > options.tile) rows -= rows % options.tile;
  plan.panel_rows = rows;
  plan.working_bytes = footprint.chunks(plan) + footprint.sums(rows);
}

}  // namespace bitkin::grm_detail
