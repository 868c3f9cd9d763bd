#pragma once

#include "io/text/lines.hpp"

#include <deque>
#include <functional>
#include <vector>

namespace bitkin::io {

/// Splits the lines of a table into cells. Unlike TextRecords it keeps empty cells, allows anything within quotes, and
/// shows the first rows in advance, from which the layout is inferred.
class TableRows {
 public:
  using Cells = std::vector<std::string_view>;

  explicit TableRows(std::string const& path);

  std::string const& path() const { return lines_.path(); }
  bool has_decimal_commas() const { return separator_ != ','; }

  /// Drops the first rows as long as they are much shorter than the rest, and `may_be_title`. Call it before next.
  void skip_title(std::function<bool(Cells const&)> const& may_be_title);

  /// The first few rows, without their trailing empty cells. Valid as long as this object.
  std::vector<Cells> const& preview() const { return preview_; }

  /// Goes through all rows, from the first. Returns false at the end.
  bool next();
  Cells const& cells() const { return cells_; }
  Index line_number() const { return line_number_; }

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

/// Whether a cell is one of these headings, whatever its case and punctuation, which R and spreadsheets change.
bool is_heading(std::string_view cell, std::initializer_list<std::string_view> names);

/// An ID must be one word in the files that list it. Blanks become underscores, and an empty cell a dot.
std::string one_word(std::string_view cell);

/// Whether a cell is empty, or a usual word for a missing value.
bool means_missing(std::string_view cell);

/// Also takes a plus sign, a Unicode minus and perhaps a decimal comma. Returns nullopt for other text.
std::optional<double> number_in_cell(std::string_view cell, bool has_decimal_commas);

}  // namespace bitkin::io
