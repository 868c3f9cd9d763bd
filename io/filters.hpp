#pragma once

#include <bitkin/core/grm_options.hpp>
#include <bitkin/io/dataset.hpp>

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
  /// The largest shares of missing calls in a sample and in a variant.
  std::optional<double> mind;
  std::optional<double> geno;
  /// A file of frequencies.
  std::string read_freq;
  bool nonfounders = false;
  std::optional<double> maf;
};

/// The samples and variants of a relationship matrix.
struct FilteredData {
  std::vector<SampleId> samples;
  /// Counts A1 or ALT. It keeps any .bed files open and reads them on demand.
  GenotypeSource genotypes;

  Index variants_in_file = 0;
  Index on_x_y_or_mt = 0;
  Index with_negative_position = 0;
  std::vector<std::string> warnings;

  /// What each filter left out.
  std::vector<std::string> notes;
  /// For GrmOptions: those of the founders or of a file. Empty if all calls give them.
  std::vector<double> frequencies;
};

/// Applies the filters, and leaves out X, Y, MT and negative positions. `method` decides whose calls give frequencies:
/// everyone's for gcta, vanraden and centered, else the founders'. Throws an InputError if nothing is left, or if the
/// founders cannot supply the frequencies.
FilteredData apply_filters(Dataset const& data, Filters const& filters, GrmMethod method, int threads = 0);

}  // namespace bitkin::io
