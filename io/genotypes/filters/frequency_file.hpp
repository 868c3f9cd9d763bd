#pragma once

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

struct FrequencyFile {
  /// The frequency of each variant's counted allele; NaN where the file gives none.
  std::vector<double> frequencies;
  Index lines = 0;
  Index unknown_ids = 0;
  Index other_alleles = 0;
};

/// Reads plink2's .afreq, .acount or .gcount, or plink 1.9's .frq or .frq.counts. Variants are matched by ID, with the
/// alleles in either order. Throws an InputError if a line matches two variants, or two lines match the same one.
FrequencyFile read_frequencies(std::string const& path, VariantTable const& variants);

}  // namespace bitkin::io
