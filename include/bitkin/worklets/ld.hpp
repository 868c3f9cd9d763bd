#pragma once

// Linkage disequilibrium between hard calls. Each pair's sums are exact, and over the samples that are called at both
// variants, so every device gives the same bytes. See docs/ld.md.

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/genotype/device.hpp>

namespace bitkin {

/// `host_memory` limits the whole call. With 0 it is half of the machine's or the job's.
struct LdOptions : DeviceOptions {
  /// Called on the calling thread with the fraction of the work that is done.
  std::function<void(double)> progress;
};

/// Where the variants are. Those of a chromosome are adjacent, and in order of position.
struct VariantPlaces {
  std::vector<int> chromosomes;
  std::vector<Index> positions;
};

enum class LdStatistic { r, r2 };

/// Writes the variants x variants square, to host memory or to that of the GPU that computes. The sign of r is that for
/// the counted alleles. An entry is NaN if either variant is constant in the samples that are called at both.
DeviceChoice ld_matrix(AnySpace const& space, GenotypeSource const& genotypes, LdStatistic statistic, double* square,
                       LdOptions const& options = {});

struct LdPair {
  std::int32_t first;
  std::int32_t second;
  double r2;
  bool is_negative;
};

struct LdWindow {
  /// The two variants of a pair are on one chromosome, fewer than `variants` apart, and at most `base_pairs` apart.
  Index variants = max_variants;
  Index base_pairs = 1000000;
  double min_r2 = 0.2;
};

/// Passes the pairs to `take` in batches, sorted by their first and then by their second variant.
DeviceChoice ld_pairs(AnySpace const& space, GenotypeSource const& genotypes, VariantPlaces const& places,
                      LdWindow const& window, std::function<void(std::vector<LdPair> const&)> const& take,
                      LdOptions const& options = {});

/// plink2's --indep-pairwise.
struct Pruning {
  /// In variants, or in base pairs, for which the step must be 1.
  Index window = 50;
  bool is_in_base_pairs = false;
  Index step = 1;
  double max_r2 = 0.2;
  /// 1 is that of plink 1.9, and 2 that of current plink2.
  int order = 2;
};

struct PruningResult : DeviceChoice {
  std::vector<bool> is_kept;
};

/// Of two variants in conflict, the one with the rarer minor allele goes. Its frequency is the source's given one, or
/// else that among the dosages or the calls.
PruningResult prune(AnySpace const& space, GenotypeSource const& genotypes, VariantPlaces const& places,
                    Pruning const& pruning, LdOptions const& options = {});

}  // namespace bitkin
