#include "core/cuda/runtime.hpp"
#include "core/genotype/array_values.hpp"

#include <cstdlib>

namespace bitkin::detail {
namespace {

constexpr int block_threads = 256;

/// Each thread packs words of 16 samples. Neighbouring threads follow the array's shorter stride.
template <class Value>
__global__ void pack_words(Value const* values, GenotypeArray array, bool samples_are_adjacent, Decoder decoder,
                           std::uint32_t* words, std::uint32_t* findings) {
  Index const row_words = row_pitch(array.num_samples) / 4;
  std::uint32_t found = 0;
  for (Index i = Index{blockIdx.x} * block_threads + threadIdx.x; i < row_words * array.num_variants;
       i += Index{gridDim.x} * block_threads) {
    Index const variant = samples_are_adjacent ? i / row_words : i % array.num_variants;
    Index const word = samples_are_adjacent ? i % row_words : i / array.num_variants;
    std::uint32_t codes = 0;
    BITKIN_UNROLL
    for (int k = 0; k < samples_per_word; ++k) {
      Index const sample = word * samples_per_word + k;
      if (sample >= array.num_samples) continue;
      auto const value = static_cast<float>(values[sample * array.sample_stride + variant * array.variant_stride]);
      codes |= decoder.code(value) << 2 * k;
      found |= decoder.findings(value);
    }
    words[variant * row_words + word] = codes;
  }
  if ((found & ~*findings) != 0) atomicOr(findings, found);
}

}  // namespace

std::uint32_t pack_on_gpu(GenotypeArray const& array, Decoder const& decoder, std::uint8_t* rows) {
  cuda::ScopedDevice const device(array.gpu);
  cuda::Stream const stream = cuda::make_stream();
  std::uint32_t findings = 0;
  cuda::DeviceBytes const on_gpu = cuda::allocate_device(sizeof findings);
  cuda::enqueue_copy(on_gpu.get(), &findings, sizeof findings, stream.get());
  auto const blocks =
      static_cast<int>(min(ceil_div(row_pitch(array.num_samples) / 4 * array.num_variants, block_threads), 1 << 14));
  visit_values(array, [&](auto const* values) {
    pack_words<<<blocks, block_threads, 0, stream.get()>>>(
        values, array, std::abs(array.sample_stride) <= std::abs(array.variant_stride), decoder,
        reinterpret_cast<std::uint32_t*>(rows), reinterpret_cast<std::uint32_t*>(on_gpu.get()));
  });
  cuda::check(cudaGetLastError(), "packing genotypes");
  cuda::enqueue_copy(&findings, on_gpu.get(), sizeof findings, stream.get());
  cuda::check(cudaStreamSynchronize(stream.get()), "packing genotypes");
  return findings;
}

}  // namespace bitkin::detail
