// Compares bitkin's pool of device memory with CUDA's stream-ordered pool.

#include "benchmarks/transfer/pools.hpp"

#include "core/cuda/pool.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/errors.hpp>

namespace bitkin::bench {
namespace {

class PoolClient {
 public:
  PoolClient(bool uses_cuda_pool, Index bytes) : bytes_(bytes) {
    if (!uses_cuda_pool) return;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, gpu_};
    cudaMemPool_t pool = nullptr;
    cuda::check(cudaMemPoolCreate(&pool, &properties), "creating a pool");
    pool_.reset(pool);
    // Without this, the pool would release its memory at every synchronization.
    std::uint64_t threshold = UINT64_MAX;
    cuda::check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold), "setting up a pool");
  }

  void empty() const { pool_ ? cuda::check(cudaMemPoolTrimTo(pool_.get(), 0), "emptying a pool") : trim_pools(); }

  void borrow(Index times) const {
    for (Index i = 0; i < times; ++i) with_block([](std::byte* /*block*/) {});
    cuda::check(cudaStreamSynchronize(stream_.get()), "waiting for a block");
  }

  void check() const {
    unsigned char last = 0;
    with_block([&](std::byte* block) {
      cuda::check(cudaMemsetAsync(block + bytes_ - 1, 7, 1, stream_.get()), "writing to a block");
      cuda::enqueue_copy(&last, block + bytes_ - 1, 1, stream_.get());
    });
    borrow(0);
    if (last != 7) throw Error("the last byte of the block does not keep its value");
  }

 private:
  template <class Use>
  void with_block(Use const& use) const {
    if (pool_) {
      void* block = nullptr;
      cuda::check(cudaMallocFromPoolAsync(&block, bytes_, pool_.get(), stream_.get()), "borrowing a block");
      use(static_cast<std::byte*>(block));
      cuda::check(cudaFreeAsync(block, stream_.get()), "returning a block");
    } else {
      cuda::PooledBytes block(PoolKind::device, bytes_, gpu_, stream_.get());
      use(block.get());
      block.release_after(stream_.get());
    }
  }

  Index bytes_;
  int gpu_ = current_gpu();
  cuda::Stream stream_ = cuda::make_stream();
  std::unique_ptr<CUmemPoolHandle_st, cuda::Destroyer<cudaMemPoolDestroy>> pool_;
};

}  // namespace

void add_pool_cases(Cases& cases, bool quick) {
  if (visible_gpus().gpus.empty()) return;
  // Within the default limit of bitkin's pool.
  Index const bytes = quick ? 32 * mebibyte : visible_gpus().gpus.at(current_gpu()).memory_bytes / 10;
  for (bool const grows : {true, false}) {
    for (bool const uses_cuda_pool : {false, true}) {
      auto const prepare = [=] {
        auto const client = std::make_shared<PoolClient>(uses_cuda_pool, bytes);
        Index const times = grows ? 1 : 1000;
        Trial trial{[=] { client->borrow(times); }, [=] { client->check(); }};
        if (grows) trial.reset = [=] { client->empty(); };
        trial.repeats = times;
        return trial;
      };
      cases.push_back(
          {fmt::format("Pool/{}/{}", grows ? "grow" : "reuse", uses_cuda_pool ? "cuda" : "bitkin"), prepare});
    }
  }
}

}  // namespace bitkin::bench
