#include "grm_bench.hpp"

#include <bitkin/core/cuda/runtime.hpp>
#include <bitkin/core/errors.hpp>

#include <cublas_v2.h>

#include <cstring>

namespace bitkin::bench {
namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw DeviceError(concat("cuBLAS failed: ", cublasGetStatusString(status)));
}

/// A byte a genotype, sample by sample: the layout for which cuBLAS has its fast int8 kernels.
__global__ void unpack(std::uint8_t const* rows, Index samples, Index variants, Index depth, std::int8_t* dosages) {
  Index const variant = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (variant >= depth) return;
  for (Index sample = 0; sample < round_up(samples, 16); ++sample) {
    bool const inside = sample < samples && variant < variants;
    dosages[sample * depth + variant] =
        inside ? dosage_of_code(code_at(rows[variant * row_pitch(samples) + sample / 4], sample)) : 0;
  }
}

/// The triangle as one GEMM for each band of rows. Unpacking is not timed.
Trial cublas_triangle(GrmBench& bench, Index band) {
  Index const side = round_up(bench.samples, 16);
  Index const depth = round_up(bench.variants, 128);
  Bytes const dosages = allocate(Memory::device, side * depth);
  Bytes const result = allocate(Memory::device, side * side * 4);
  auto* const x = reinterpret_cast<std::int8_t*>(dosages.get());
  unpack<<<depth / 128, 128>>>(bench.source_in(Memory::device, 0).rows, bench.samples, bench.variants, depth, x);
  cuda::check(cudaDeviceSynchronize(), "unpacking for cuBLAS");
  cublasHandle_t created = nullptr;
  check(cublasCreate(&created));
  std::shared_ptr<cublasContext> const handle(created, cublasDestroy);

  auto const run = [x, dosages, result, handle, side, depth, band] {
    std::int32_t const one = 1;
    std::int32_t const zero = 0;
    for (Index top = 0; top < side; top += band) {
      Index const bottom = smaller(top + band, side);
      check(cublasGemmEx(handle.get(), CUBLAS_OP_T, CUBLAS_OP_N, bottom, bottom - top, depth, &one, x, CUDA_R_8I, depth,
                         x + top * depth, CUDA_R_8I, depth, &zero, result.get() + top * side * 4, CUDA_R_32I, side,
                         CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT));
    }
    cuda::check(cudaDeviceSynchronize(), "running cuBLAS");
  };
  auto const verify = [&bench, result, side] {
    std::vector<std::int32_t> sums(side * side);
    copy_bytes(sums.data(), result.get(), side * side * 4);
    bench.cohort(0).check(GrmMethod::raw, [&](Index i, Index j) { return sums[larger(i, j) * side + smaller(i, j)]; });
  };
  return {run, verify, {}};
}

/// The genotypes up, then as many bytes down as a triangle has.
Trial link_alone(GrmBench& bench, Index bits) {
  Index const up = bench.cohort(0).bytes();
  Index const down = triangle_size(bench.samples) * bits / 8;
  std::uint8_t const* const rows = bench.source_in(Memory::pinned, 0).rows;
  Bytes const device = allocate(Memory::device, larger(up, down));
  Bytes const back = allocate(Memory::pinned, down);
  auto const run = [=] {
    copy_bytes(device.get(), rows, up);
    copy_bytes(back.get(), device.get(), down);
  };
  auto const verify = [=] {
    if (std::memcmp(back.get(), rows, smaller(up, down)) != 0) throw Error("the bytes came back changed");
  };
  return {run, verify, {}};
}

}  // namespace

void add_gpu_baselines(GrmBench& bench) {
  for (Index const band : {1024, 2048, 2560}) {
    bench.cases.push_back(
        {concat("baseline/cublas_int8/band:", band), [&bench, band] { return cublas_triangle(bench, band); }});
  }
  for (Index const bits : {32, 64}) {
    bench.cases.push_back(
        {concat("baseline/link_alone/float", bits), [&bench, bits] { return link_alone(bench, bits); }});
  }
}

}  // namespace bitkin::bench
