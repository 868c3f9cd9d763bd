#pragma once

#include <bitkin/core/bits.hpp>
#include <bitkin/core/errors.hpp>

#include <algorithm>
#include <fstream>
#include <optional>
#include <string_view>

namespace bitkin::io {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Whether a line is free of control characters other than tabs, and what to say if it is not.
bool is_plain_text(std::string_view line);
inline constexpr char const* not_plain_text =
    "this is not plain text; if it is compressed or an archive, unpack it, and if it is UTF-16, save it as UTF-8";

/// Throws an InputError that says why, unless the path is that of a file or a pipe that may be read.
void require_readable(std::string const& path);
std::ifstream open_input(std::string const& path);

/// Text from a file as it may stand in a message: in quotes, short, and without control characters.
std::string quoted_text(std::string_view text);

bool equal_ignoring_case(std::string_view a, std::string_view b);

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool has_blank(std::string_view text) { return std::any_of(text.begin(), text.end(), is_blank); }
std::string_view trimmed(std::string_view text);
/// Also without double quotes around it.
std::string_view unquoted(std::string_view text);

/// Nothing unless all of the text is one finite number.
std::optional<double> number_in(std::string_view text);

/// Removes and returns what precedes the first character that `ends`, and removes that too.
template <class Ends>
std::string_view take_until(std::string_view& text, Ends const& ends) {
  std::string_view const head = text.substr(0, std::find_if(text.begin(), text.end(), ends) - text.begin());
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

/// Reads the lines that hold more than separators. Any line ending and a UTF-8 byte-order mark are fine.
class TextLines {
 public:
  explicit TextLines(std::string path);

  /// Nothing at the end. The line is valid until the next call, and has no blanks at its end.
  std::optional<std::string_view> next_line();

  Index line_number() const { return line_number_; }

  /// An error that names the file and the current line.
  template <class... Parts>
  InputError error(Parts const&... parts) const {
    return InputError(concat(path_, ", line ", line_number_, ": ", parts...));
  }

 private:
  std::string path_;
  std::ifstream file_;
  std::string buffer_;
  std::string_view unread_;
  Index line_number_ = 0;
};

}  // namespace bitkin::io
