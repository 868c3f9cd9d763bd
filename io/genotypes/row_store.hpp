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

  /// `row` is in .bed encoding.
  void append(std::uint8_t const* row);

  /// Writes rows row_pitch(num_samples) bytes apart. Thread-safe.
  void read(Range variants, std::uint8_t* rows) const;

 private:
  std::uint8_t const* in_memory(Index variant) const;

  Index length_;
  Index pitch_;
  Index rows_per_block_;
  Scratch scratch_;
  /// The first rows are in the file. The rest are in fixed-size blocks, so that growing never copies them.
  std::optional<OutputFile> file_;
  Index rows_in_file_ = 0;
  std::vector<std::vector<std::uint8_t>> blocks_;
};

}  // namespace bitkin::io
