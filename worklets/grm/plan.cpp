#include "worklets/grm/plan.hpp"

#include <bitkin/core/devices.hpp>

namespace bitkin::grm_detail {
namespace {

constexpr ArgumentCheck require{"grm"};

/// The size behind a raw pointer is unknown, so this can only check that the counts do not overlap the result.
void check_counts(Index num_samples, GrmOutput const& output) {
  auto const data = reinterpret_cast<std::uintptr_t>(output.data);
  auto const counts = reinterpret_cast<std::uintptr_t>(output.counts);
  bool const is_triangle = output.layout == GrmLayout::triangle;
  // The rows of two padded squares may interleave, so only their first rows are compared.
  auto const entries = static_cast<std::size_t>(is_triangle                    ? triangle_size(num_samples)
                                                : output.stride == num_samples ? num_samples * num_samples
                                                                               : num_samples);
  require(counts >= data + entries * (output.is_float ? sizeof(float) : sizeof(double)) ||
              data >= counts + entries * sizeof(std::int32_t),
          "the counts overlap the result; give them memory of their own");
}

void check_data(GenotypeSource const& source, GrmOutput const& output) {
  check_source(require, source);
  require(output.num_samples < 0 || output.num_samples == source.num_samples,
          "the output was made for {} samples, but the genotypes have {}", output.num_samples, source.num_samples);
  if (source.num_samples == 0) return;
  require(!output.whole_rows || (output.callback && output.layout == GrmLayout::triangle),
          "only a triangle's callback can take whole rows");
  require(output.counts == nullptr || !(output.pairs || output.callback),
          "`counts` goes with a result in memory; for tiles set `tiles_have_counts`, and pairs have N in any case");
  if (output.pairs) {
    require(!std::isnan(output.pairs->cutoff), "the cutoff is not a number");
    require(output.pairs->allocate || (output.pairs->take && !output.on_device),
            "the output of pairs has no place for them");
    return;
  }
  if (output.callback) return;
  require(output.data != nullptr, "the output has neither memory nor a callback");
  require(output.layout == GrmLayout::triangle || output.stride >= source.num_samples,
          "the output's rows are {} values apart; expected at least {}", output.stride, source.num_samples);
  if (output.counts != nullptr) check_counts(source.num_samples, output);
}

void check_frequencies(GenotypeSource const& source, GrmOptions const& options) {
  bool const needs_founders = options.method == GrmMethod::plink && options.frequencies.empty();
  require(!(needs_founders && source.frequencies && source.frequencies->lacks_founders),
          "no sample is a founder, and plink takes its frequencies from founders; set `nonfounders` in the filters");
  std::vector<double> const& frequencies = frequencies_of(source, options);
  auto const count = static_cast<Index>(frequencies.size());
  require(count == 0 || count == source.num_variants, "there are {} frequencies for {} variants", count,
          source.num_variants);
  for (Index v = 0; v < count; ++v) {
    double const p = frequencies[v];
    if (std::isnan(p) || p == 0 || p == 1) continue;
    require(p > 0 && p < 1, "the frequency of variant {} is {:g}; expected 0 to 1", v, p);
    require(!is_weighted(options.method) || 2 * p * (1 - p) * max_weight >= 1,
            "the frequency of variant {} is {:g}, within {:g} of 0 or 1; leave out the rarest", v, p, 0.5 / max_weight);
  }
}

/// Checks all arguments, and returns a plan that has only its device and kernel.
GrmPlan checked_choice(SpaceFacts const& space, GenotypeSource const& source, GrmOutput const& output,
                       GrmOptions const& options) {
  check_grm_options(options);
  check_data(source, output);
  check_frequencies(source, options);
  std::vector<void const*> device_data;
  if (source.on_device) device_data.push_back(source.rows);
  if (output.on_device) device_data.push_back(output.pairs ? nullptr : output.data);
  bool const uses_dosages = Task{source, output, options}.uses_dosages();
  GrmPlan plan{uses_dosages ? choose_blas_device(require, space, options, device_data)
                            : choose_device(require, space, options, device_data)};
  // Checked only on a GPU, so that a CPU run does not have to initialize the CUDA driver.
  if (output.counts != nullptr && plan.gpu >= 0)
    require(gpu_holding(output.counts) == gpu_holding(output.data),
            "the counts and the result are in different kinds of memory");
  plan.uses_dosages = uses_dosages;
  if (uses_dosages) return plan;
  plan.team_policy = plan.kernel == GrmKernel::portable || (has_shapes(plan.kernel) && space.gpu >= 0);
  if (has_shapes(plan.kernel)) {
    std::size_t const fastest = default_shape(visible_gpus().gpus[plan.gpu].capability);
    plan.shape = options.shape.empty() ? tile_shapes[fastest].name() : options.shape;
  }
  return plan;
}

}  // namespace

GrmPlan make_plan(SpaceFacts const& space, GenotypeSource const& source, GrmOutput const& output,
                  GrmOptions const& options) {
  return fitted_into_memory({source, output, options, checked_choice(space, source, output, options)});
}

GrmPlan adapt_plan(GrmPlan const& earlier, SpaceFacts const& space, GenotypeSource const& source,
                   GrmOutput const& output, GrmOptions const& options) {
  GrmPlan plan = checked_choice(space, source, output, options);
  require(plan.kernel == earlier.kernel && plan.gpu == earlier.gpu && plan.on_device == earlier.on_device &&
              plan.uses_dosages == earlier.uses_dosages && earlier.chunk_variants > 0 &&
              (plan.uses_dosages || earlier.chunk_variants % step_variants == 0) && earlier.chunks_in_flight > 0,
          "the plan was not made for this device and kernel");
  static_cast<Chunking&>(plan) = earlier;
  return with_panels({source, output, options, plan}, earlier.working_bytes);
}

WarpKernelChoice warp_kernel_choice(GrmPlan const& plan, GrmOptions const& options) {
  return {plan.kernel == GrmKernel::wmma, shape_index(plan.shape), !options.naive};
}

}  // namespace bitkin::grm_detail
