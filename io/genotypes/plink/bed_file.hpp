#pragma once

#include "io/files/binary_file.hpp"
#include "io/genotypes/plink/file_set.hpp"
#include "io/genotypes/row_store.hpp"

#include <bitkin/core/genotype_codes.hpp>

namespace bitkin::io {

/// The genotypes of a .bed, read on demand. A sample-major file is transposed when it is opened.
class BedFile {
 public:
  /// The counts come from the set's other files; throws an InputError unless the file matches them.
  BedFile(FileSet const& set, BinaryFile file, Index num_samples, Index num_variants, Scratch const& scratch);

  /// Writes rows row_pitch(num_samples) bytes apart. Thread-safe. Throws an InputError if the file has changed.
  void read(Range variants, std::uint8_t* rows) const;

  /// A .fam with up to three lines too few or too many still fits the size of the .bed, so this inspects the padding.
  /// Throws an InputError if the files clearly disagree, and returns a warning if they may.
  std::string check_padding(std::string const& fam_path) const;

 private:
  void transpose(Scratch const& scratch);
  /// The byte that holds the last sample.
  std::uint8_t last_byte(Index variant) const;
  /// Whether `test` holds for last_byte at up to `count` variants spread evenly over the file.
  template <class Test>
  bool all_last_bytes(Index count, Test const& test) const;
  bool last_sample_could_be_a_reference_line() const;

  BinaryFile file_;
  Index num_samples_;
  Index num_variants_;
  /// The variant-major copy of a sample-major file.
  std::optional<RowStore> transposed_;
};

}  // namespace bitkin::io
