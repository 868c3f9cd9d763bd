#include "worklets/product/plan.hpp"

#include "core/system/limits.hpp"
#include "worklets/genotype/chunks.hpp"
#include "worklets/genotype/memory_budget.hpp"

#include <algorithm>

namespace bitkin::product_detail {
namespace {

constexpr genotype_detail::ArgumentCheck require{"GenotypeOperator"};

/// The host's copies of the variants' statistics, and of the sums of the first pass.
Index statistics_bytes(Task const& task) {
  return task.source.num_variants * Index{sizeof(VariantScale) + 2 * sizeof(double)} + bytes_of<SurveyArrays>(task);
}

Index working_bytes(Task const& task) {
  return bytes_of<KeptArrays>(task) + max(bytes_of<SurveyArrays>(task), bytes_of<PassArrays>(task, task.plan.columns)) +
         (task.plan.on_device ? 0 : statistics_bytes(task));
}

/// Keeping the genotypes saves more time than wide passes do.
bool fit(Task& task, Index budget) {
  ProductPlan& plan = task.plan;
  auto const fits_with_columns = [&](Index fewest) {
    for (plan.columns = max_columns; plan.columns > fewest && working_bytes(task) > budget;) plan.columns /= 2;
    return working_bytes(task) <= budget;
  };
  plan.keeps_genotypes = true;
  plan.chunk_variants = max(task.source.num_variants, 1);
  if (fits_with_columns(task.reads_in_place() ? 1 : 8)) return true;
  if (task.reads_in_place()) return false;
  plan.keeps_genotypes = false;
  Index const chunk_bytes = min(budget / 4, (plan.on_device ? 256 : 32) * mebibyte);
  plan.chunk_variants = std::clamp<Index>(chunk_bytes / max(task.row_bytes(), 1), 1, plan.chunk_variants);
  while (!fits_with_columns(1) && plan.chunk_variants > 1) plan.chunk_variants /= 2;
  return fits_with_columns(1);
}

}  // namespace

bool Task::reads_in_place() const {
  return !plan.uses_dosages && genotype_detail::is_read_in_place(source, plan.on_device);
}

Index Task::unpacked_variants() const {
  // On a CPU they should stay in the cache.
  return min(((plan.on_device ? 64 : 2) << 20) / max(source.num_samples, 1) + 16, plan.chunk_variants);
}

Index Task::ring_bytes() const {
  return genotype_detail::ring_pieces * max(round_up(row_bytes(), 256), genotype_detail::ring_piece_bytes);
}

Task make_task(genotype_detail::SpaceFacts const& space, GenotypeSource const& source, ProductOptions const& options) {
  check_source(require, source);
  Task task{source, options.scaling, options.frequencies, options.threads};
  if (task.frequencies.empty() && source.frequencies) task.frequencies = source.frequencies->given;
  require(task.frequencies.empty() || static_cast<Index>(task.frequencies.size()) == source.num_variants,
          "there are {} frequencies for {} variants", task.frequencies.size(), source.num_variants);
  for (double const p : task.frequencies)
    require(!(p < 0 || p > 1 || (p > 0 && p < 1e-15)), "a frequency is {:g}; expected 0, or 1e-15 to 1", p);

  std::vector<void const*> const device_data(source.on_device ? 1 : 0, source.rows);
  ProductPlan& plan = task.plan;
  plan = {source.read_dosages ? choose_blas_device(require, space, options, device_data)
                              : choose_device(require, space, options, device_data),
          bool(source.read_dosages)};
  DeviceOptions limits = options;
  limits.workspace.reset();
  Index const budget = plan.on_device            ? genotype_detail::memory_budget(plan, limits, 0, 1)
                       : options.host_memory > 0 ? options.host_memory
                                                 : usable_memory() / 2;
  std::string const subject =
      fmt::format("GenotypeOperator: {} samples with {} variants", source.num_samples, source.num_variants);
  if (!fit(task, budget)) throw MemoryError(subject, plan.on_device, static_cast<double>(working_bytes(task)), budget);
  plan.working_bytes = working_bytes(task);
  plan.host_bytes = plan.on_device ? statistics_bytes(task) + task.ring_bytes() : plan.working_bytes;
  if (options.host_memory > 0 && plan.host_bytes > options.host_memory)
    throw MemoryError(subject, false, static_cast<double>(plan.host_bytes), options.host_memory);
  return task;
}

KeptArrays::KeptArrays(Task const& task, detail::Arena& arena)
    : chunk(arena.take(task.reads_in_place() ? 0 : task.plan.chunk_variants * task.row_bytes())),
      scales(arena.take<VariantScale>(task.source.num_variants)) {}

SurveyArrays::SurveyArrays(Task const& task, detail::Arena& arena) {
  Index const variants = task.plan.uses_dosages ? 0 : task.plan.chunk_variants;
  Index const samples = round_up(max(task.source.num_samples, 1), samples_per_word);
  given = arena.take<double>(static_cast<Index>(task.frequencies.size()));
  squares = {arena.take<Integer>(4 * variants), 4};
  segments = min(ceil_div(Index{1} << 20, samples), ceil_div(variants, 256));
  sums = {arena.take<Integer>(segments * samples), samples};
}

PassArrays::PassArrays(Task const& task, Index columns, detail::Arena& arena) {
  Index const n = task.source.num_samples;
  Index const m = task.source.num_variants;
  Index const integers = task.plan.uses_dosages ? 0 : columns;
  samples = {arena.take<double>(n * columns), columns};
  variants = {arena.take<double>(m * columns), columns};
  of_samples = {arena.take<Integer>(n * integers), columns};
  of_dosages = {arena.take<Integer>(m * integers), columns};
  of_missing = {arena.take<Integer>(m * integers), columns};
  slices = arena.take(
      integers > 0 && uses_tensor_cores(task.plan.kernel) ? slice_bytes(n, task.plan.chunk_variants, columns) : 0);
  z = arena.take<double>(task.plan.uses_dosages ? task.unpacked_variants() * n : 0);
}

}  // namespace bitkin::product_detail
