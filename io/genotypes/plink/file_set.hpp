#pragma once

#include <bitkin/io/genotypes.hpp>

namespace bitkin::io {

/// The paths of a .bed, .bim and .fam, or of their counterparts in plink2.
struct FileSet {
  std::string genotypes;
  std::string variants;
  std::string samples;
  bool is_pgen = false;
};

/// The file sets of an input of the formats bed, pgen or file_sets.
std::vector<FileSet> file_sets_of(Input const& input);

/// Whether a prefix names a PGEN set and no .bed set.
bool has_only_pgen(std::string const& prefix);

}  // namespace bitkin::io
