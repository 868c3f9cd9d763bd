#include "core/genotype/host_rows.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/genotype_subsets.hpp>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

namespace bitkin {
namespace {

using namespace detail;

constexpr std::uint64_t low_bits = 0x5555555555555555U;

// Clang does not emit inline functions that only a cloned function uses, so this one calls none.
#ifdef __x86_64__
__attribute__((target_clones("popcnt", "default")))
#endif
CallCounts
count_calls(std::uint64_t const* row, std::uint64_t const* mask, std::size_t words) {
  CallCounts counts{0, 0, 0};
  for (std::size_t w = 0; w < words; ++w) {
    std::uint64_t const carriers = ~row[w] & low_bits & mask[w];
    counts.alleles += __builtin_popcountll(carriers | ((carriers << 1) & ~row[w]));
    counts.calls += __builtin_popcountll((~row[w] | row[w] >> 1) & low_bits & mask[w]);
    counts.heterozygous += __builtin_popcountll(carriers & row[w] >> 1);
  }
  return counts;
}

}  // namespace

std::vector<VariantCounts> count_by_variant(GenotypeSource const& source, std::vector<bool> const& marked,
                                            int threads) {
  std::vector<std::uint64_t> const some = mask_of(source, marked, "count_by_variant");
  std::vector<std::uint64_t> const all = mask_of(source, std::vector<bool>(marked.size(), true), "count_by_variant");
  bool const all_marked = some == all;
  std::vector<VariantCounts> counts(source.num_variants);
  if (source.num_samples == 0) return counts;
  for_each_piece({0, source.num_variants}, variants_per_tile(source), threads, [&](Range variants) {
    for_each_row(source, variants, [&](Index variant, std::uint64_t const* row) {
      CallCounts const among_all = count_calls(row, all.data(), all.size());
      counts[variant] = {among_all, all_marked ? among_all : count_calls(row, some.data(), some.size())};
    });
  });
  return counts;
}

std::vector<Index> count_missing_by_sample(GenotypeSource const& source, int threads) {
  std::vector<std::uint64_t> const all =
      mask_of(source, std::vector<bool>(source.num_samples, true), "count_missing_by_sample");
  std::vector<Index> missing(source.num_samples);
  std::mutex mutex;
  if (source.num_samples == 0) return missing;
  for_each_piece({0, source.num_variants}, 1024, threads, [&](Range variants) {
    std::vector<std::uint16_t> own(source.num_samples);
    for_each_row(source, variants, [&](Index /*variant*/, std::uint64_t const* row) {
      for (std::size_t w = 0; w < all.size(); ++w) {
        for (std::uint64_t bits = row[w] & ~(row[w] >> 1) & low_bits & all[w]; bits != 0; bits &= bits - 1) {
          ++own[w * word_samples + __builtin_ctzll(bits) / 2];
        }
      }
    });
    std::lock_guard const lock(mutex);
    for (Index s = 0; s < source.num_samples; ++s) missing[s] += own[s];
  });
  return missing;
}

std::vector<Index> count_missing_values(GenotypeSource const& source, int threads) {
  if (!source.read_dosages) return count_missing_by_sample(source, threads);
  std::vector<Index> missing(source.num_samples);
  std::mutex mutex;
  for_each_piece({0, source.num_variants}, 256, threads, [&](Range variants) {
    std::vector<Index> own(source.num_samples);
    for_each_dosage_row(source, variants, [&](Index /*variant*/, float const* row) {
      for (Index s = 0; s < source.num_samples; ++s) own[s] += std::isnan(row[s]) ? 1 : 0;
    });
    std::lock_guard const lock(mutex);
    std::transform(own.begin(), own.end(), missing.begin(), missing.begin(), std::plus<>());
  });
  return missing;
}

HeterozygousSamples count_heterozygous_samples(GenotypeSource const& source, Index enough, int threads) {
  std::vector<std::uint64_t> const all =
      mask_of(source, std::vector<bool>(source.num_samples, true), "count_heterozygous_samples");
  // A sample's low bit is set once it has a call, and its high bit once it has a heterozygous one.
  std::vector<std::uint64_t> seen(all.size());
  std::mutex mutex;
  HeterozygousSamples counts;
  for (Index first = 0; first < source.num_variants && counts.with_heterozygous_call < enough; first = 2 * first + 64) {
    Range const next{first, min(2 * first + 64, source.num_variants)};
    for_each_piece(next, max(variants_per_tile(source), 16), threads, [&](Range variants) {
      std::vector<std::uint64_t> own(all.size());
      for_each_row(source, variants, [&](Index /*variant*/, std::uint64_t const* row) {
        for (std::size_t w = 0; w < all.size(); ++w)
          own[w] |= ((~row[w] | row[w] >> 1) & low_bits) | (row[w] & ~row[w] << 1 & ~low_bits);
      });
      std::lock_guard const lock(mutex);
      for (std::size_t w = 0; w < all.size(); ++w) seen[w] |= own[w] & all[w];
    });
    counts = {};
    for (std::uint64_t const word : seen) {
      counts.with_call += popcount(word & low_bits);
      counts.with_heterozygous_call += popcount(word & ~low_bits);
    }
  }
  return counts;
}

DosageSum sum_dosages(float const* row, Index num_samples) {
  // Separate sums let the loop vectorize without reordering any addition.
  constexpr Index lanes = 16;
  double sums[lanes] = {};
  std::int32_t missing[lanes] = {};
  auto const add = [&](Index lane, float dosage) {
    sums[lane] += std::isnan(dosage) ? 0 : dosage;
    missing[lane] += std::isnan(dosage) ? 1 : 0;
  };
  Index const whole = num_samples - num_samples % lanes;
  for (Index s = 0; s < whole; s += lanes) {
#pragma GCC unroll 1
    for (Index lane = 0; lane < lanes; ++lane) add(lane, row[s + lane]);
  }
  for (Index s = whole; s < num_samples; ++s) add(s - whole, row[s]);
  return {std::accumulate(sums, sums + lanes, 0.0), num_samples - std::accumulate(missing, missing + lanes, 0)};
}

std::vector<VariantSums> sum_dosages_by_variant(GenotypeSource const& source, std::vector<bool> const& marked,
                                                int threads) {
  require_flags(source, marked, "sum_dosages_by_variant");
  std::vector<VariantSums> sums(source.num_variants);
  if (!source.read_dosages) {
    std::vector<VariantCounts> const counts = count_by_variant(source, marked, threads);
    auto const sum_of = [](CallCounts const& own) { return DosageSum{static_cast<double>(own.alleles), own.calls}; };
    for (Index v = 0; v < source.num_variants; ++v) sums[v] = {sum_of(counts[v].all), sum_of(counts[v].marked)};
    return sums;
  }
  std::vector<std::int32_t> const some = indices_of(marked);
  for_each_piece({0, source.num_variants}, variants_per_dosage_tile(source), threads, [&](Range variants) {
    for_each_dosage_row(source, variants, [&](Index variant, float* row) {
      sums[variant].marked = sums[variant].all = sum_dosages(row, source.num_samples);
      if (some.size() == marked.size()) return;
      for (std::size_t s = 0; s < some.size(); ++s) row[s] = row[some[s]];
      sums[variant].marked = sum_dosages(row, static_cast<Index>(some.size()));
    });
  });
  return sums;
}

}  // namespace bitkin
