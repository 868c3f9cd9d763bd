// From packed rows to weights and bit planes. Both kernels are bound by device memory.

#include <bitkin/worklets/grm/cuda/launchers.hpp>
#include <bitkin/worklets/grm/cuda/warp.cuh>

namespace bitkin::grm_detail {
namespace {

constexpr int weigh_warps = 4;
constexpr int variants_per_warp = 8;

/// A warp counts its variants one after another; then a lane weighs each.
__global__ void __launch_bounds__(weigh_warps* warp_size)
    weigh(Chunk const chunk, Weighing const weighing, VariantFactor* factors, Totals* totals) {
  int const lane = threadIdx.x % warp_size;
  Index const first = (Index{blockIdx.x} * weigh_warps + threadIdx.x / warp_size) * variants_per_warp;
  int const whole_vectors = static_cast<int>(chunk.num_samples / (4 * samples_per_word));

  int own_alleles = 0;
  int own_missing = 0;
  for (int v = 0; v < variants_per_warp && first + v < chunk.num_variants; ++v) {
    auto const* const row = reinterpret_cast<uint4 const*>(chunk.rows + (first + v) * chunk.pitch);
    int alleles = 0;
    int missing = 0;
    auto const count = [&](std::uint32_t codes) {
      alleles += count_alleles(codes);
      missing += popcount(missing_bits(codes));
    };
#pragma unroll 4
    for (int i = lane; i < whole_vectors; i += warp_size) {
      uint4 const codes = __ldg(row + i);
      count(codes.x);
      count(codes.y);
      count(codes.z);
      count(codes.w);
    }
    if (lane < 4) count(chunk.codes(first + v, 4 * whole_vectors + lane));
    alleles = warp_sum(alleles);
    missing = warp_sum(missing);
    if (lane == v) {
      own_alleles = alleles;
      own_missing = missing;
    }
  }
  VariantStatistics mine;
  if (lane < variants_per_warp && first + lane < chunk.num_variants) {
    mine = weighing.of(first + lane, own_alleles, chunk.num_samples - own_missing);
    chunk.weights[first + lane] = mine.weights;
    if (factors != nullptr) factors[first + lane] = mine.factor;
  }
  totals->add(mine.totals, [&](Fixed& total, Fixed own) {
    Fixed const sum = warp_sum(own);
    if (lane == 0 && sum != 0) atomicAdd(&total, sum);
  });
}

constexpr int split_threads = slice_words * warp_size;
constexpr int split_samples = warp_size * samples_per_word;

/// A block turns one slice of 512 samples round. Each thread transposes 32 variants of 16 samples in registers, and
/// shared memory regroups the words, so that both the rows and the planes move in whole cache lines.
template <int FirstPlane, int NumPlanes, bool Listed>
__global__ void __launch_bounds__(split_threads) split(Chunk const chunk, Totals* totals) {
  constexpr int padded_lanes = warp_size + 2;  // Spreads a warp's loads over all banks.
  __shared__ std::uint32_t regrouped[2][slice_words][samples_per_word][padded_lanes];
  /// The places that hold a variant.
  __shared__ std::uint32_t taken[slice_words];

  int const warp = threadIdx.x / warp_size;
  int const lane = threadIdx.x % warp_size;
  Index const first_sample = Index{blockIdx.x} * split_samples;
  Index const slice = blockIdx.y;
  Index const word = first_sample / samples_per_word + lane;
  Index const first_variant = slice * slice_variants + 32 * warp;

  std::uint32_t const padding = without_padding(0, word, chunk.num_samples);
  auto const own_variant = static_cast<int>(chunk.variant_at(first_variant + lane));
  std::uint32_t const present = __ballot_sync(all_lanes, own_variant != no_variant);
  if (lane == 0) taken[warp] = present;
  std::uint32_t const wanted = padding == 0xFFFFFFFFU ? 0 : present;
  std::uint8_t const* const column = chunk.rows + 4 * word;
  std::uint32_t bits[32];
#pragma unroll
  for (int v = 0; v < 32; ++v) {
    Index const variant = Listed ? __shfl_sync(all_lanes, own_variant, v) : first_variant + v;
    bits[v] = (wanted >> v & 1U) != 0 ? __ldg(reinterpret_cast<std::uint32_t const*>(column + variant * chunk.pitch))
                                      : 0xFFFFFFFFU;
  }
  transpose_bits(bits);
#pragma unroll
  for (int b = 0; b < 32; ++b) regrouped[b % 2][warp][b / 2][lane] = (padding >> b & 1U) != 0 ? 0xFFFFFFFFU : bits[b];
  __syncthreads();

  int missing = 0;
#pragma unroll
  for (int round = 0; round < split_samples / split_threads; ++round) {
    int const s = round * split_threads + threadIdx.x;
    if (first_sample + s >= chunk.planes.samples) break;
    auto const bits_of = [&](int plane) {
      auto const of_word = [&](int w) {
        return taken[w] & plane_bits(plane, regrouped[0][w][s % samples_per_word][s / samples_per_word],
                                     regrouped[1][w][s % samples_per_word][s / samples_per_word]);
      };
      return uint4{of_word(0), of_word(1), of_word(2), of_word(3)};
    };
#pragma unroll
    for (int plane = FirstPlane; plane < FirstPlane + NumPlanes; ++plane) {
      *reinterpret_cast<uint4*>(chunk.planes.at(plane, first_sample + s, slice)) = bits_of(plane);
    }
    uint4 const absent = bits_of(missing_plane);
    missing += popcount(absent.x) + popcount(absent.y) + popcount(absent.z) + popcount(absent.w);
  }
  if (Listed) return;
  missing = warp_sum(missing);
  if (lane == 0 && missing != 0) atomicAdd(&totals->missing_calls, static_cast<Fixed>(missing));
}

}  // namespace

void launch_weigh(Chunk const& chunk, Weighing const& weighing, VariantFactor* factors, Totals* totals,
                  cudaStream_t stream) {
  dim3 const grid = grid_of(ceil_div(chunk.num_variants, weigh_warps * variants_per_warp));
  weigh<<<grid, weigh_warps * warp_size, 0, stream>>>(chunk, weighing, factors, totals);
  cuda::check(cudaGetLastError(), "launching the allele counts");
}

void launch_split(Chunk const& chunk, Totals* totals, cudaStream_t stream) {
  dim3 const grid = grid_of(ceil_div(chunk.planes.samples, split_samples), chunk.planes.slices());
  int const first = chunk.planes.stored.first;
  auto* const kernel = first == missing_plane      ? split<missing_plane, most_planes, false>
                       : first == homozygous_plane ? split<homozygous_plane, most_planes, false>
                       : first == called_plane     ? split<called_plane, 1, true>
                       : chunk.list != nullptr     ? split<carrier_plane, dosage_planes.count, true>
                                                   : split<carrier_plane, dosage_planes.count, false>;
  kernel<<<grid, split_threads, 0, stream>>>(chunk, totals);
  cuda::check(cudaGetLastError(), "launching the split into bit planes");
}

}  // namespace bitkin::grm_detail
