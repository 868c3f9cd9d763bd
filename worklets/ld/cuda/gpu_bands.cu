// The 1-bit products of the relationship matrix, with variants in the place of samples.

#include "core/array/arena.hpp"
#include "core/cuda/pinned_ring.hpp"
#include "core/cuda/warp.cuh"
#include "worklets/genotype/chunks.hpp"
#include "worklets/genotype/cuda/plane_products.hpp"
#include "worklets/ld/band.hpp"

namespace bitkin::ld_detail {
namespace {

using namespace genotype_detail;

constexpr PlaneSet stored_planes{missing_plane, 4};

/// The sums of a pair. x is the row's variant, y the column's, and m a missing call.
enum Sum : int { xy, mm, heterozygous_x, homozygous_x, heterozygous_y, homozygous_y, num_sums };

/// Each thread makes 128 samples of one variant. A warp covers the 8 variants of a group, and 4 slices.
__global__ void split(Chunk const chunk, VariantTotals* totals) {
  Index const variant = blockIdx.x * group_samples + threadIdx.x % group_samples;
  Index const slice = (blockIdx.y * Index{blockDim.x} + threadIdx.x) / group_samples;
  int counts[3] = {};
  if (slice < chunk.planes.slices()) {
    std::uint32_t codes[2 * slice_words];
    bool const is_present = variant < chunk.num_variants && slice * slice_variants < chunk.num_samples;
    for (int half = 0; half < 2; ++half) {
      uint4 const own = is_present
                            ? reinterpret_cast<uint4 const*>(chunk.rows + variant * chunk.pitch)[2 * slice + half]
                            : uint4{~0U, ~0U, ~0U, ~0U};
      memcpy(codes + 4 * half, &own, sizeof own);
    }
    std::uint32_t words[3][slice_words];
    constexpr int planes[] = {missing_plane, heterozygous_plane, homozygous_plane};
#pragma unroll
    for (int w = 0; w < slice_words; ++w) {
      // The order of the samples does not matter, so two words are interleaved.
      std::uint32_t const first = without_padding(codes[2 * w], 8 * slice + 2 * w, chunk.num_samples);
      std::uint32_t const second = without_padding(codes[2 * w + 1], 8 * slice + 2 * w + 1, chunk.num_samples);
      std::uint32_t const low = (first & 0x55555555U) | (second & 0x55555555U) << 1;
      std::uint32_t const high = (first >> 1 & 0x55555555U) | (second & 0xAAAAAAAAU);
#pragma unroll
      for (int p = 0; p < 3; ++p) counts[p] += __popc(words[p][w] = plane_bits(planes[p], low, high));
    }
#pragma unroll
    for (int p = 0; p < 3; ++p)
      *reinterpret_cast<uint4*>(chunk.planes.at(planes[p], variant, slice)) = {words[p][0], words[p][1], words[p][2],
                                                                               words[p][3]};
  }
  for (int& count : counts) {
    count += __shfl_xor_sync(~0U, count, 8);
    count += __shfl_xor_sync(~0U, count, 16);
  }
  if (threadIdx.x % 32 >= group_samples || variant >= chunk.num_variants) return;
  atomicAdd(&totals[variant].missing, counts[0]);
  atomicAdd(&totals[variant].heterozygous, counts[1]);
  atomicAdd(&totals[variant].homozygous, counts[2]);
}

/// The sums of some rows. All indices count from the first variant in the planes.
struct Sums {
  std::int32_t const* values;
  Range rows;
  VariantTotals const* totals;
  Index samples;
  bool has_missing;

  BITKIN_INLINE Index cells() const { return round_up(rows.size(), block_side) * round_up(rows.end, block_side); }

  __device__ double signed_r2(Index row, Index column) const {
    auto const sum = [&](Sum which) -> Index {
      Index const cell = (row - rows.begin) * round_up(rows.end, block_side) + column;
      return which == xy || has_missing ? values[which * cells() + cell] : 0;
    };
    VariantTotals const x = totals[row];
    VariantTotals const y = totals[column];
    Index const ones[] = {x.heterozygous - sum(heterozygous_x), y.heterozygous - sum(heterozygous_y)};
    Index const twos[] = {x.homozygous - sum(homozygous_x), y.homozygous - sum(homozygous_y)};
    return PairSums{samples - x.missing - y.missing + sum(mm),
                    ones[0] + 2 * twos[0],
                    ones[1] + 2 * twos[1],
                    ones[0] + 4 * twos[0],
                    ones[1] + 4 * twos[1],
                    sum(xy)}
        .signed_r2();
  }
};

/// Calls write(row, column, signed r squared) for the lower triangle. Blocks are square, so that a transposed write
/// fills whole sectors too.
template <class Write>
__global__ void finish(Sums const sums, Write const write) {
  Index const row = sums.rows.begin + blockIdx.y * blockDim.y + threadIdx.y;
  Index const column = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (row < sums.rows.end && column <= row) write(row, column, sums.signed_r2(row, column));
}

struct ToBand {
  Band band;

