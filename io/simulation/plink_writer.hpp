#pragma once

#include "io/simulation/marker_map.hpp"

#include <bitkin/io/output_files.hpp>

namespace bitkin::io {

/// IDs must be single words. An unknown parent is "0".
struct PedigreeRow {
  std::string family;
  std::string individual;
  std::string father;
  std::string mother;
  int sex = 0;
  double phenotype = 0;
  double genetic_value = 0;
};

/// Adds PREFIX.bed, .bim, .fam and .phen to `files`, and reserves disk space for the .bed. The .phen has each sample's
/// family, ID, phenotype and genetic value.
class PlinkWriter {
 public:
  PlinkWriter(OutputFiles& files, std::string const& prefix, Index num_samples, Index num_variants);

  void write_markers(MarkerMap const& markers) const;
  /// Appends samples to the .fam and the .phen.
  void append_samples(std::vector<PedigreeRow> const& rows) const;
  /// `rows` holds the GenotypeMatrix rows of `variants` in host memory. It is compacted in place, and so overwritten.
  void write_genotypes(Range variants, std::uint8_t* rows) const;

 private:
  Index num_samples_;
  OutputFile& bed_;
  OutputFile& bim_;
  OutputFile& fam_;
  OutputFile& phen_;
};

}  // namespace bitkin::io
