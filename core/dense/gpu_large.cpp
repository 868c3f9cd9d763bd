#include "core/cuda/pool.hpp"
#include "core/dense/cublas.hpp"
#include "core/dense/large.hpp"

namespace bitkin::dense {
namespace {

class GpuAlgebra final : public LargeAlgebra {
 public:
  explicit GpuAlgebra(int gpu) : gpu_(gpu), current_(gpu), stream_(cuda::make_stream()), cublas_(stream_.get()) {}

  LargeMatrix allocate(Index rows, Index columns) const override {
    auto const release = [stream = stream_](cuda::PooledBytes* bytes) {
      std::unique_ptr<cuda::PooledBytes>(bytes)->release_after(stream.get());
    };
    std::shared_ptr<cuda::PooledBytes> const bytes(
        new cuda::PooledBytes(PoolKind::device, rows * columns * Index{sizeof(double)}, gpu_, stream_.get()), release);
    return {{reinterpret_cast<double*>(bytes->get()), rows, columns}, bytes};
  }

  void copy(Matrix const& from, Matrix const& to) const override {
    cuda::check(cudaMemcpy2DAsync(to.data, to.stride * sizeof(double), from.data, from.stride * sizeof(double),
                                  from.rows * sizeof(double), from.columns, cudaMemcpyDefault, stream_.get()),
                "copying a dense matrix");
    cuda::check(cudaStreamSynchronize(stream_.get()), "computing with dense matrices");
  }

  void add(double alpha, Factor const& a, double beta, Matrix const& c) const override {
    cublas_.add(alpha, a, beta, c);
  }

  void gemm(double alpha, Factor const& a, Factor const& b, double beta, Matrix const& c) const override {
    cublas_.gemm(alpha, a, b, beta, c);
  }

  void subtract_square(Matrix const& a, Matrix const& c) const override { cublas_.syrk(-1, a, 1, c); }

  std::vector<double> column_products(Matrix const& a, Matrix const& b) const override {
    LargeMatrix const products = allocate(a.columns, 1);
    cublas_.column_products(a, b, products.data);
    return download(products).release();
  }

 private:
  int gpu_;
  cuda::ScopedDevice current_;
  std::shared_ptr<CUstream_st> stream_;
  Cublas cublas_;
};

}  // namespace

std::unique_ptr<LargeAlgebra> make_gpu_algebra(int gpu) { return std::make_unique<GpuAlgebra>(gpu); }

}  // namespace bitkin::dense
