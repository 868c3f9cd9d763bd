#include <bitkin/core/devices.hpp>
#include <bitkin/core/host_tiles.hpp>
#include <bitkin/worklets/grm/engine.hpp>
#include <bitkin/worklets/grm/plan.hpp>

#include <algorithm>

namespace bitkin::grm_detail {
namespace {

template <class... Parts>
void require(bool condition, Parts const&... complaint) {
  if (!condition) throw InputError(concat("grm: ", complaint...));
}

std::size_t shape_index(std::string const& name) {
  std::vector<std::string> const names = grm_shapes();
  auto const found = std::find(names.begin(), names.end(), name);
  std::string choices;
  for (std::string const& choice : names) choices += ' ' + choice;
  require(found != names.end(), "there is no shape '", name, "'; choose from", choices);
  return found - names.begin();
}

void check_options(GrmOptions const& options) {
  require(options.tile >= block_side && options.tile <= 4096 && options.tile % block_side == 0, "the tile size is ",
          options.tile, "; expected a multiple of 256 from 256 to 4096");
  require(options.streams >= 1 && options.streams <= 32, "the number of streams is ", options.streams,
          "; expected 1 to 32");
  require(options.threads >= 0 && options.device_memory >= 0 && options.host_memory >= 0,
          "threads and memory limits cannot be negative");
  require(options.rows.begin >= 0 && options.rows.size() >= 0, "the rows run from ", options.rows.begin, " to ",
          options.rows.end);
  require(options.panel_seconds >= 0, "a panel cannot take ", options.panel_seconds, " seconds");
  require(has_shapes(options.kernel) || (options.shape.empty() && !options.naive),
          "only the kernels wmma and mma have shapes and a naive form; choose one of them");
  if (!options.shape.empty()) shape_index(options.shape);
}

void check_data(GenotypeSource const& source, GrmOutput const& output) {
  require(source.num_samples >= 0 && source.num_samples <= grm_max_samples, source.num_samples,
          " samples are outside the limit of ", grm_max_samples);
  require(source.num_variants >= 0 && source.num_variants <= grm_max_variants, source.num_variants,
          " variants are outside the limit of ", grm_max_variants);
  require(output.num_samples < 0 || output.num_samples == source.num_samples, "the output was made for ",
          output.num_samples, " samples, but the genotypes have ", source.num_samples);
  if (source.num_samples == 0) return;
  require(source.num_variants == 0 || source.rows != nullptr || (source.read && !source.on_device),
          "the genotype source has neither rows nor a read function");
  require(reinterpret_cast<std::uintptr_t>(source.rows) % 32 == 0, "the genotype rows are not aligned to 32 bytes");
  require(!output.whole_rows || (output.callback && output.layout == GrmLayout::triangle),
          "only a triangle's callback can take whole rows");
  if (output.pairs) {
    require(!std::isnan(output.pairs->cutoff), "the cutoff is not a number");
    require(output.pairs->room || (output.pairs->take && !output.on_device),
            "the output of pairs has no place for them");
    return;
  }
  if (output.callback) return;
  require(output.data != nullptr, "the output has neither memory nor a callback");
  require(output.layout == GrmLayout::triangle || output.stride >= source.num_samples, "the output's rows are ",
          output.stride, " values apart; expected at least ", source.num_samples);
}

void check_frequencies(GenotypeSource const& source, GrmOptions const& options) {
  auto const count = static_cast<Index>(options.frequencies.size());
  require(count == 0 || count == source.num_variants, "there are ", count, " frequencies for ", source.num_variants,
          " variants");
  for (Index v = 0; v < count; ++v) {
    double const p = options.frequencies[v];
    if (std::isnan(p) || p == 0 || p == 1) continue;
    require(p > 0 && p < 1, "the frequency of variant ", v, " is ", p, "; expected 0 to 1");
    require(!is_weighted(options.method) || 2 * p * (1 - p) * most_weight >= 1, "the frequency of variant ", v, " is ",
            p, ", within ", 0.5 / most_weight, " of 0 or 1; leave out the rarest");
  }
}

/// The GPU that the space, the data or the options name, which must agree; -1 if none does.
int named_gpu(SpaceFacts const& space, GenotypeSource const& source, GrmOutput const& output, int asked) {
  int named = -1;
  for (int const gpu : {space.gpu, source.on_device ? gpu_holding(source.rows) : -1,
                        output.on_device && !output.pairs ? gpu_holding(output.data) : -1, asked}) {
    require(gpu < 0 || named < 0 || gpu == named, "the execution space, the data and the options name both GPU ", named,
            " and GPU ", gpu);
    named = std::max(named, gpu);
  }
  return named;
}

/// The first of `kernels` that runs here; the last if none does.
GrmKernel first_available(std::initializer_list<GrmKernel> kernels, int gpu) {
  return *std::find_if(kernels.begin(), kernels.end() - 1,
                       [&](GrmKernel kernel) { return why_unavailable(kernel, gpu).empty(); });
}

GrmPlan choose_kernel(SpaceFacts const& space, GenotypeSource const& source, GrmOutput const& output,
                      GrmOptions const& options) {
  bool const data_on_device = source.on_device || output.on_device;
  bool const needs_cpu = options.device == GrmDevice::cpu || uses_simd(options.kernel);
  bool const needs_gpu = options.device == GrmDevice::gpu || options.gpu >= 0 || uses_tensor_cores(options.kernel);
  require(!(needs_cpu && needs_gpu), "kernel ", name_of(options.kernel), " does not run on the device asked for");
  require(!(needs_cpu && data_on_device), "the CPU cannot compute on device memory; pass host Views or use the GPU");

  GrmPlan plan;
  plan.kernel = options.kernel;
  int gpu = named_gpu(space, source, output, options.gpu);
  if (plan.kernel == GrmKernel::automatic && !needs_cpu && space.is_device && space.gpu < 0) {
    plan.kernel = GrmKernel::portable;
  }
  if (!needs_cpu && plan.kernel != GrmKernel::portable && gpu < 0)
    gpu = visible_gpus().gpus.empty() ? 0 : current_gpu();
  if (plan.kernel == GrmKernel::automatic) {
    plan.kernel =
        needs_cpu ? first_available({GrmKernel::avx512, GrmKernel::avx2, GrmKernel::portable}, gpu)
        : needs_gpu || data_on_device
            ? first_available({GrmKernel::wgmma, GrmKernel::mma}, gpu)
            : first_available(
                  {GrmKernel::wgmma, GrmKernel::mma, GrmKernel::avx512, GrmKernel::avx2, GrmKernel::portable}, gpu);
  }
  if (std::string const why = why_unavailable(plan.kernel, gpu); !why.empty()) {
    throw DeviceError(options.kernel == GrmKernel::automatic
                          ? concat("cannot compute on a GPU: ", why)
                          : concat("cannot run kernel ", name_of(plan.kernel), ": ", why));
  }

  bool const portable = plan.kernel == GrmKernel::portable;
  plan.on_device = uses_tensor_cores(plan.kernel) || (portable && space.is_device && !needs_cpu);
  if (!plan.on_device && (needs_gpu || data_on_device)) {
    throw DeviceError(concat("the portable kernel runs where Kokkos does, and its execution space is ", space.name,
                             "; for a GPU choose another kernel, or use a Kokkos with CUDA or HIP"));
  }
  plan.gpu = !plan.on_device ? -1 : portable ? space.gpu : gpu;
  plan.team_policy = portable || (has_shapes(plan.kernel) && space.gpu >= 0);
  if (has_shapes(plan.kernel)) {
    std::size_t const fastest = plan.kernel == GrmKernel::wmma ? default_wmma_shape : default_mma_shape;
    plan.shape = options.shape.empty() ? tile_shapes[fastest].name() : options.shape;
  }
  return plan;
}

}  // namespace

GrmPlan make_plan(SpaceFacts const& space, GenotypeSource const& source, GrmOutput const& output,
                  GrmOptions const& options) {
  check_options(options);
  check_data(source, output);
  check_frequencies(source, options);
  GrmPlan plan = choose_kernel(space, source, output, options);
  int const threads = plan.kernel == GrmKernel::portable ? space.host_concurrency : host_threads(options.threads);
  plan.device_name = plan.gpu >= 0    ? concat("GPU ", plan.gpu, " (", visible_gpus().gpus[plan.gpu].name, ")")
                     : plan.on_device ? space.name
                                      : concat("CPU (", threads, threads == 1 ? " thread)" : " threads)");
  return fitted_into_memory({source, output, options, plan});
}

WarpKernelChoice warp_kernel_choice(GrmPlan const& plan, GrmOptions const& options) {
  return {plan.kernel == GrmKernel::wmma, shape_index(plan.shape), !options.naive};
}

}  // namespace bitkin::grm_detail
