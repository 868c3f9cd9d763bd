#include "core/dense/cublas.hpp"
#include "worklets/grm/cuda/cuda_engine.hpp"
#include "worklets/grm/dosages/engines.hpp"

namespace bitkin::grm_detail {
namespace {

/// One stream is enough: the host decodes into the pinned ring while the GPU multiplies the previous chunk.
class GpuDosageEngine final : public CudaEngine<DosageBuffers> {
 public:
  explicit GpuDosageEngine(Task const& task)
      : CudaEngine(task, std::nullopt), blas_(main_), reader_(task), weights_(task.plan.chunk_variants) {
    reserve_ring(true);
  }

  /// After an exception, the stream may still be using the caller's memory.
  ~GpuDosageEngine() override {
    cudaStreamSynchronize(main_);
    gpu_.ring.abandon();
  }

  void start_panel(Range rows) override {
    sums_.rows = rows;
    reader_.start_panel(rows);
    zero(sums_.dosage_sums, sums_.num_cells());
    if (task_.weighted()) zero(sums_.counters, sums_.num_cells());
  }

  void load(Range variants) override {
    chunk_.num_variants = variants.size();
    Fixed const earlier = totals().incomplete;
    Index const row_bytes = chunk_.num_samples * Index{sizeof(float)};
    auto const fill = [&](Range tile, std::byte* pinned) {
      Range const some{tile.begin / row_bytes, tile.end / row_bytes};
      reader_.read({variants.begin + some.begin, variants.begin + some.end}, reinterpret_cast<float*>(pinned),
                   &weights_[some.begin]);
    };
    gpu_.ring.upload(
        reinterpret_cast<std::byte*>(chunk_.dosages),
        {variants.size() * row_bytes, variants_per_dosage_tile(task_.source) * row_bytes, task_.options.threads}, main_,
        fill);
    gpu_.ring.send(chunk_.weights, weights_.data(), variants.size() * Index{sizeof(DosageWeights)}, main_);
    incomplete_ = static_cast<int>(totals().incomplete - earlier);
    launch_standardize(chunk_, main_);
  }

  void multiply(std::vector<Product> const& /*products*/, Range rows) override {
    if (rows.begin > 0) add_dosage_products(blas_, chunk_, sums_, {rows, {0, rows.begin}});
    add_dosage_products(blas_, chunk_, sums_, {rows, rows});
    if (incomplete_ > 0) launch_shared_calls(chunk_, incomplete_, sums_, rows, main_);
  }

  Totals totals() override { return reader_.totals(); }

 private:
  dense::Cublas blas_;
  DosageReader reader_;
  DosageChunk& chunk_ = buffers_.chunk;
  std::vector<DosageWeights> weights_;
  /// The number of incomplete variants in the current chunk.
  int incomplete_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_dosage_engine(Task const& task) { return std::make_unique<GpuDosageEngine>(task); }

}  // namespace bitkin::grm_detail
