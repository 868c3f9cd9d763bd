#include "worklets/ld/host_pairs.hpp"

#include "core/genotype/host_rows.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

namespace bitkin::ld_detail {
namespace {

constexpr Index block_samples = 512;

/// Reading ahead spares small windows a read for each step.
Index read_ahead(Index num_samples) { return min(ceil_div(256 << 10, row_pitch(max(num_samples, 1))), 64); }

Index ring_size(Index num_samples, Index window) { return Index{1} << bit_width(window + read_ahead(num_samples) - 1); }

PairKernel kernel_for([[maybe_unused]] GrmKernel kernel) {
#ifdef BITKIN_HAS_SIMD
  if (uses_simd(kernel)) return kernel == GrmKernel::avx512 ? count_pair_avx512 : count_pair_popcnt;
#endif
  return count_pair;
}

}  // namespace

HostPairs::HostPairs(GenotypeSource const& genotypes, Index window, GrmKernel kernel, int threads)
    : genotypes_(genotypes),
      kernel_(kernel_for(kernel)),
      threads_(threads),
      blocks_(ceil_div(genotypes.num_samples, block_samples)),
      totals_(ring_size(genotypes.num_samples, window)),
      planes_(totals_.size() * blocks_) {}

Index HostPairs::bytes(Index num_samples, Index window) {
  return ring_size(num_samples, window) * (ceil_div(num_samples, block_samples) + 1) * Index{sizeof(PlaneBlock)};
}

void HostPairs::prepare(Range variants) {
  if (variants.end <= end_) return;
  Index const piece = read_ahead(genotypes_.num_samples);
  Range const fresh{max(end_, variants.begin), min(variants.end + piece, genotypes_.num_variants)};
  auto const read = [this](Range some) {
    detail::for_each_row(genotypes_, some, [this](Index variant, std::uint64_t const* row) { split(variant, row); });
  };
  threads_ == 1 ? read(fresh) : for_each_piece(fresh, piece, threads_, read);
  end_ = fresh.end;
}

void HostPairs::split(Index variant, std::uint64_t const* row) {
  constexpr std::uint64_t low_bits = 0x5555555555555555U;
  Index const samples = genotypes_.num_samples;
  auto const codes = [&](Index word) {
    Index const present = samples - word * detail::word_samples;
    if (present >= detail::word_samples) return row[word];
    std::uint64_t const padding = ~std::uint64_t{0} << 2 * max(present, 0);
    return (present > 0 ? row[word] & ~padding : 0) | (padding & ~low_bits);
  };
  auto* const planes = const_cast<PlaneBlock*>(planes_of(variant));
  for (Index word = 0; word < 8 * blocks_; ++word) {
    // The order of the samples does not matter, so two words are interleaved.
    std::uint64_t const first = codes(2 * word);
    std::uint64_t const second = codes(2 * word + 1);
    std::uint64_t const low = (first & low_bits) | (second & low_bits) << 1;
    std::uint64_t const high = (first >> 1 & low_bits) | (second & ~low_bits);
    planes[word / 8].homozygous[word % 8] = ~(low ^ high);
    planes[word / 8].two_copies[word % 8] = ~(low | high);
    planes[word / 8].missing[word % 8] = low & ~high;
  }
  // Against a variant that is missing throughout, the kernel counts the planes themselves.
  PlaneBlock all_missing{};
  std::fill_n(all_missing.missing, 8, ~std::uint64_t{0});
  VariantTotals totals{0, static_cast<std::int32_t>(samples), 0};
  for (Index block = 0; block < blocks_; ++block) {
    PairCounts const counts = kernel_(&planes[block], &all_missing, 1, true);
    totals.missing += static_cast<std::int32_t>(counts.both_missing);
    totals.heterozygous -= static_cast<std::int32_t>(counts.homozygous_a + counts.both_missing);
    totals.homozygous += static_cast<std::int32_t>(counts.two_copies_a);
  }
  totals_[slot_of(variant)] = totals;
}

}  // namespace bitkin::ld_detail
