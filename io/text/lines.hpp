#pragma once

#include "io/text/blocks.hpp"

#include <algorithm>
#include <optional>
#include <string_view>

namespace bitkin::io {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Whether a line has no control characters other than tabs, and the message for one that has.
bool is_plain_text(std::string_view line);
inline constexpr char const* not_plain_text =
    "this is not plain text; if it is compressed or an archive, unpack it, and if it is UTF-16, save it as UTF-8";

/// Prepares text from a file for a message: quoted, shortened, and without control characters.
std::string quoted_text(std::string_view text);

bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string lower_case(std::string_view text);
/// Whether the text is one of these words, ignoring case.
bool is_any_of(std::string_view text, std::initializer_list<std::string_view> words);
inline bool starts_with(std::string_view text, std::string_view head) { return text.substr(0, head.size()) == head; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool has_blank(std::string_view text) { return std::any_of(text.begin(), text.end(), is_blank); }

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Trims the text and removes any enclosing double quotes.
std::string_view unquoted(std::string_view text);

/// Returns nullopt unless the whole text is one finite number.
std::optional<double> number_in(std::string_view text);

/// The shortest text from which number_in gets the same number.
std::string exact_text(double number);

/// Returns the text before the first character for which `ends` holds, and removes it along with that character.
template <class Ends>
inline std::string_view take_until(std::string_view& text, Ends const& ends) {
  std::size_t size = 0;
  while (size < text.size() && !ends(text[size])) ++size;
  std::string_view const head(text.data(), size);
  text.remove_prefix(std::min(size + 1, text.size()));
  return head;
}

/// An error that names a file and a line.
template <class... Values>
InputError error_at(std::string const& path, Index line, fmt::format_string<Values...> format, Values&&... values) {
  return InputError("{}, line {}: {}", path, line, fmt::format(format, std::forward<Values>(values)...));
}

/// Reads the lines of a plain or compressed file, up to max_line_bytes each, and skips those that hold only separators.
/// It accepts any line ending and a UTF-8 byte-order mark.
class TextLines {
 public:
  explicit TextLines(std::string const& path) : file_(path) {}

  /// Returns nullopt at the end of the file. The line has no trailing blanks, and is valid until the next call.
  std::optional<std::string_view> next_line();

  /// The last line with its trailing blanks.
  std::string_view whole_line() const { return whole_line_; }

  std::string const& path() const { return file_.path(); }
  /// The size of the whole text, if it is known in advance.
  std::optional<Index> size() const { return file_.size(); }
  bool ended_within_line() const { return file_.ended_within_line(); }
  Index line_number() const { return line_number_; }

  template <class... Values>
  InputError error(fmt::format_string<Values...> format, Values&&... values) const {
    return error_at(path(), line_number_, format, std::forward<Values>(values)...);
  }

 private:
  TextBlocks file_;
  std::string buffer_;
  std::string_view unread_;
  std::string_view whole_line_;
  /// Whether the current block has no control characters, so that its lines need no check.
  bool is_plain_ = false;
  Index line_number_ = 0;
};

}  // namespace bitkin::io
