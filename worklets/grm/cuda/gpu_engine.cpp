// The tensor-core pipeline. A kernel writes the results directly to the caller's device or pinned memory, or else to
// the pinned ring.

#include "worklets/grm/cuda/gpu_engine.hpp"

#include "worklets/genotype/cuda/chunk_stream.hpp"
#include "worklets/genotype/cuda/split_planes.hpp"
#include "worklets/grm/buffers.hpp"
#include "worklets/grm/cuda/launchers.hpp"
#include "worklets/grm/plan.hpp"

#include <bitkin/core/devices.hpp>

#include <algorithm>
#include <cstring>

namespace bitkin::grm_detail {
namespace {

/// The tensor cores idle while the accumulators are rescaled. Staggering the warpgroups hides almost none of this.
constexpr Index change_cost = 400;

class GpuEngine final : public Engine {
 public:
  GpuEngine(Task const& task, std::optional<cudaStream_t> stream, WarpLauncher launcher)
      : task_(task),
        device_(task.plan.gpu),
        workspace_(task.options.workspace.value_or(GrmWorkspace())),
        pinned_(task),
        gpu_(acquire(workspace_, task.plan.gpu, arena_bytes(task), pinned_.factors)),
        buffers_(buffers_in<PlaneBuffers>(gpu_.memory.get(), task)),
        sums_(buffers_.sums),
        main_(stream.value_or(gpu_.main.get())),
        chunks_(task.source, task.plan, gpu_, main_, buffers_.kept_rows, task.options.threads),
        launcher_(std::move(launcher)),
        concurrent_blocks_(task.plan.kernel == GrmKernel::wgmma
                               ? wgmma_concurrent_blocks()
                               : ceil_div(visible_gpus().gpus[task.plan.gpu].multiprocessors, 2)),
        in_place_(task.destination()) {
    if (in_place_) {
      in_place_->data = cuda::device_address(in_place_->data);
      if (task.with_counts()) in_place_->counts = static_cast<std::int32_t*>(cuda::device_address(in_place_->counts));
      if (in_place_->data == nullptr || (task.with_counts() && in_place_->counts == nullptr)) in_place_.reset();
    }
    gpu_.ring.reserve(
        std::max({chunks_.uses_ring() ? pinned_.upload : 0, in_place_ ? 0 : pinned_.tiles, pinned_.pairs}));
    gpu_.main_ring.reserve(pinned_.rounds);
  }

  void start_panel(Range rows) override {
    sums_.rows = rows;
    zero(buffers_.totals, 1);
    zero(sums_.sample_terms, sums_.width());
    cuda::record(zeroed_, main_);
    zero(sums_.counters, sums_.num_cells() * num_counters(task_.options.method));
    if (task_.centered()) zero(sums_.missing_terms, sums_.num_missing_terms());
  }

  void load(Range variants) override {
    PlaneBuffers::Slot const& slot = buffers_.slots[chunks_.next_slot()];
    cudaStream_t stream = chunks_.stream();
    double const* const given = task_.frequencies(variants);
    if (given != nullptr) cuda::enqueue_copy(slot.frequencies, given, variants.size() * Index{sizeof(double)}, stream);
    chunk_ = {task_.chunk(chunks_.upload(variants, slot.rows), variants, slot.planes, sums_), slot.weights};
    cuda::wait_on(stream, zeroed_);
    if (task_.centered()) {
      launch_weigh(chunk_, task_.weighting(given == nullptr ? nullptr : slot.frequencies),
                   task_.weighted() ? slot.factors : nullptr, buffers_.totals, stream);
    }
    // Download the factors first, so that the host sorts the variants into rounds while the GPU continues.
    if (task_.weighted()) {
      cuda::enqueue_copy(gpu_.pinned.get(), slot.factors, variants.size() * Index{sizeof(VariantFactor)}, stream);
      cuda::record(weighed_, stream);
    }
    launch_split(chunk_, &buffers_.totals->missing_calls, stream);
    if (task_.centered()) launch_sample_terms(chunk_, sums_, stream);
    chunks_.join_main_stream();
  }

  void multiply(Range rows) override {
    for (Product const& product : products_of(task_.options.method)) {
      ProductJob job{chunk_.planes, sums_, rows, task_.options.tile};
      job.product = product;
      launch(job);
    }
    if (task_.centered()) {
      for (Block const& block : MissingBlocks(rows).parts)
        launch_missing_terms(chunk_, sums_, block, buffers_.totals, main_);
    }
    chunks_.release();
  }

  VariantFactor const* factors() override {
    cuda::wait(weighed_);
    return reinterpret_cast<VariantFactor const*>(gpu_.pinned.get());
  }