  __device__ void operator()(Index row, Index column, double value) const {
    if (row - column < band.width) band(band.first + row, band.first + column) = value;
  }
};

struct ToSquare {
  double* square;
  Index side;
  LdStatistic statistic;

  __device__ void operator()(Index row, Index column, double value) const {
    square[row * side + column] = square[column * side + row] = statistic_of(value, statistic);
  }
};

struct Buffers {
  /// `columns` variants are held at a time, and `height` of them are rows.
  Buffers(detail::Arena& arena, GenotypeSource const& genotypes, Index columns, Index height, Index band_width)
      : rows(arena.take<std::uint8_t>(genotypes.on_device ? 0 : columns * genotypes.pitch())),
        planes(arena.take<std::uint32_t>(stored_planes.count * columns *
                                         round_up(genotypes.num_samples, step_variants) / 32)),
        totals(arena.take<VariantTotals>(columns)),
        sums(arena.take<std::int32_t>(num_sums * height * columns)),
        band(arena.take<double>(height * band_width)) {}

  std::uint8_t* rows;
  std::uint32_t* planes;
  VariantTotals* totals;
  std::int32_t* sums;
  double* band;
};

class GpuBands final : public BandEngine {
 public:
  GpuBands(GenotypeSource const& genotypes, Index width, Index min_height, bool makes_bands, DeviceChoice const& device,
           MemoryLeft& left)
      : genotypes_(genotypes),
        width_(width),
        band_width_(makes_bands ? width : 0),
        threads_(left.threads),
        current_(device.gpu),
        products_(device, stream_.get()) {
    left.take(device.gpu, 0);
    // Taller bands upload fewer variants twice.
    Index const least = round_up(min(min_height, genotypes.num_variants), block_side);
    height_ = max(least, round_up(min(4096, genotypes.num_variants), block_side));
    while (height_ > least && (device_bytes() >= left.device_memory || host_bytes() >= left.host_memory))
      height_ -= block_side;
    left.take(device.gpu, device_bytes());
    left.take(-1, host_bytes());
    left.check();
    memory_ = cuda::PooledBytes(PoolKind::device, device_bytes(), device.gpu, stream_.get());
    host_band_ = cuda::PooledBytes(PoolKind::pinned, max(band_bytes(), 1), device.gpu);
    if (!genotypes.on_device) ring_.reserve(ring_pieces * ring_piece_bytes);
    detail::Arena arena(memory_.get());
    buffers_.emplace(arena, genotypes_, columns(), height_, band_width_);
  }
  ~GpuBands() override { cudaStreamSynchronize(stream_.get()); }

  Index height() const override { return height_; }

  Band compute(Index first_row, std::vector<std::int32_t> const& /*starts*/) override {
    Band band{buffers_->band, {first_row, min(first_row + height_, genotypes_.num_variants)}, width_};
    band.first = max(first_row - round_up(width_ - 1, block_side), 0);
    load({band.first, band.rows.end});
    multiply({first_row - band.first, band.rows.end - band.first}, ToBand{band});
    cuda::enqueue_copy(host_band_.get(), band.values, band.rows.size() * width_ * Index{sizeof(double)}, stream_.get());
    wait();
    band.values = reinterpret_cast<double*>(host_band_.get());
    band.totals_from_first = totals_.data();
    return band;
  }

  void write_square(double* square, LdStatistic statistic) {
    Range const all{0, genotypes_.num_variants};
    load(all);
    for (Index piece = 0; piece < ceil_div(all.end, height_); ++piece)
      multiply(piece_of(all, height_, piece), ToSquare{square, all.end, statistic});
    wait();
  }

