#pragma once

#include <bitkin/io/dataset.hpp>
#include <bitkin/io/output_files.hpp>

#include <optional>
#include <vector>

namespace bitkin::io {

/// Packed rows that are appended once and read many times.
class RowStore {
 public:
  RowStore(Index num_samples, Scratch scratch);

  /// As a .bed holds it.
  void append(std::uint8_t const* row);

  /// Writes rows row_pitch(num_samples) bytes apart. Thread-safe.
  void read(Range variants, std::uint8_t* rows) const;

 private:
  std::uint8_t const* in_memory(Index variant) const;

  Index length_;
  Index pitch_;
  Index rows_per_block_;
  Scratch scratch_;
  /// The first rows are in the file, and the others in blocks, which grow without being held twice.
  std::optional<OutputFile> file_;
  Index rows_in_file_ = 0;
  std::vector<std::vector<std::uint8_t>> blocks_;
};

}  // namespace bitkin::io
