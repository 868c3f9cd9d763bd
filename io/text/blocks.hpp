#pragma once

#include "io/files/input_file.hpp"

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct BGZF;

namespace bitkin::io {

struct HtsStream;
class ZstdReader;

inline constexpr std::size_t max_line_bytes = std::size_t{64} << 20;

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// The message for a line that is longer than `limit` bytes.
std::string line_too_long(std::size_t limit);

/// Removes and returns the first line, which may end in LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

/// Reads a plain, gzipped or zstd file in blocks of whole lines, which different threads can then parse.
class TextBlocks {
 public:
  static constexpr std::size_t block_bytes = 1 << 19;

  explicit TextBlocks(std::string const& path);
  /// BGZF is inflated on `threads` cores.
  TextBlocks(HtsStream stream, int threads);

  std::string const& path() const { return file_.path(); }

  /// Returns the next block, which lives in `buffer` and ends with a line end, or an empty view at the end of the file.
  /// A line longer than both a block and `line_limit` is returned truncated, without a line end.
  std::string_view next(std::string& buffer, std::size_t line_limit = 0);

  /// Whether the file has ended without a line end, so that `next` added one.
  bool ended_within_line() const { return ended_within_line_; }

  /// The size of the whole text, if it is known in advance.
  std::optional<Index> size() const;

 private:
  /// Returns fewer bytes only at the end.
  std::size_t read(char* to, std::size_t bytes);

  InputFile file_;
  std::unique_ptr<BGZF, int (*)(BGZF*)> stream_;
  std::shared_ptr<ZstdReader> zstd_;
  std::string rest_;
  bool ended_within_line_ = false;
};

}  // namespace bitkin::io
