// The tensor-core pipeline.

#include "worklets/grm/cuda/gpu_engine.hpp"

#include "worklets/genotype/cuda/split_planes.hpp"
#include "worklets/grm/cuda/cuda_engine.hpp"
#include "worklets/grm/plan.hpp"

#include <bitkin/core/devices.hpp>

#include <algorithm>
#include <cstring>

namespace bitkin::grm_detail {
namespace {

class GpuEngine final : public CudaEngine<PlaneBuffers>, HardCallEngine, ScreeningEngine {
 public:
  GpuEngine(Task const& task, std::optional<cudaStream_t> stream, WarpLauncher launcher)
      : CudaEngine(task, stream),
        chunks_(task.source, task.plan, gpu_, main_, buffers_.kept_rows, task.options.threads),
        launcher_(std::move(launcher)),
        concurrent_blocks_(task.plan.kernel == GrmKernel::wgmma
                               ? wgmma_concurrent_blocks()
                               : ceil_div(visible_gpus().gpus[task.plan.gpu].multiprocessors, 2)) {
    reserve_ring(chunks_.uses_ring());
    gpu_.main_ring.reserve(pinned_.rounds);
  }

  void start_panel(Range rows) override {
    sums_.rows = rows;
    sums_.candidates = nullptr;
    if (task_.weighted()) zero(sums_.heavy_squares, sums_.width());
    if (task_.may_screen()) zero(buffers_.sample_calls, sums_.width());
    start_pass();
    // In a large search for pairs, zeroing the counters and reading them back would take an eighth of the time.
    overwrites_ = task_.output.pairs && !task_.centered() && task_.source.num_variants > 0 &&
                  ProductJob{{}, sums_, rows}.num_blocks() >= 16 * concurrent_blocks_;
    if (!overwrites_) zero(sums_.counters, sums_.num_cells() * num_counters(task_.options.method));
    if (task_.centered()) zero(sums_.missing_terms, sums_.num_missing_terms());
  }

  void load(Range variants) override {
    PlaneBuffers::Slot const& slot = buffers_.slots[chunks_.next_slot()];
    cudaStream_t stream = chunks_.stream();
    double const* const given = task_.frequencies(variants);
    if (given != nullptr) cuda::enqueue_copy(slot.frequencies, given, variants.size() * Index{sizeof(double)}, stream);
    double const* const weights = task_.weights(variants);
    if (weights != nullptr)
      cuda::enqueue_copy(slot.given_weights, weights, variants.size() * Index{sizeof(double)}, stream);
    chunk_ = {task_.chunk(chunks_.upload(variants, slot.rows), variants, slot.planes, sums_), slot.weights,
              slot.factors};
    cuda::wait_on(stream, zeroed_);
    if (task_.centered()) {
      // Genotypes that are kept on the device are flipped where they are, in the first pass.
      std::uint8_t* const flipped =
          task_.plan.keeps_genotypes ? buffers_.kept_rows + variants.begin * chunk_.pitch : slot.rows;
      Weighting weighting = task_.weighting(given == nullptr ? nullptr : slot.frequencies,
                                            weights == nullptr ? nullptr : slot.given_weights);
      weighting.has_flipped_rows = task_.plan.keeps_genotypes && variants.end <= weighed_variants_;
      weighed_variants_ = max(weighed_variants_, variants.end);
      bool const flips = task_.weighted() && !weighting.has_flipped_rows;
      launch_weigh(chunk_, weighting, flips ? flipped : nullptr, buffers_.totals, stream);
      if (flips) chunk_.rows = flipped;
    }
    launch_split(chunk_, &buffers_.totals->missing_calls, stream);
    if (task_.centered()) launch_sample_terms(chunk_, sums_, stream);
    chunks_.join_main_stream();
  }

  void prefetch(Range variants) override {
    chunks_.upload_ahead(variants, buffers_.slots[chunks_.following_slot()].rows);
  }

  void multiply(std::vector<Product> const& products, Range rows) override {
    for (Product const& product : products) {
      ProductJob job{chunk_.planes, sums_, rows, task_.options.tile};
      job.product = product;
      job.overwrites = overwrites_;
      launch(job);
    }
    overwrites_ = false;
    chunks_.release();
  }

  HardCallEngine* hard_calls() override { return this; }

  void add_missing_terms(Range rows) override {
    for (Block const& block : MissingBlocks(rows).parts) launch_missing_terms(chunk_, sums_, block, main_);
    chunks_.release();
  }

  std::vector<Fixed> add_heavy_squares() override {
    launch_heavy_squares(chunk_, sums_, chunks_.stream());
    std::vector<Fixed> squares(sums_.rows.end);
    download(squares.data(), sums_.heavy_squares, sums_.rows.end, chunks_.stream());
    return squares;
  }

