#pragma once

#include <bitkin/core/bits.hpp>
#include <bitkin/core/errors.hpp>

#include <fstream>
#include <string_view>
#include <vector>

namespace bitkin::io {

/// Opens a regular file, or throws an InputError that says why not.
std::ifstream open_input(std::string const& path);

/// Text from a file as it may stand in a message: in quotes, short, and without control characters.
std::string quoted_text(std::string_view text);

bool equal_ignoring_case(std::string_view text, std::string_view lower_case);

/// Reads a table, a record a line.
///
/// Fields are separated by tabs and spaces, or by the commas or semicolons of the first record, and may stand in
/// double quotes. Any line ending, a UTF-8 byte-order mark, blank lines and leading comments are fine.
class TextRecords {
 public:
  /// `columns` describes a record, for messages.
  TextRecords(std::string path, std::size_t least_fields, char const* columns);

  /// False at the end. Throws if the record has too few fields, or not as many as the first.
  bool next();

  std::vector<std::string_view> const& fields() const { return fields_; }
  bool is_first() const { return line_number_ == first_line_; }
  Index line_number() const { return line_number_; }

  /// An error that names the file and the current line.
  template <class... Parts>
  InputError error(Parts const&... parts) const {
    return InputError(concat(path_, ", line ", line_number_, ": ", parts...));
  }

 private:
  bool next_line(std::string_view& line);
  void choose_separator(std::string_view line);
  void split(std::string_view line);
  void check_count();

  std::string path_;
  std::size_t least_fields_;
  char const* columns_;
  std::ifstream file_;
  std::string buffer_;
  std::string_view unread_;
  std::vector<std::string_view> fields_;
  /// 0 for runs of tabs and spaces.
  char separator_ = 0;
  Index line_number_ = 0;
  Index first_line_ = 0;
  std::size_t first_count_ = 0;
};

}  // namespace bitkin::io
