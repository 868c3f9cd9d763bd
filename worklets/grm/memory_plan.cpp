#include "worklets/genotype/memory_budget.hpp"
#include "worklets/grm/buffers.hpp"
#include "worklets/grm/plan.hpp"

#include <algorithm>

namespace bitkin::grm_detail {
namespace {

/// Keeps the memory for an output of pairs linear in the number of samples, even when more memory is available.
constexpr Index max_rows_for_pairs = 16384;

/// A GPU rewrites all of C for each chunk, which favours long chunks, but when chunks are streamed no transfer overlaps
/// the product of the last one. On a CPU a chunk should stay in the last-level cache. Rounds have less padding in
/// longer chunks.
Index preferred_chunk(GrmPlan const& plan, GenotypeSource const& source, GrmMethod method) {
  Index const samples = max(source.num_samples, 1);
  if (!uses_tensor_cores(plan.kernel))
    return std::clamp<Index>(is_centered(method) ? 200'000'000 / samples : 0, 16384, 65536);
  if (plan.keeps_genotypes) return 262144;
  constexpr Index streamed = 65536;
  if (!source.on_device && !is_weighted(method)) return streamed;
  constexpr Index max_genotypes = 12'000'000'000;
  // With few samples a chunk finishes quickly, so it must be long to amortize its fixed overhead.
  Index const resident = std::clamp<Index>(2'600'000'000 / samples, 1048576, 4194304);
  // Only the wgmma kernel keeps its thread blocks synchronized. The others would drift apart and stop sharing L2.
  Index const longest = plan.kernel == GrmKernel::wgmma && source.on_device ? resident : 262144;
  return std::clamp(max_genotypes / samples, streamed, longest);
}

/// It depends on neither memory nor threads, because it fixes the order of additions.
Index dosage_chunk(GrmPlan const& plan, GenotypeSource const& source) {
  Index const variants = (plan.on_device ? Index{1} << 25 : Index{1} << 22) / max(source.num_samples, 1);
  return min(std::clamp<Index>(variants / 256 * 256, 256, plan.on_device ? 4096 : 1024), max(source.num_variants, 1));
}

void choose_chunks(GrmPlan& plan, GenotypeSource const& source, GrmOptions const& options) {
  Index const variants = max(source.num_variants, 1);
  Index const chunks = ceil_div(variants, preferred_chunk(plan, source, options.method));
  plan.chunk_variants = round_up(ceil_div(variants, chunks), step_variants);
  // Without transfers to hide, two chunks are enough: one is prepared while the other is multiplied. The host also
  // cannot run further ahead when it has to wait for each chunk's weights.
  bool const two_suffice = source.on_device || is_weighted(options.method);
  // When large panels take most of the memory, one long chunk is faster than two short ones that overlap.
  bool const one_suffices = !uses_tensor_cores(plan.kernel) || plan.keeps_genotypes;
  Index const useful = one_suffices ? 1 : two_suffice ? min(chunks, 2) : chunks;
  plan.chunks_in_flight = static_cast<int>(min(options.streams, useful));
}

/// The height of the tallest panel that is useful.
Index max_panel_rows(Task const& task) {
  Index const all_rows = round_up(task.computed_rows().size(), block_side);
  return task.output.pairs ? min(all_rows, max_rows_for_pairs) : all_rows;
}

/// The working memory with the task's chunks and panels of this height.
Index bytes_with(Task task, Index panel_rows) {
  task.plan.panel_rows = panel_rows;
  return working_bytes(task);
}

/// The working memory without the chunk buffers.
Index bytes_of_sums(Task task, Index panel_rows) {
  task.plan.chunk_variants = 0;
  return bytes_with(task, panel_rows);
}

Index bytes_of_chunks(Task const& task) { return bytes_with(task, 0) - bytes_of_sums(task, 0); }

MemoryError memory_error(Task const& task, bool on_device, Index needed, Index allowed) {
  return {fmt::format("grm: {} samples", task.source.num_samples), on_device, static_cast<double>(needed), allowed};
}

/// Shortens the chunks until they leave enough memory for the sums.
void fit_chunks(Task& task, Index budget) {
  GrmPlan& plan = task.plan;
  Index const max_rows = max_panel_rows(task);
  Index const min_sums = bytes_of_sums(task, min(block_side, max_rows));
  // Each extra panel is another pass over the genotypes, so the sums get up to three quarters of the budget. If the
  // genotypes are kept on the device a pass is cheap, and the sums get half.
  Index const share = plan.keeps_genotypes ? (budget - bytes_of_sums(task, 0)) / 2 : budget / 4;
  Index const for_chunks = min(max(budget - bytes_of_sums(task, max_rows), share), budget - min_sums);
  if (bytes_of_chunks(task) > for_chunks && uses_tensor_cores(plan.kernel) && !plan.keeps_genotypes) {
    // A single chunk is about to be split into several, which should overlap.
    plan.chunks_in_flight = std::max(plan.chunks_in_flight, std::min(task.options.streams, 2));
  }
  while (bytes_of_chunks(task) > for_chunks && shrink(plan)) continue;
  Index const host_limit = task.options.host_memory;
  while (plan.on_device && host_limit > 0 && staging_bytes(task) > host_limit) {
    if (!shrink(plan)) throw memory_error(task, false, staging_bytes(task), host_limit);
  }
}

}  // namespace

GrmPlan with_panels(Task task, Index budget) {
  GrmPlan& plan = task.plan;
  plan.panel_rows = max_panel_rows(task);
  Index const needed = bytes_with(task, min(block_side, plan.panel_rows));
  if (needed > budget) throw memory_error(task, plan.on_device, needed, budget);
  while (working_bytes(task) > budget) plan.panel_rows -= block_side;
  plan.working_bytes = working_bytes(task);
  plan.host_bytes = plan.on_device ? staging_bytes(task) : plan.working_bytes;
  Range const rows = task.computed_rows();
  for (Index row = rows.begin; row < rows.end; row = task.panel_from(row).end) ++plan.panels;
  return plan;
}

GrmPlan fitted_into_memory(Task task) {
  GenotypeSource const& source = task.source;
  Index const all_rows = round_up(task.computed_rows().size(), block_side);
  Index const max_rows = max_panel_rows(task);
  if (task.uses_dosages()) {
    task.plan.chunk_variants = dosage_chunk(task.plan, source);
    if (Index const limit = task.options.host_memory; task.plan.on_device && limit > 0 && staging_bytes(task) > limit)
      throw memory_error(task, false, staging_bytes(task), limit);
    return with_panels(task, memory_budget(task.plan, task.options, bytes_with(task, min(block_side, all_rows)),
                                           bytes_with(task, max_rows)));
  }
  choose_chunks(task.plan, source, task.options);
  Index const min_sums = bytes_of_sums(task, min(block_side, all_rows));
  Index const genotypes = source.num_variants * source.pitch();
  Index const wanted = bytes_with(task, max_rows) + (max_rows < all_rows ? genotypes : 0);
  Index const budget = memory_budget(task.plan, task.options, min_sums, wanted);
  fit_chunks(task, budget);
  bool const takes_several_passes = max_rows < all_rows || bytes_with(task, all_rows) > budget;
  if (takes_several_passes && uses_tensor_cores(task.plan.kernel) && !source.on_device &&
      genotypes <= min(budget / 5 * 2, budget - 2 * min_sums - bytes_of_chunks(task))) {
    task.plan.keeps_genotypes = true;
    choose_chunks(task.plan, source, task.options);
    fit_chunks(task, budget);
  }
  return with_panels(task, budget);
}

}  // namespace bitkin::grm_detail
