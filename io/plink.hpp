#pragma once

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/io/chromosomes.hpp>

#include <string>
#include <vector>

namespace bitkin::io {

struct SampleId {
  std::string family;
  std::string individual;
};

/// A PLINK 1 file set, narrowed to the variants that plink2 uses for a relationship matrix.
struct PlinkData {
  std::vector<SampleId> samples;
  /// Counts A1. It keeps the .bed file open and reads it on demand.
  GenotypeSource genotypes;

  Index variants_in_file = 0;
  Index on_x_y_or_mt = 0;
  Index with_negative_position = 0;
  std::vector<std::string> warnings;
};

/// Reads PREFIX.fam and PREFIX.bim, and opens PREFIX.bed. Throws an InputError if one is missing or malformed, if they
/// do not fit together, or if there is no sample or no usable variant.
PlinkData read_plink(std::string const& prefix, int autosomes = human_autosomes);

}  // namespace bitkin::io
