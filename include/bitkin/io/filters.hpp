#pragma once

#include <bitkin/io/dataset.hpp>
#include <bitkin/worklets/grm/options.hpp>

#include <optional>

namespace bitkin::io {

/// plink2's flags of the same names, in the order in which they apply.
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
};

/// The samples and variants that pass the filters, in the order of the files.
struct FilteredData {
  std::vector<SampleId> samples;
  /// Counts A1 or ALT, and carries the allele frequencies. It keeps any .bed files open and reads them on demand.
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

}  // namespace bitkin::io
