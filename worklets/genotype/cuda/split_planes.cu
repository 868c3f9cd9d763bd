#include "core/cuda/warp.cuh"
#include "worklets/genotype/cuda/split_planes.hpp"

#include <bitkin/core/errors.hpp>

namespace bitkin::genotype_detail {
namespace {

using namespace cuda;

constexpr int split_threads = slice_words * warp_size;
constexpr int split_samples = warp_size * samples_per_word;

/// A thread block transposes one slice of 512 samples. Each thread transposes 32 variants of 16 samples in registers,
/// and shared memory regroups the words, so that both the rows and the planes move in whole cache lines.
template <int FirstPlane, int NumPlanes>
__global__ void __launch_bounds__(split_threads) split(Chunk const chunk, unsigned long long* missing_calls) {
  constexpr int padded_lanes = warp_size + 1;  // Spreads a warp's loads over all banks.
  /// The low and the high bits of the codes.
  __shared__ uint2 regrouped[slice_words][samples_per_word][padded_lanes];
  /// The masks `present` and `imputed` of plane_bits.
  __shared__ uint2 masks[slice_words];
  int const warp = threadIdx.x / warp_size;
  int const lane = threadIdx.x % warp_size;
  Index const first_sample = Index{blockIdx.x} * split_samples;
  Index const slice = blockIdx.y;

  // Padding reads the first row or word and is masked later, because predicating the loads costs more than they do.
  Index const entry = chunk.entry_at(slice * slice_variants + threadIdx.x);
  uint2 const own_masks{__ballot_sync(all_lanes, entry != no_variant), __ballot_sync(all_lanes, is_imputed(entry))};
  if (lane == 0) masks[warp] = own_masks;
  auto const own_row = static_cast<std::uint32_t>(entry == no_variant ? 0 : variant_of(entry));
  Index const word = first_sample / samples_per_word + lane;
  std::uint8_t const* const column = chunk.rows + (word * samples_per_word < chunk.num_samples ? 4 * word : 0);
  std::uint32_t bits[32];
#pragma unroll
  for (int v = 0; v < 32; ++v) {
    std::uint64_t const row = __shfl_sync(all_lanes, own_row, v);
    bits[v] = __ldg(reinterpret_cast<std::uint32_t const*>(column + row * static_cast<std::uint32_t>(chunk.pitch)));
  }
  transpose_bits(bits);
#pragma unroll
  for (int s = 0; s < samples_per_word; ++s) regrouped[warp][s][lane] = {bits[2 * s], bits[2 * s + 1]};
  __syncthreads();

  std::uint32_t* const first = chunk.planes.at(FirstPlane, first_sample + threadIdx.x, slice);
  auto const stored_samples = static_cast<int>(chunk.planes.samples - first_sample);
  auto const real_samples = static_cast<int>(chunk.num_samples - first_sample);
  int missing = 0;
#pragma unroll
  for (int done = 0; done < split_samples; done += split_threads) {
    if (done >= stored_samples) break;
    int const s = done + threadIdx.x;
    auto const bits_of = [&](int plane) {
      auto const of_word = [&](int w) {
        uint2 const codes = regrouped[w][s % samples_per_word][s / samples_per_word];
        return plane_bits(plane, codes.x, codes.y, s < real_samples ? masks[w].x : 0, masks[w].y);
      };
      return uint4{of_word(0), of_word(1), of_word(2), of_word(3)};
    };
    uint4 planes[NumPlanes];
#pragma unroll
    for (int p = 0; p < NumPlanes; ++p) planes[p] = bits_of(FirstPlane + p);
    uint4 const absent = bits_of(missing_plane);
    missing += popcount(absent.x) + popcount(absent.y) + popcount(absent.z) + popcount(absent.w);
#pragma unroll
    for (int p = 0; p < NumPlanes; ++p) {
      *reinterpret_cast<uint4*>(first + p * chunk.planes.words_per_plane() + done * step_slices * slice_words) =
          planes[p];
    }
  }
  if (missing_calls == nullptr) return;
  missing = warp_sum(missing);
  if (lane == 0 && missing != 0) atomicAdd(missing_calls, static_cast<unsigned long long>(missing));
}

/// Launches the kernel if it makes the chunk's planes.
template <int FirstPlane, int... Counts>
bool launch_if(Chunk const& chunk, unsigned long long* missing_calls, cudaStream_t stream) {
  dim3 const grid = grid_of(ceil_div(chunk.planes.samples, split_samples), chunk.planes.slices());
  void (*kernel)(Chunk, unsigned long long*) = nullptr;
  ((kernel = chunk.planes.stored.count == Counts ? split<FirstPlane, Counts> : kernel), ...);
  if (chunk.planes.stored.first != FirstPlane || kernel == nullptr) return false;
  kernel<<<grid, split_threads, 0, stream>>>(chunk, missing_calls);
  return true;
}

}  // namespace

void launch_split(Chunk const& chunk, unsigned long long* missing_calls, cudaStream_t stream) {
  bool const launched = launch_if<even_dosage_plane, 2, 3>(chunk, missing_calls, stream) ||
                        launch_if<missing_plane, 1, 4>(chunk, missing_calls, stream) ||
                        launch_if<carrier_plane, 1, 3>(chunk, missing_calls, stream) ||
                        launch_if<homozygous_plane, 1, 4>(chunk, missing_calls, stream) ||
                        launch_if<heterozygous_plane, 1>(chunk, missing_calls, stream) ||
                        launch_if<called_plane, 1>(chunk, missing_calls, stream);
  if (!launched) throw Error("no kernel splits genotypes into this set of planes");
  cuda::check(cudaGetLastError(), "launching the split into bit planes");
}

}  // namespace bitkin::genotype_detail
