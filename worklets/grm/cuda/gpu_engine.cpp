// Chunks of variants take turns on a few lanes. A lane has its own stream and buffers, and there a chunk is uploaded
// and split into planes while the main stream multiplies earlier ones. Results are written by a kernel straight to
// wherever the GPU can reach: the caller's device or pinned memory, or else the pinned ring.

#include <bitkin/core/carver.hpp>
#include <bitkin/core/cuda/pinned_ring.hpp>
#include <bitkin/core/devices.hpp>
#include <bitkin/worklets/grm/cuda/gpu_engine.hpp>
#include <bitkin/worklets/grm/cuda/launchers.hpp>
#include <bitkin/worklets/grm/plan.hpp>

namespace bitkin::grm_detail {

struct Lane {
  cuda::Stream stream = cuda::make_stream();
  cuda::Event uploaded = cuda::make_event();
  cuda::Event prepared = cuda::make_event();
  cuda::Event multiplied = cuda::make_event();
  std::uint8_t* rows = nullptr;
  std::uint32_t* planes = nullptr;
  VariantWeights* weights = nullptr;
};

struct GpuResources {
  cuda::Stream main = cuda::make_stream();
  cuda::Event zeroed = cuda::make_event();
  std::vector<Lane> lanes;
  cuda::PooledBytes memory;
  cuda::PinnedRing ring;
};

namespace {

constexpr Index piece_bytes = Index{8} << 20;
constexpr Index ring_pieces = 4;
static_assert(row_pitch(grm_max_samples) <= piece_bytes, "a piece holds at least one variant");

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
    if (in_place_) in_place_->data = cuda::device_address(in_place_->data);
    if (in_place_ && in_place_->data == nullptr) in_place_.reset();
    divide_memory();
    Index const upload_bytes =
        ring_pieces * round_up(smaller(task.plan.chunk_variants * task.source.pitch(), piece_bytes), 256);
    Index const tile_bytes = round_up(task.tile_values() * Index{sizeof(double)}, 256);
    Index const download_bytes = task.output.callback ? 2 * tile_bytes : ring_pieces * smaller(tile_bytes, piece_bytes);
    gpu_.ring.reserve(larger(direct_upload_ ? 0 : upload_bytes, in_place_ ? 0 : download_bytes));
  }

  // After an exception the streams may still be using the caller's memory.
  ~GpuEngine() override {
    for (Lane const& lane : gpu_.lanes) cudaStreamSynchronize(lane.stream.get());
    cudaStreamSynchronize(main_);
    gpu_.ring.abandon();
  }

  void start_panel(Range rows) override {
    sums_.rows = rows;
    zero(totals_, 1);
    zero(sums_.sample_terms, sums_.width());
    cuda::record(gpu_.zeroed, main_);
    zero(sums_.products, sums_.num_products());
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
    if (!source.on_device) upload(variants, lane);
    cuda::record(lane.uploaded, stream);
    cuda::wait_on(stream, previous.prepared);
    cuda::wait_on(stream, gpu_.zeroed);

    chunk_ = {source.on_device ? source.rows + variants.begin * source.pitch() : lane.rows,
              source.pitch(),
              source.num_samples,
              variants.size(),
              lane.weights,
              {lane.planes, sums_.width(), ceil_div(variants.size(), step_variants)}};
    launch_split(chunk_, num_planes(task_.centered()), totals_, stream);
    if (task_.centered()) {
      launch_weigh(chunk_, task_.fraction_bits(), totals_, stream);
      launch_sample_terms(chunk_, sums_, stream);
    }
    cuda::record(lane.prepared, stream);
    cuda::wait_on(main_, lane.prepared);
  }

  void multiply(Range rows) override {
    ProductJob job{chunk_.planes, sums_, rows, task_.options.tile};
    job.balance(slots_);
    if (task_.plan.kernel == GrmKernel::wgmma) {
      launch_wgmma_product(job, slots_, pace_, main_);
    } else if (launcher_) {
      launcher_(warp_kernel_choice(task_.plan, task_.options), job);
    } else {
      launch_warp_product(warp_kernel_choice(task_.plan, task_.options), job, main_);
    }
    if (task_.centered()) {
      for (Block const& block : MissingBlocks(rows).parts) launch_missing_terms(chunk_, sums_, block, totals_, main_);
    }
    cuda::record(gpu_.lanes[lane_].multiplied, main_);
  }

  /// Read on the last chunk's lane, so as not to wait for the products.
  Totals totals() override {
    cudaStream_t stream = gpu_.lanes[lane_].stream.get();
    cuda::wait_on(stream, gpu_.zeroed);
    Totals totals;
    cuda::check(cudaMemcpyAsync(&totals, totals_, sizeof totals, cudaMemcpyDeviceToHost, stream), "reading the totals");
    cuda::check(cudaStreamSynchronize(stream), "preparing the genotypes");
    return totals;
  }

  bool writes_in_place() const override { return in_place_.has_value(); }

  void emit(Block const& block, Scaling const& scaling) override {
    if (in_place_) return launch_results(sums_, scaling, block, *in_place_, main_);
    // A callback takes whole tiles; pageable memory can take less at a time, which needs less pinned memory.
    Index const row_bytes = block.columns.size() * Index{sizeof(double)};
    Index const height = task_.output.callback ? block.rows.size() : piece_bytes / row_bytes;
    for (Index p = 0; p < ceil_div(block.rows.size(), height); ++p) {
      Block const part{piece_of(block.rows, height, p), block.columns};
      gpu_.ring.receive(
          part.rows.size() * row_bytes, main_,
          [&](std::byte* piece) { launch_results(sums_, scaling, part, Destination::of_tile(piece, part), main_); },
          [this, part](std::byte* piece) { task_.deliver(part, reinterpret_cast<double const*>(piece)); });
    }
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
    take(sums_.products, widest.num_products());
    take(sums_.missing_terms, task_.centered() ? widest.num_missing_terms() : 0);
    for (int l = 0; l < task_.plan.chunks_in_flight; ++l) {
      take(gpu_.lanes[l].rows, task_.source.on_device ? 0 : variants * task_.source.pitch());
      take(gpu_.lanes[l].planes, num_planes(task_.centered()) * widest.width() * variants / 32);
      take(gpu_.lanes[l].weights, variants);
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

  Index upload_tile_bytes() const {
    return smaller(variants_per_tile(task_.source), task_.plan.chunk_variants) * task_.source.pitch();
  }

  void upload(Range variants, Lane const& lane) {
    GenotypeSource const& source = task_.source;
    Index const pitch = source.pitch();
    if (direct_upload_) {
      return cuda::enqueue_copy(lane.rows, source.rows + variants.begin * pitch, variants.size() * pitch,
                                lane.stream.get());
    }
    auto const fill = [&](Range tile, std::byte* pinned) {
      Range const some{variants.begin + tile.begin / pitch, variants.begin + tile.end / pitch};
      read_rows(source, some, reinterpret_cast<std::uint8_t*>(pinned));
    };
    gpu_.ring.upload(reinterpret_cast<std::byte*>(lane.rows),
                     {variants.size() * pitch, upload_tile_bytes(), task_.options.threads}, lane.stream.get(), fill);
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
  PanelSums sums_;
  Chunk chunk_;
  int lane_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(Task const& task, std::optional<CUstream_st*> stream, WarpLauncher launcher) {
  return std::make_unique<GpuEngine>(task, stream, std::move(launcher));
}

}  // namespace bitkin::grm_detail
