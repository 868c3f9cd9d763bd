#pragma once

#include "io/text/lines.hpp"

#include <deque>
#include <vector>

namespace bitkin::io {

/// Splits the lines of a table into cells. Unlike TextRecords it keeps empty cells, allows anything within quotes, and
/// shows the first rows in advance, from which the layout is inferred.
class TableRows {
 public:
  using Cells = std::vector<std::string_view>;

  /// Skips any title.
  explicit TableRows(std::string const& path);

  std::string const& path() const { return lines_.path(); }
  bool has_decimal_commas() const { return separator_ != ','; }

  /// The first few rows, without their trailing empty cells. Valid as long as this object.
  std::vector<Cells> const& preview() const { return preview_; }

  /// Goes through all rows, from the first. Returns false at the end.
  bool next();
  Cells const& cells() const { return cells_; }

  template <class... Values>
  InputError error(fmt::format_string<Values...> format, Values&&... values) const {
    return error_at(path(), line_number_, format, std::forward<Values>(values)...);
  }

 private:
  struct Line {
    std::string text;
    Index number;
  };

  void choose_separator(std::string_view line);
  void split(std::string_view line, Cells& cells) const;

  TextLines lines_;
  std::deque<Line> first_lines_;
  std::size_t next_line_ = 0;
  /// 0 for runs of tabs and spaces.
  char separator_ = 0;
  std::vector<Cells> preview_;
  Cells cells_;
  Index line_number_ = 0;
};

}  // namespace bitkin::io