  /// Counts on the chunk's stream, while the main stream may still multiply the previous chunk.
  std::vector<std::int32_t> count_groups(Grouping const& grouping) override {
    cudaStream_t stream = chunks_.stream();
    std::vector<std::int32_t> sizes(grouping.num_groups());
    cuda::check(cudaMemsetAsync(buffers_.group_sizes, 0, sizes.size() * sizeof(std::int32_t), stream),
                "zeroing counts");
    launch_grouping(chunk_, grouping, buffers_.group_sizes, nullptr, stream);
    download(sizes.data(), buffers_.group_sizes, grouping.num_groups(), stream);
    return sizes;
  }

  void sort(Grouping const& grouping, std::vector<std::int32_t> const& begins) override {
    static_assert(no_variant == -1, "all of its bytes are 0xFF");
    cuda::check(cudaMemsetAsync(buffers_.list, 0xFF, begins.back() * sizeof(std::int32_t), main_), "padding a list");
    gpu_.main_ring.send(buffers_.group_ends, begins.data(), grouping.num_groups() * Index{sizeof(std::int32_t)}, main_);
    launch_grouping(chunk_, grouping, buffers_.group_ends, buffers_.list, main_);
  }

  void multiply_round(Round const& round) override {
    gpu_.main_ring.send(buffers_.round_runs, round.runs, round.num_runs * Index{sizeof(Run)}, main_);
    Chunk const listed =
        chunk_.listed(buffers_.list + round.first, round.size(), planes_of(round.plane, task_.plan.kernel));
    launch_split(listed, nullptr, main_);
    ProductJob job{listed.planes, sums_, sums_.rows, task_.options.tile};
    job.set_round(round, task_.plan.kernel, buffers_.round_runs);
    launch(job);
    chunks_.release();
  }

  void add_carrier_terms(CarrierTerms const& terms, Index count) override {
    WeightedChunk const listed{chunk_.listed(buffers_.list, count, {terms.plane, 1}), chunk_.weights, chunk_.factors};
    launch_split(listed, nullptr, main_);
    for (Block const& block : MissingBlocks(sums_.rows).parts) launch_carrier_terms(listed, terms, sums_, block, main_);
    chunks_.release();
  }

  ScreeningEngine* screening() override { return this; }

  void add_sample_calls() override { launch_sample_calls(chunk_, sums_.rows.end, buffers_.sample_calls, main_); }

  Index mark_candidates(Scaling const& scaling, double cutoff) override {
    zero(buffers_.num_candidates, 1);
    launch_screen({sums_, scaling, buffers_.sample_calls, cutoff}, buffers_.candidates, buffers_.num_candidates, main_);
    sums_.candidates = buffers_.candidates;
    start_pass();
    Fixed count = 0;
    download(&count, buffers_.num_candidates, 1, main_);
    return static_cast<Index>(count);
  }

  void add_candidate_sums() override {
    if (task_.weighted()) {
      chunk_.planes.stored = candidate_planes;
      launch_split(chunk_, nullptr, main_);
    }
    launch_candidate_sums(chunk_, sums_, main_);
    chunks_.release();
  }

  /// Reads on the last chunk's stream, to avoid waiting for the products.
  Totals totals() override {
    cudaStream_t stream = chunks_.stream();
    cuda::wait_on(stream, zeroed_);
    Totals totals;
    download(&totals, buffers_.totals, 1, stream);
    return totals;
  }

 private:
  void start_pass() {
    zero(buffers_.totals, 1);
    zero(sums_.sample_terms, sums_.width());
    cuda::record(zeroed_, main_);
  }

  void launch(ProductJob job) {
    if (!job.overwrites) job.balance(concurrent_blocks_);
    if (task_.plan.kernel == GrmKernel::wgmma) {
      launch_wgmma_product(job, concurrent_blocks_, buffers_.throttle, main_);
    } else if (task_.plan.kernel == GrmKernel::int8) {
      launch_int8_product(job, main_);
    } else if (launcher_) {
      launcher_(warp_kernel_choice(task_.plan, task_.options), job);
    } else {
      launch_warp_product(warp_kernel_choice(task_.plan, task_.options), job, main_);
    }
  }

  ChunkStream chunks_;
  WarpLauncher launcher_;
  /// The number of blocks of C that the GPU works on at once.
  Index concurrent_blocks_;
  cuda::Event zeroed_ = cuda::make_event();
  WeightedChunk chunk_;
  /// Whether the counters are still unset.
  bool overwrites_ = false;
  /// The end of the variants that any pass has weighed.
  Index weighed_variants_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(Task const& task, std::optional<CUstream_st*> stream, WarpLauncher launcher) {
  return std::make_unique<GpuEngine>(task, stream, std::move(launcher));
}

}  // namespace bitkin::grm_detail
