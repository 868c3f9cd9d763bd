#pragma once

#include <bitkin/core/genotype_codes.hpp>
#include <bitkin/io/row_store.hpp>

#include <cstdio>
#include <memory>
#include <string>

namespace bitkin::io {

/// The genotypes of PREFIX.bed, read on demand. A sample-major file is transposed when it is opened.
class BedFile {
 public:
  /// The counts are those of PREFIX.fam and PREFIX.bim. Throws an InputError unless the file matches them.
  BedFile(std::string const& prefix, Index num_samples, Index num_variants, Scratch const& scratch = {});

  /// Writes rows row_pitch(num_samples) bytes apart. Thread-safe.
  void read(Range variants, std::uint8_t* rows) const;

  /// Whether the bits after the last sample are set in any of the first variants, as when the .fam lost a line.
  bool has_stray_bits() const;

  /// Whether the last sample shares a byte and is all zero bits in many variants, as when the .fam gained a line.
  bool last_sample_looks_like_padding() const;

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  /// Reads `count` records of `length` bytes, from `offset` on, to places `pitch` bytes apart.
  void read_records(Index offset, Index count, Index length, std::uint8_t* to, Index pitch) const;
  void transpose(Scratch const& scratch);
  /// The byte that holds the last sample.
  std::uint8_t last_byte(Index variant) const;

  std::string path_;
  std::unique_ptr<std::FILE, Closer> file_;
  Index num_samples_;
  Index num_variants_;
  /// Of a sample-major file: its genotypes as a variant-major one would hold them.
  std::optional<RowStore> transposed_;
};

}  // namespace bitkin::io
