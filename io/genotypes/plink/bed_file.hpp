#pragma once

#include "io/files/input_file.hpp"
#include "io/genotypes/row_store.hpp"

#include <bitkin/core/genotype_codes.hpp>

namespace bitkin::io {

/// The genotypes of PREFIX.bed, read on demand. A sample-major file is transposed when it is opened.
class BedFile {
 public:
  /// The counts come from PREFIX.fam and PREFIX.bim; throws an InputError unless the file matches them. If `stays_open`
  /// is false, each read reopens the file.
  BedFile(std::string const& prefix, Index num_samples, Index num_variants, Scratch const& scratch, bool stays_open);

  /// Writes rows row_pitch(num_samples) bytes apart. Thread-safe. Throws an InputError if the file has changed.
  void read(Range variants, std::uint8_t* rows) const;

  /// A .fam with up to three lines too few or too many still fits the size of the .bed, so this inspects the padding.
  /// Throws an InputError if the files clearly disagree, and returns a warning if they may.
  std::string check_padding(std::string const& fam_path) const;

 private:
  /// Reads `count` records of `length` bytes, starting at `offset`, into rows `pitch` bytes apart.
  void read_records(Index offset, Index count, Index length, std::uint8_t* to, Index pitch) const;
  void transpose(Scratch const& scratch);
  /// The byte that holds the last sample.
  std::uint8_t last_byte(Index variant) const;
  /// Whether `test` holds for last_byte at up to `count` variants spread evenly over the file.
  template <class Test>
  bool all_last_bytes(Index count, Test const& test) const;
  bool last_sample_could_be_a_reference_line() const;

  std::string path_;
  std::optional<InputFile> file_;
  std::optional<FileVersion> version_;
  Index num_samples_;
  Index num_variants_;
  /// The variant-major copy of a sample-major file.
  std::optional<RowStore> transposed_;
};

}  // namespace bitkin::io
