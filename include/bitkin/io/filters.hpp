#pragma once

#include <bitkin/io/dataset.hpp>
#include <bitkin/worklets/grm/options.hpp>

#include <cstdint>
#include <optional>

namespace bitkin::io {

/// The exact test of Hardy-Weinberg proportions that a variant must pass.
struct HardyWeinbergFilter {
  double min_p_value = 0;
  /// Whether outcomes that are as likely as the observed one count half.
  bool midp = false;
  /// Whether variants with fewer heterozygotes than expected pass in any case.
  bool keep_fewhet = false;
};

/// Which variants --snps-only keeps: those whose alleles are single characters, or those with only A, C, G and T.
enum class SnpsOnly { off, single_characters, just_acgt };

/// plink2's flags of the same names. docs/input.md gives the order in which they apply.
struct Filters {
  std::vector<std::string> chr;
  bool autosome = false;
  /// Files of IDs.
  std::vector<std::string> extract;
  std::vector<std::string> exclude;
  std::vector<std::string> keep;
  std::vector<std::string> remove;
  /// The maximum missing-call rate of a sample (mind) and of a variant (geno).
  std::optional<double> mind;
  std::optional<double> geno;
  /// A file of allele frequencies.
  std::string read_freq;
  bool nonfounders = false;
  std::optional<double> maf;
  std::optional<double> max_maf;
  std::optional<double> mac;
  std::optional<HardyWeinbergFilter> hwe;

  std::vector<std::string> not_chr;
  SnpsOnly snps_only = SnpsOnly::off;
  /// Both ends are included. They need `chr` to choose one chromosome.
  std::optional<double> from_bp;
  std::optional<double> to_bp;
  /// The number of variants to keep at random, or 0 for all, and the seed of that choice.
  Index thin_count = 0;
  std::uint64_t seed = 0;

  /// plink2's --set-all-var-ids, which comes before all filters.
  std::string id_template;
  /// A table of samples with their sex, which comes before all filters too.
  std::string update_sex;
  /// Whether to use X instead of the other chromosomes. Every sample must then have a sex.
  bool x_only = false;
};

/// The samples and variants that pass the filters, in the order of the files.
struct FilteredData {
  std::vector<SampleId> samples;
  /// Counts A1 or ALT, and carries the allele frequencies. It keeps any binary files open and reads them on demand.
  GenotypeSource genotypes;
  /// The same samples with their parents and sex.
  std::vector<Sample> pedigree;
  VariantTable variants;
  Chromosomes chromosomes;

  Index samples_in_file = 0;
  Index variants_in_file = 0;
  Index on_x_y_or_mt = 0;
  Index with_negative_position = 0;
  std::vector<std::string> warnings;
  /// What each filter left out.
  std::vector<std::string> notes;
  /// The frequencies that the analysis takes from the founders or from a file. Empty if all calls give them.
  std::vector<double> frequencies;
};

/// Applies the filters, and removes variants on X, Y or MT or with a negative position. Without `rules`, `maf` counts
/// all samples, and the genotypes carry the frequencies for every analysis. Throws an InputError if nothing is left, or
/// if the rules require founder frequencies that the founders cannot supply.
FilteredData apply_filters(Dataset data, Filters const& filters = {}, std::optional<FrequencyRules> const& rules = {},
                           int threads = 0);

inline FilteredData apply_filters(Dataset data, Filters const& filters, GrmMethod method, int threads = 0) {
  return apply_filters(std::move(data), filters, frequency_rules(method), threads);
}

/// Some samples and variants of filtered data on the host. The founders' frequencies are those of the founders that
/// stay.
FilteredData subset_of(FilteredData const& data, std::vector<bool> const& samples, Indices const& variants,
                       int threads = 0);

struct SampleChoice {
  Indices kept;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

/// Applies only `keep` and `remove`, to samples that have no genotypes.
SampleChoice apply_sample_lists(std::vector<Sample> const& samples, Filters const& filters);

}  // namespace bitkin::io
