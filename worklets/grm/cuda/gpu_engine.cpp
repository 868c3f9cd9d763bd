// Chunks of variants take turns on a few lanes. A lane has its own stream and buffers, and there a chunk is uploaded
// and split into planes while the main stream multiplies earlier ones. Results are written by a kernel straight to
// wherever the GPU can reach: the caller's device or pinned memory, or else the pinned ring.

#include <bitkin/core/carver.hpp>
#include <bitkin/core/cuda/pinned_ring.hpp>
#include <bitkin/core/devices.hpp>
#include <bitkin/worklets/grm/cuda/gpu_engine.hpp>
#include <bitkin/worklets/grm/cuda/launchers.hpp>
#include <bitkin/worklets/grm/plan.hpp>
#include <bitkin/worklets/grm/staging.hpp>

#include <algorithm>
#include <cstring>

namespace bitkin::grm_detail {

struct Lane {
  cuda::Stream stream = cuda::make_stream();
  cuda::Event uploaded = cuda::make_event();
  cuda::Event weighed = cuda::make_event();
  cuda::Event prepared = cuda::make_event();
  cuda::Event multiplied = cuda::make_event();
  std::uint8_t* rows = nullptr;
  std::uint32_t* planes = nullptr;
  VariantWeights* weights = nullptr;
  VariantFactor* factors = nullptr;
  double* frequencies = nullptr;
};

struct GpuResources {
  cuda::Stream main = cuda::make_stream();
  cuda::Event zeroed = cuda::make_event();
  std::vector<Lane> lanes;
  cuda::PooledBytes memory;
  cuda::PinnedRing ring;
  /// Apart, since its pieces wait for the products and would hold up the genotypes.
  cuda::PinnedRing round_ring;
  /// Pinned.
  cuda::PooledBytes factors;
  Index factor_bytes = 0;
};

namespace {

/// The sums are multiplied while the tensor cores wait. Letting the warpgroups take turns at it hides next to nothing.
constexpr Index change_cost = 400;

class GpuEngine final : public Engine {
 public:
  GpuEngine(Task const& task, std::optional<cudaStream_t> stream, WarpLauncher launcher)
      : task_(task),
        device_(task.plan.gpu),
        workspace_(task.options.workspace.value_or(GrmWorkspace())),
        gpu_(acquire(workspace_.state(), task.plan)),
        main_(stream.value_or(gpu_.main.get())),
        launcher_(std::move(launcher)),
        slots_(task.plan.kernel == GrmKernel::wgmma ? wgmma_slots()
                                                    : ceil_div(visible_gpus().gpus[task.plan.gpu].multiprocessors, 2)),
        direct_upload_(task.source.rows != nullptr && cuda::device_address(task.source.rows) != nullptr),
        in_place_(task.destination()) {
    if (in_place_) {
      in_place_->data = cuda::device_address(in_place_->data);
      if (task.with_counts()) in_place_->counts = static_cast<std::int32_t*>(cuda::device_address(in_place_->counts));
      if (in_place_->data == nullptr || (task.with_counts() && in_place_->counts == nullptr)) in_place_.reset();
    }
    divide_memory();
    Staging const staging(task);
    gpu_.ring.reserve(std::max({direct_upload_ ? 0 : staging.upload, in_place_ ? 0 : staging.tiles, staging.pairs}));
    gpu_.round_ring.reserve(staging.rounds);
    if (staging.factors > gpu_.factor_bytes) {
      gpu_.factors = cuda::PooledBytes(PoolKind::pinned, staging.factors, task.plan.gpu);
      gpu_.factor_bytes = staging.factors;
    }
  }

  // After an exception the streams may still be using the caller's memory.
  ~GpuEngine() override {
    for (Lane const& lane : gpu_.lanes) cudaStreamSynchronize(lane.stream.get());
    cudaStreamSynchronize(main_);
    gpu_.ring.abandon();
    gpu_.round_ring.abandon();
  }

  void start_panel(Range rows) override {
    sums_.rows = rows;
    zero(totals_, 1);
    zero(sums_.sample_terms, sums_.width());
    cuda::record(gpu_.zeroed, main_);
    zero(sums_.tallies, sums_.num_cells() * num_tallies(task_.options.method));
    if (task_.centered()) zero(sums_.missing_terms, sums_.num_missing_terms());
  }

