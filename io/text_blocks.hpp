#pragma once

#include <bitkin/core/bits.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct BGZF;

namespace bitkin::io {

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// A plain or gzipped file in blocks of whole lines, which different threads can then parse.
class TextBlocks {
 public:
  static constexpr std::size_t block_bytes = 1 << 19;

  explicit TextBlocks(std::string path);

  /// The next lines, held by `buffer`; the last one has a line end too. Empty at the end of the file. A line that is
  /// longer than a block comes cut short, with no line end.
  std::string_view next(std::string& buffer);

  /// Of the whole text, if that is known before reading it.
  std::optional<Index> size() const;

 private:
  std::string path_;
  std::unique_ptr<BGZF, int (*)(BGZF*)> file_;
  std::string rest_;
};

}  // namespace bitkin::io
