#pragma once

#include "io/simulation/marker_map.hpp"

#include <bitkin/io/output_files.hpp>

namespace bitkin::io {

/// The IDs are single words, and a parent that is not known is "0".
struct PedigreeRow {
  std::string family;
  std::string individual;
  std::string father;
  std::string mother;
  double phenotype = 0;
  double genetic_value = 0;
};

/// Adds PREFIX.bed, .bim, .fam and .phen to `files`, and claims the space of the .bed. The .phen has each sample's
/// family, ID, phenotype and genetic value.
class PlinkWriter {
 public:
  PlinkWriter(OutputFiles& files, std::string const& prefix, Index num_samples, Index num_variants);

  void write_markers(MarkerMap const& markers) const;
  /// The next samples. Their sex is written as unknown.
  void append_samples(std::vector<PedigreeRow> const& rows) const;
  /// `rows`, in host memory, are those of `variants` in a GenotypeMatrix. They are overwritten.
  void write_genotypes(Range variants, std::uint8_t* rows) const;

 private:
  Index num_samples_;
  OutputFile& bed_;
  OutputFile& bim_;
  OutputFile& fam_;
  OutputFile& phen_;
};

}  // namespace bitkin::io
