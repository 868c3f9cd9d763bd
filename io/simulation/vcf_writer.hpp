#pragma once

#include "io/simulation/marker_map.hpp"

#include <bitkin/io/output_files.hpp>

namespace bitkin::io {

/// Writes phased calls as VCF 4.2, with the counted allele as ALT.
class VcfWriter {
 public:
  /// The file is plain text, or BGZF if `compresses` is set.
  VcfWriter(OutputFile& file, bool compresses, MarkerMap const& markers, std::vector<std::string> const& samples,
            int threads);

  /// Appends the next variants, from GenotypeMatrix rows of their calls and of their phases. The last ends the file.
  void append(Range variants, std::uint8_t const* calls, std::uint8_t const* phases) const;

 private:
  std::string encoded(std::string text) const;

  OutputFile& file_;
  bool compresses_;
  Index num_samples_;
  int threads_;
  /// The columns before the calls, for each variant.
  std::vector<std::string> heads_;
};

}  // namespace bitkin::io
