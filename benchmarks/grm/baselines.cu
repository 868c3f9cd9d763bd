#include "benchmarks/grm/bench.hpp"
#include "benchmarks/grm/cublas.cuh"
#include "core/cuda/runtime.hpp"

#include <bitkin/core/errors.hpp>

#include <chrono>
#include <cmath>
#include <cstring>

namespace bitkin::bench {
namespace {

/// Unpacks to one byte for each genotype, sample-major, which is the layout of cuBLAS's fast int8 kernels.
__global__ void unpack(std::uint8_t const* rows, Index samples, Index variants, Index depth, std::int8_t* dosages) {
  Index const variant = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (variant >= depth) return;
  for (Index sample = 0; sample < round_up(samples, 16); ++sample) {
    bool const inside = sample < samples && variant < variants;
    dosages[sample * depth + variant] =
        inside ? dosage_of_code(code_at(rows[variant * row_pitch(samples) + sample / 4], sample)) : 0;
  }
}

/// Computes the triangle as one GEMM for each band of `band` rows. Unpacking is not timed.
Trial cublas_triangle(GrmBench& bench, Index band) {
  Index const side = round_up(bench.samples, 16);
  Index const depth = round_up(bench.variants, 128);
  Bytes const dosages = allocate(Memory::device, side * depth);
  Bytes const result = allocate(Memory::device, side * side * 4);
  auto* const x = reinterpret_cast<std::int8_t*>(dosages.get());
  unpack<<<depth / 128, 128>>>(bench.source_in(Memory::device, {}).rows, bench.samples, bench.variants, depth, x);
  cuda::check(cudaDeviceSynchronize(), "unpacking for cuBLAS");
  auto const handle = make_handle();

  auto const run = [x, dosages, result, handle, side, depth, band] {
    std::int32_t const one = 1;
    std::int32_t const zero = 0;
    for (Index top = 0; top < side; top += band) {
      Index const bottom = min(top + band, side);
      check(cublasGemmEx(handle.get(), CUBLAS_OP_T, CUBLAS_OP_N, bottom, bottom - top, depth, &one, x, CUDA_R_8I, depth,
                         x + top * depth, CUDA_R_8I, depth, &zero, result.get() + top * side * 4, CUDA_R_32I, side,
                         CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT));
    }
    cuda::check(cudaDeviceSynchronize(), "running cuBLAS");
  };
  auto const verify = [&bench, result, side] {
    std::vector<std::int32_t> sums(side * side);
    copy_bytes(sums.data(), result.get(), side * side * 4);
    bench.cohort({}).check(GrmMethod::raw, [&](Index i, Index j) { return sums[max(i, j) * side + min(i, j)]; });
  };
  return {run, verify, {}};
}

/// The sums of gcta, without N. All of Z would not fit, so it is built in chunks. The counter syrk_ms is the minimum
/// time of any run, without building Z.
Trial cublas_syrk(GrmBench& bench, double missing_rate) {
  Index const samples = bench.samples;
  Index const stride = round_up(samples, 16);
  Index const chunk = min(bench.variants, round_up((Index{1} << 30) / stride, 128));
  Bytes const z = allocate(Memory::device, stride * chunk * 8);
  Bytes const result = allocate(Memory::device, stride * samples * 8);
  GenotypeSource const source = bench.source_in(Memory::device, {missing_rate});
  auto const handle = make_handle();
  auto const min_ms = std::make_shared<double>(HUGE_VAL);

  auto const run = [=] {
    std::chrono::duration<double, std::milli> spent{};
    for (Index c = 0; c < ceil_div(source.num_variants, chunk); ++c) {
      Range const variants = piece_of({0, source.num_variants}, chunk, c);
      auto* const values = reinterpret_cast<double*>(z.get());
      standardize<<<variants.size(), 256>>>(source.rows + variants.begin * source.pitch(), samples, stride, values);
      cuda::check(cudaDeviceSynchronize(), "standardizing for cuBLAS");
      double const one = 1;
      double const kept = c == 0 ? 0 : 1;
      auto const start = std::chrono::steady_clock::now();
      check(cublasDsyrk(handle.get(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, samples, variants.size(), &one, values,
                        stride, &kept, reinterpret_cast<double*>(result.get()), stride));
      cuda::check(cudaDeviceSynchronize(), "running cuBLAS");
      spent += std::chrono::steady_clock::now() - start;
    }
    *min_ms = std::fmin(*min_ms, spent.count());
  };
  auto const verify = [&bench, result, stride, missing_rate] {
    std::vector<double> sums(stride * bench.samples);
    copy_bytes(sums.data(), result.get(), stride * bench.samples * 8);
    bench.cohort({missing_rate}).check_standardized_sums([&](Index i, Index j) {
      return sums[max(i, j) * stride + min(i, j)];
    });
  };
  Trial trial{run, verify};
  trial.counters = [min_ms] { return std::map<std::string, double>{{"syrk_ms", *min_ms}}; };
  return trial;
}

/// Only the PCIe transfers: uploads the genotypes, then downloads as many bytes as a triangle has.
Trial pcie_alone(GrmBench& bench, Index bits) {
  Index const up = bench.cohort({}).bytes();
  Index const down = triangle_size(bench.samples) * bits / 8;
  std::uint8_t const* const rows = bench.source_in(Memory::pinned, {}).rows;
  Bytes const device = allocate(Memory::device, max(up, down));
  Bytes const back = allocate(Memory::pinned, down);
  auto const run = [=] {
    copy_bytes(device.get(), rows, up);
    copy_bytes(back.get(), device.get(), down);
  };
  auto const verify = [=] {
    if (std::memcmp(back.get(), rows, min(up, down)) != 0) throw Error("the bytes came back changed");
  };
  return {run, verify, {}};
}

}  // namespace

void add_gpu_baselines(GrmBench& bench) {
  for (Index const band : {1024, 2048, 2560}) {
    bench.cases.push_back(
        {fmt::format("baseline/cublas_int8/band:{}", band), [&bench, band] { return cublas_triangle(bench, band); }});
  }
  bench.cases.push_back({"baseline/cublas_float64_syrk", [&bench] { return cublas_syrk(bench, 0.01); }});
  for (Index const bits : {32, 64}) {
    bench.cases.push_back(
        {fmt::format("baseline/link_alone/float{}", bits), [&bench, bits] { return pcie_alone(bench, bits); }});
  }
}

}  // namespace bitkin::bench
