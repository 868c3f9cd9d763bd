#pragma once

// Subsetting, joining and counting genotypes on the host. Memory that a source points to must outlive its subsets.

#include <bitkin/core/genotype_source.hpp>

#include <vector>

namespace bitkin {

/// The variants with these indices, which must be strictly increasing.
GenotypeSource with_variants(GenotypeSource const& source, std::vector<std::int32_t> variants);

/// The samples that are true in `kept`. If any is left out, only the given frequencies are passed on.
GenotypeSource with_samples(GenotypeSource const& source, std::vector<bool> const& kept);

/// The same samples in another order: sample s of the result is sample order[s] of the source.
GenotypeSource reordered(GenotypeSource const& source, std::vector<std::int32_t> order);

/// Concatenates the variants of the parts, which must have the same samples.
GenotypeSource joined(std::vector<GenotypeSource> parts);

struct CallCounts {
  /// Copies of the counted allele.
  std::int32_t alleles = 0;
  std::int32_t calls = 0;
  std::int32_t heterozygous = 0;

  /// 0.5 if there are no calls, as in plink2.
  double frequency() const { return calls == 0 ? 0.5 : alleles / (2.0 * calls); }
};

struct VariantCounts {
  CallCounts all;
  CallCounts marked;
};

/// Counts each variant among all samples and among those that are true in `marked`, on up to `threads` cores (0: all).
std::vector<VariantCounts> count_by_variant(GenotypeSource const& source, std::vector<bool> const& marked,
                                            int threads = 0);

struct DosageSum {
  /// Copies of the counted allele, and the number of samples that have a dosage.
  double alleles = 0;
  Index calls = 0;

  double other_alleles() const { return 2 * static_cast<double>(calls) - alleles; }
  /// 0.5 if there are no calls, as in plink2.
  double frequency() const { return calls == 0 ? 0.5 : alleles / (2 * static_cast<double>(calls)); }
};

/// Sums one row of dosages. The result does not depend on the machine.
DosageSum sum_dosages(float const* row, Index num_samples);

struct VariantSums {
  DosageSum all;
  DosageSum marked;
};

/// Like count_by_variant, but sums the dosages if the source has any.
std::vector<VariantSums> sum_dosages_by_variant(GenotypeSource const& source, std::vector<bool> const& marked,
                                                int threads = 0);

std::vector<Index> count_missing_by_sample(GenotypeSource const& source, int threads = 0);
/// The same, but of the dosages if the source has any.
std::vector<Index> count_missing_values(GenotypeSource const& source, int threads = 0);

struct HeterozygousSamples {
  Index with_call = 0;
  Index with_heterozygous_call = 0;
};

/// Stops reading once `enough` samples have a heterozygous call.
HeterozygousSamples count_heterozygous_samples(GenotypeSource const& source, Index enough, int threads = 0);

}  // namespace bitkin
