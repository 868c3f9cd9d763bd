// The back end of the tensor cores and of cuBLAS. All its work is on one stream.

#include "core/cuda/pinned_ring.hpp"
#include "core/cuda/warp.cuh"
#include "core/dense/cublas.hpp"
#include "worklets/product/cuda/tensor_product.hpp"
#include "worklets/product/engine_on.hpp"

#include <bitkin/core/devices.hpp>

#include <algorithm>

namespace bitkin::product_detail {
namespace {

constexpr int block_threads = 256;

template <class Step>
__global__ void __launch_bounds__(block_threads)
    each_entry(__grid_constant__ Step const step, Index rows, Index columns) {
  Index const at = Index{blockIdx.x} * block_threads + threadIdx.x;
  if (at < rows * columns) step(at / columns, at % columns);
}

/// The block has a multiple of `columns` threads, so that each keeps to one column.
template <class Step>
__global__ void __launch_bounds__(block_threads)
    reduce_columns(__grid_constant__ Step const step, Index rows, int columns, Integer* totals) {
  __shared__ Integer partial[block_threads];
  int const height = blockDim.x / columns;
  auto const join = [](Integer total, Integer more) {
    return !Step::takes_maximum ? total + more : more > total ? more : total;
  };
  Integer own = 0;
  for (Index row = Index{blockIdx.x} * height + threadIdx.x / columns; row < rows; row += Index{gridDim.x} * height)
    own = join(own, step(row, threadIdx.x % columns));
  partial[threadIdx.x] = own;
  __syncthreads();
  if (threadIdx.x >= columns) return;
  for (int r = 1; r < height; ++r) own = join(own, partial[r * columns + threadIdx.x]);
  Step::takes_maximum ? atomicMax(totals + threadIdx.x, own) : atomicAdd(totals + threadIdx.x, own);
}

/// The magnitudes of the integers that the tensor cores will take as bytes.
struct LargestInteger {
  static constexpr bool takes_maximum = true;
  Rows<Integer> first;
  Rows<Integer> second;

  __device__ Integer operator()(Index row, Index column) const {
    auto const size = [](Integer value) { return static_cast<long long>(value) < 0 ? 0 - value : value; };
    return ::max(size(first(row, column)), size(second(row, column)));
  }
};

class CudaBackEnd {
 public:
  static constexpr bool takes_dosages = true;

  /// After an exception, the stream may still be using the caller's memory.
  struct Scope {
    explicit Scope(CudaBackEnd& own) : back_end(own), device(own.task_.plan.gpu) {}
    ~Scope() {
      cudaStreamSynchronize(back_end.stream());
      back_end.ring_.abandon();
    }

    CudaBackEnd& back_end;
    cuda::ScopedDevice device;
  };

  /// The task's GPU must be current.
  explicit CudaBackEnd(Task const& task)
      : task_(task),
        multiprocessors_(visible_gpus().gpus[task.plan.gpu].multiprocessors),
        totals_(PoolKind::device, sizeof(PerColumn<Integer>), task.plan.gpu) {
    if (task.plan.uses_dosages) blas_.emplace(stream());
  }

  std::shared_ptr<std::byte> allocate(Index bytes) const {
    auto const block = std::make_shared<cuda::PooledBytes>(PoolKind::device, max(bytes, 1), task_.plan.gpu);
    return {block, block->get()};
  }

  template <class Step>
  void for_each(Index rows, Index columns, Step const& step) const {
    if (rows * columns == 0) return;
    each_entry<<<cuda::grid_of(ceil_div(rows * columns, block_threads)), block_threads, 0, stream()>>>(step, rows,
                                                                                                       columns);
    cuda::check(cudaGetLastError(), "launching a step of the product");
  }

  template <class Step>
  PerColumn<Integer> reduce(Index rows, Index columns, Step const& step) const {
    PerColumn<Integer> totals;
    if (rows == 0) return totals;
    auto* const on_device = reinterpret_cast<Integer*>(totals_.get());
    cuda::check(cudaMemsetAsync(on_device, 0, sizeof totals, stream()), "zeroing totals");
    Index const height = block_threads / columns;
    dim3 const grid = cuda::grid_of(min(ceil_div(rows, height), 8 * multiprocessors_));
    reduce_columns<<<grid, cuda::grid_of(height * columns), 0, stream()>>>(step, rows, static_cast<int>(columns),
                                                                           on_device);
    cuda::check(cudaGetLastError(), "launching a step of the product");
    cuda::enqueue_copy(&totals, on_device, sizeof totals, stream());
    wait();
    return totals;
  }

  void upload(void* to, Index rows, Index row_bytes, RowTransfer const& fill) {
    if (rows > 0)
      ring_.upload(static_cast<std::byte*>(to), tiling(rows, row_bytes), stream(), by_rows(fill, row_bytes));
  }

  void download(void const* from, Index rows, Index row_bytes, RowTransfer const& take) {
    if (rows > 0)
      ring_.download(static_cast<std::byte const*>(from), tiling(rows, row_bytes), stream(), by_rows(take, row_bytes));
  }

  void multiply(IntegerProduct const& product, std::byte* slices) const {
    LargestInteger const step =
        product.is_transposed
            ? LargestInteger{product.of_samples, product.of_samples}
            : LargestInteger{product.of_dosages, product.has_missing ? product.of_missing : product.of_dosages};
    PerColumn<Integer> const largest =
        reduce(product.is_transposed ? product.num_samples : product.num_variants, product.columns(), step);
    launch_tensor_product(product, *std::max_element(largest.of, largest.of + max_columns), slices, multiprocessors_,
                          stream());
  }

  void add_product(dense::Matrix const& a, dense::Factor const& b, dense::Matrix const& c) const {
    blas_->gemm(1, a, b, 1, c);
  }

  void wait() const { cuda::check(cudaStreamSynchronize(stream()), "computing the product"); }

 private:
  cudaStream_t stream() const { return stream_.get(); }

  cuda::PinnedRing::Tiling tiling(Index rows, Index row_bytes) {
    ring_.reserve(task_.ring_bytes());
    return {rows * row_bytes, ceil_div(256 << 10, row_bytes) * row_bytes, task_.threads};
  }

  static cuda::PinnedRing::TileStep by_rows(RowTransfer const& transfer, Index row_bytes) {
    return [&transfer, row_bytes](Range tile, std::byte* pinned) {
      transfer({tile.begin / row_bytes, tile.end / row_bytes}, pinned);
    };
  }

  Task const& task_;
  int multiprocessors_;
  cuda::Stream stream_ = cuda::make_stream();
  cuda::PooledBytes totals_;
  cuda::PinnedRing ring_;
  std::optional<dense::Cublas> blas_;
};

}  // namespace

std::unique_ptr<Engine> make_cuda_engine(Task task) {
  cuda::ScopedDevice const device(task.plan.gpu);
  return std::make_unique<EngineOn<CudaBackEnd>>(std::move(task));
}

}  // namespace bitkin::product_detail