  void load(Range variants) override {
    Lane const& previous = gpu_.lanes[lane_];
    lane_ = (lane_ + 1) % task_.plan.chunks_in_flight;
    Lane const& lane = gpu_.lanes[lane_];
    cudaStream_t stream = lane.stream.get();
    GenotypeSource const& source = task_.source;
    cuda::wait(lane.multiplied);

    // One after another, or the first chunk would share the link and the memory system with all those behind it.
    cuda::wait_on(stream, previous.uploaded);
    double const* const given = task_.frequencies(variants);
    if (given != nullptr) cuda::enqueue_copy(lane.frequencies, given, variants.size() * Index{sizeof(double)}, stream);
    std::uint8_t* const rows = task_.plan.keeps_genotypes ? kept_ + variants.begin * source.pitch() : lane.rows;
    if (!source.on_device && variants.end > variants_kept_) upload(variants, rows, stream);
    if (task_.plan.keeps_genotypes) variants_kept_ = larger(variants_kept_, variants.end);
    cuda::record(lane.uploaded, stream);
    cuda::wait_on(stream, previous.prepared);
    cuda::wait_on(stream, gpu_.zeroed);

    chunk_ = {source.on_device ? source.rows + variants.begin * source.pitch() : rows,
              source.pitch(),
              source.num_samples,
              variants.size(),
              lane.weights,
              {lane.planes, sums_.width(), ceil_div(variants.size(), step_variants), planes_of(task_.options.method)}};
    if (task_.centered()) {
      launch_weigh(chunk_, task_.weighing(given == nullptr ? nullptr : lane.frequencies),
                   task_.weighted() ? lane.factors : nullptr, totals_, stream);
    }
    // First, so that the host sorts the variants into rounds while the GPU goes on.
    if (task_.weighted()) {
      cuda::enqueue_copy(gpu_.factors.get(), lane.factors, variants.size() * Index{sizeof(VariantFactor)}, stream);
      cuda::record(lane.weighed, stream);
    }
    launch_split(chunk_, totals_, stream);
    if (task_.centered()) launch_sample_terms(chunk_, sums_, stream);
    cuda::record(lane.prepared, stream);
    cuda::wait_on(main_, lane.prepared);
  }

  void multiply(Range rows) override {
    for (Product const& product : products_of(task_.options.method)) {
      ProductJob job{chunk_.planes, sums_, rows, task_.options.tile};
      job.product = product;
      launch(job);
    }
    if (task_.centered()) {
      for (Block const& block : MissingBlocks(rows).parts) launch_missing_terms(chunk_, sums_, block, totals_, main_);
    }
    cuda::record(gpu_.lanes[lane_].multiplied, main_);
  }

  VariantFactor const* factors() override {
    cuda::wait(gpu_.lanes[lane_].weighed);
    return reinterpret_cast<VariantFactor const*>(gpu_.factors.get());
  }

  RoundShape round_shape() const override {
    return {task_.plan.kernel == GrmKernel::wgmma ? wgmma_variants : step_variants, change_cost,
            task_.round_variants()};
  }

  void multiply_round(Round const& round) override {
    gpu_.round_ring.send(list_, round.variants, round.size() * Index{sizeof(std::int32_t)}, main_);
    gpu_.round_ring.send(runs_, round.runs, round.num_runs * Index{sizeof(Run)}, main_);
    Chunk const listed = chunk_.for_round(round, list_);
    launch_split(listed, nullptr, main_);
    ProductJob job{listed.planes, sums_, sums_.rows, task_.options.tile};
    job.set_round(round, runs_);
    launch(job);
    cuda::record(gpu_.lanes[lane_].multiplied, main_);
  }

  /// Read on the last chunk's lane, so as not to wait for the products.
  Totals totals() override {
    cudaStream_t stream = gpu_.lanes[lane_].stream.get();
    cuda::wait_on(stream, gpu_.zeroed);
    Totals totals;
    download(&totals, totals_, 1, stream);
    return totals;
  }

  bool writes_in_place() const override { return in_place_.has_value(); }

  void emit(Block const& block, Scaling const& scaling) override {
    if (in_place_) return launch_results(sums_, scaling, block, *in_place_, main_);
    // A callback takes whole tiles; pageable memory can take less at a time, which needs less pinned memory.
    Index const row_bytes = block.columns.size() * task_.entry_bytes();
    Index const height = task_.output.callback ? block.rows.size() : Staging::piece_bytes / row_bytes;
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
    launch_survey({sums_, scaling, selection, segments}, found_, main_);
    download(found, found_, segments.count(), main_);
  }