  RoundShape round_shape() const override {
    return {task_.plan.kernel == GrmKernel::wgmma ? wgmma_variants : step_variants, change_cost,
            task_.round_variants()};
  }

  void multiply_round(Round const& round) override {
    gpu_.main_ring.send(buffers_.round_variants, round.variants, round.size() * Index{sizeof(std::int32_t)}, main_);
    gpu_.main_ring.send(buffers_.round_runs, round.runs, round.num_runs * Index{sizeof(Run)}, main_);
    Chunk const listed = chunk_.listed(buffers_.round_variants, round.size(), round.planes());
    launch_split(listed, nullptr, main_);
    ProductJob job{listed.planes, sums_, sums_.rows, task_.options.tile};
    job.set_round(round, buffers_.round_runs);
    launch(job);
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

  bool writes_in_place() const override { return in_place_.has_value(); }

  void emit(Block const& block, Scaling const& scaling) override {
    if (in_place_) return launch_results(sums_, scaling, block, *in_place_, main_);
    // A callback needs whole tiles. Pageable memory can be filled in smaller pieces, which needs less pinned memory.
    Index const row_bytes = block.columns.size() * task_.entry_bytes();
    Index const height = task_.output.callback ? block.rows.size() : ring_piece_bytes / row_bytes;
    for (Index p = 0; p < ceil_div(block.rows.size(), height); ++p) {
      Block const part{piece_of(block.rows, height, p), block.columns};
      gpu_.ring.receive(
          part.rows.size() * row_bytes, main_,
          [&](std::byte* piece) {
            launch_results(sums_, scaling, part, Destination::of_tile(piece, part, task_.with_counts()), main_);
          },
          [this, part](std::byte* piece) { task_.deliver(part, piece); });
    }
  }

  void survey(Segments const& segments, Scaling const& scaling, Selection const& selection,
              SegmentSurvey* found) override {
    launch_survey({sums_, scaling, selection, segments}, buffers_.found, main_);
    download(found, buffers_.found, segments.count(), main_);
  }

  void select(Segments const& segments, Scaling const& scaling, Selection const& selection, PairBatch const& batch,
              bool on_device) override {
    cuda::enqueue_copy(buffers_.pair_offsets, batch.offsets, (batch.segments.size() + 1) * Index{sizeof(std::int32_t)},
                       main_);
    auto const select_into = [&](void* to) {
      launch_select({sums_, scaling, selection, segments},
                    {batch.segments, buffers_.pair_offsets, static_cast<GrmPair*>(to)}, main_);
    };
    Index const bytes = batch.num_pairs() * Index{sizeof(GrmPair)};
    if (on_device) {
      select_into(batch.to);
    } else {
      gpu_.ring.receive(bytes, main_, select_into,
                        [to = batch.to, bytes](std::byte* piece) { std::memcpy(to, piece, bytes); });
    }
    finish();
  }

  void finish() override {
    gpu_.ring.drain();
    cuda::check(cudaStreamSynchronize(main_), "computing the product");
  }

 private:
  template <class Value>
  void zero(Value* array, Index count) {
    cuda::check(cudaMemsetAsync(array, 0, count * sizeof(Value), main_), "zeroing the sums");
  }

  /// Copies, and then synchronizes the stream.
  template <class Value>
  static void download(Value* host, Value const* device, Index count, cudaStream_t stream) {
    cuda::enqueue_copy(host, device, count * Index{sizeof(Value)}, stream);
    cuda::check(cudaStreamSynchronize(stream), "computing the product");
  }

  void launch(ProductJob job) {
    job.balance(concurrent_blocks_);
    if (task_.plan.kernel == GrmKernel::wgmma) {
      launch_wgmma_product(job, concurrent_blocks_, buffers_.throttle, main_);
    } else if (launcher_) {
      launcher_(warp_kernel_choice(task_.plan, task_.options), job);
    } else {
      launch_warp_product(warp_kernel_choice(task_.plan, task_.options), job, main_);
    }
  }

  Task const& task_;
  cuda::ScopedDevice device_;
  GrmWorkspace workspace_;
  PinnedSizes pinned_;
  GpuResources& gpu_;
  PlaneBuffers buffers_;
  PanelSums& sums_;
  cudaStream_t main_;
  ChunkStream chunks_;
  WarpLauncher launcher_;
  /// The number of blocks of C that the GPU works on at once.
  Index concurrent_blocks_;
  std::optional<Destination> in_place_;
  cuda::Event zeroed_ = cuda::make_event();
  cuda::Event weighed_ = cuda::make_event();
  WeightedChunk chunk_;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(Task const& task, std::optional<CUstream_st*> stream, WarpLauncher launcher) {
  return std::make_unique<GpuEngine>(task, stream, std::move(launcher));
}

}  // namespace bitkin::grm_detail
