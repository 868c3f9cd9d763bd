#pragma once

#include <bitkin/io/dataset.hpp>
#include <bitkin/io/output_files.hpp>

#include <optional>
#include <vector>

namespace bitkin::io {

/// Rows of bytes that are appended once and read many times.
class RowStore {
 public:
  RowStore(Index row_bytes, Scratch scratch);

  void append(void const* row);
  Index size() const { return rows_; }

  /// Both are thread-safe. The first writes rows `pitch` bytes apart.
  void read(Range some, void* rows, Index pitch) const;
  void read_part(Index row, Range bytes, void* to) const;

 private:
  std::uint8_t const* in_memory(Index row) const;

  Index length_;
  Index rows_ = 0;
  Index rows_per_block_;
  Scratch scratch_;
  /// The first rows are in the file. The rest are in fixed-size blocks, so that growing never copies them.
  std::optional<OutputFile> file_;
  Index rows_in_file_ = 0;
  std::vector<std::vector<std::uint8_t>> blocks_;
};

/// For rows of 16-bit values, which are eight times as large as packed calls and so go to the file early.
inline Scratch spilling_early(Scratch scratch) {
  if (!scratch.beside.empty()) scratch.memory = min(scratch.memory, 16 * mebibyte);
  return scratch;
}

}  // namespace bitkin::io