  void select(Segments const& segments, Scaling const& scaling, Selection const& selection, PairBatch const& batch,
              bool on_device) override {
    cuda::enqueue_copy(offsets_, batch.offsets, (batch.segments.size() + 1) * Index{sizeof(std::int32_t)}, main_);
    auto const select_into = [&](void* to) {
      launch_select({sums_, scaling, selection, segments}, {batch.segments, offsets_, static_cast<GrmPair*>(to)},
                    main_);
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
  static GpuResources& acquire(WorkspaceState& state, GrmPlan const& plan) {
    if (state.gpu != plan.gpu) state = {plan.gpu, 0, std::make_shared<GpuResources>()};
    GpuResources& gpu = *state.resources;
    if (state.device_bytes < plan.working_bytes) {
      state.device_bytes = 0;
      gpu.memory = {};
      gpu.memory = cuda::PooledBytes(PoolKind::device, plan.working_bytes, plan.gpu);
      state.device_bytes = plan.working_bytes;
    }
    if (static_cast<int>(gpu.lanes.size()) < plan.chunks_in_flight) gpu.lanes.resize(plan.chunks_in_flight);
    return gpu;
  }

  void divide_memory() {
    detail::Carver carver(gpu_.memory.get());
    auto const take = [&](auto*& array, Index count) {
      array = static_cast<std::remove_reference_t<decltype(array)>>(carver.take(count * Index{sizeof(*array)}));
    };
    PanelSums const widest = task_.widest_panel();
    Index const variants = task_.plan.chunk_variants;
    take(totals_, 1);
    take(pace_, 1);
    take(sums_.sample_terms, widest.width());
    take(sums_.tallies, widest.num_cells() * num_tallies(task_.options.method));
    take(sums_.missing_terms, task_.centered() ? widest.num_missing_terms() : 0);
    take(found_, task_.segment_slots());
    take(offsets_, task_.segment_slots() > 0 ? task_.segment_slots() + 1 : 0);
    take(list_, task_.round_variants());
    take(runs_, task_.round_variants() / wgmma_variants);
    take(kept_, task_.plan.keeps_genotypes ? task_.source.num_variants * task_.source.pitch() : 0);
    for (int l = 0; l < task_.plan.chunks_in_flight; ++l) {
      take(gpu_.lanes[l].rows,
           task_.source.on_device || task_.plan.keeps_genotypes ? 0 : variants * task_.source.pitch());
      take(gpu_.lanes[l].planes, task_.plane_words());
      take(gpu_.lanes[l].weights, variants);
      take(gpu_.lanes[l].factors, task_.weighted() ? variants : 0);
      take(gpu_.lanes[l].frequencies, task_.frequencies({}) != nullptr ? variants : 0);
    }
    if (carver.used() > task_.plan.working_bytes) {
      throw Error(
          concat("grm: planned ", task_.plan.working_bytes, " bytes of device memory but needs ", carver.used()));
    }
  }

  template <class Value>
  void zero(Value* array, Index count) {
    cuda::check(cudaMemsetAsync(array, 0, count * sizeof(Value), main_), "zeroing the sums");
  }

  /// Waits for the stream.
  template <class Value>
  static void download(Value* host, Value const* device, Index count, cudaStream_t stream) {
    cuda::enqueue_copy(host, device, count * Index{sizeof(Value)}, stream);
    cuda::check(cudaStreamSynchronize(stream), "computing the product");
  }

  void launch(ProductJob job) {
    job.balance(slots_);
    if (task_.plan.kernel == GrmKernel::wgmma) {
      launch_wgmma_product(job, slots_, pace_, main_);
    } else if (launcher_) {
      launcher_(warp_kernel_choice(task_.plan, task_.options), job);
    } else {
      launch_warp_product(warp_kernel_choice(task_.plan, task_.options), job, main_);
    }
  }

  Index upload_tile_bytes() const {
    return smaller(variants_per_tile(task_.source), task_.plan.chunk_variants) * task_.source.pitch();
  }

  void upload(Range variants, std::uint8_t* to, cudaStream_t stream) {
    GenotypeSource const& source = task_.source;
    Index const pitch = source.pitch();
    if (direct_upload_) {
      return cuda::enqueue_copy(to, source.rows + variants.begin * pitch, variants.size() * pitch, stream);
    }
    auto const fill = [&](Range tile, std::byte* pinned) {
      Range const some{variants.begin + tile.begin / pitch, variants.begin + tile.end / pitch};
      read_rows(source, some, reinterpret_cast<std::uint8_t*>(pinned));
    };
    gpu_.ring.upload(reinterpret_cast<std::byte*>(to),
                     {variants.size() * pitch, upload_tile_bytes(), task_.options.threads}, stream, fill);
  }

  Task const& task_;
  cuda::ScopedDevice device_;
  GrmWorkspace workspace_;
  GpuResources& gpu_;
  cudaStream_t main_;
  WarpLauncher launcher_;
  /// Blocks of C that the GPU works on at once.
  Index slots_;
  bool direct_upload_;
  std::optional<Destination> in_place_;
  Totals* totals_ = nullptr;
  PaceCounters* pace_ = nullptr;
  std::int32_t* list_ = nullptr;
  Run* runs_ = nullptr;
  SegmentSurvey* found_ = nullptr;
  std::int32_t* offsets_ = nullptr;
  std::uint8_t* kept_ = nullptr;
  Index variants_kept_ = 0;
  PanelSums sums_;
  Chunk chunk_;
  int lane_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(Task const& task, std::optional<CUstream_st*> stream, WarpLauncher launcher) {
  return std::make_unique<GpuEngine>(task, stream, std::move(launcher));
}

}  // namespace bitkin::grm_detail