 private:
  Index columns() const {
    return min(height_ + round_up(width_ - 1, block_side), round_up(genotypes_.num_variants, block_side));
  }
  Index band_bytes() const { return height_ * band_width_ * Index{sizeof(double)}; }
  Index host_bytes() const { return band_bytes() + ring_pieces * ring_piece_bytes; }
  Index device_bytes() const {
    detail::Arena arena;
    Buffers const measured(arena, genotypes_, columns(), height_, band_width_);
    return arena.used();
  }
  void wait() const { cuda::check(cudaStreamSynchronize(stream_.get()), "computing LD"); }

  void load(Range variants) {
    Index const pitch = genotypes_.pitch();
    if (!genotypes_.on_device) {
      auto const fill = [&](Range tile, std::byte* pinned) {
        read_rows(genotypes_, {variants.begin + tile.begin / pitch, variants.begin + tile.end / pitch},
                  reinterpret_cast<std::uint8_t*>(pinned));
      };
      ring_.upload(reinterpret_cast<std::byte*>(buffers_->rows),
                   {variants.size() * pitch, variants_per_tile(genotypes_) * pitch, threads_}, stream_.get(), fill);
    }
    planes_ = {buffers_->planes, round_up(variants.size(), block_side), ceil_div(genotypes_.num_samples, step_variants),
               stored_planes};
    Index const total_bytes = variants.size() * Index{sizeof(VariantTotals)};
    cuda::check(cudaMemsetAsync(buffers_->totals, 0, total_bytes, stream_.get()), "zeroing the variants' totals");
    constexpr int threads = 256;
    split<<<cuda::grid_of(planes_.samples / group_samples, ceil_div(planes_.slices() * group_samples, threads)),
            threads, 0, stream_.get()>>>(
        {genotypes_.on_device ? genotypes_.rows + variants.begin * pitch : buffers_->rows, pitch,
         genotypes_.num_samples, variants.size(), planes_},
        buffers_->totals);
    cuda::check(cudaGetLastError(), "splitting variants into planes");
    totals_.resize(variants.size());
    cuda::enqueue_copy(totals_.data(), buffers_->totals, total_bytes, stream_.get());
    wait();
  }

  template <class Write>
  void multiply(Range rows, Write const& write) {
    Sums const sums{
        buffers_->sums, rows, buffers_->totals, genotypes_.num_samples,
        std::any_of(totals_.begin(), totals_.end(), [](VariantTotals const& own) { return own.missing > 0; })};
    auto const product = [&](Sum which, std::vector<Term> const& terms, bool adds = false) {
      products_.multiply(planes_, terms, rows, buffers_->sums + which * sums.cells(), adds);
    };
    constexpr int one = heterozygous_plane;
    constexpr int two = homozygous_plane;
    product(xy, {{two, two, 2}, {two, one}, {one, two, 2}});
    product(xy, {{one, one}}, true);
    if (sums.has_missing) {
      product(mm, {{missing_plane, missing_plane}});
      product(heterozygous_x, {{one, missing_plane}});
      product(homozygous_x, {{two, missing_plane}});
      product(heterozygous_y, {{missing_plane, one}});
      product(homozygous_y, {{missing_plane, two}});
    }
    constexpr int side = 16;
    finish<<<cuda::grid_of(ceil_div(rows.end, side), ceil_div(rows.size(), side)), dim3(side, side), 0,
             stream_.get()>>>(sums, write);
    cuda::check(cudaGetLastError(), "finishing LD");
  }

  GenotypeSource const& genotypes_;
  Index width_;
  Index band_width_;
  int threads_;
  Index height_ = 0;
  cuda::ScopedDevice current_;
  cuda::Stream stream_ = cuda::make_stream();
  PlaneProducts products_;
  cuda::PooledBytes memory_;
  cuda::PooledBytes host_band_;
  cuda::PinnedRing ring_;
  std::optional<Buffers> buffers_;
  Planes planes_;
  std::vector<VariantTotals> totals_;
};

}  // namespace

std::unique_ptr<BandEngine> make_gpu_bands(GenotypeSource const& genotypes, Index width, Index min_height,
                                           DeviceChoice const& device, MemoryLeft& left) {
  return std::make_unique<GpuBands>(genotypes, width, min_height, true, device, left);
}

void gpu_square(GenotypeSource const& genotypes, LdStatistic statistic, double* square, DeviceChoice const& device,
                MemoryLeft& left) {
  GpuBands(genotypes, genotypes.num_variants, 1, false, device, left).write_square(square, statistic);
}

}  // namespace bitkin::ld_detail
