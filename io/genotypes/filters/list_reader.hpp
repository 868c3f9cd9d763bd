#pragma once

#include "io/genotypes/filters/id_lists.hpp"
#include "io/text/lines.hpp"

namespace bitkin::io {

using Cells = std::vector<std::string_view>;
using Column = std::optional<std::size_t>;

/// A column's names, in lower case and without punctuation.
struct Headings {
  /// Technical headings match any word of a line. Plain ones match only a whole cell, since they may occur in a title.
  Cells technical;
  Cells plain;
};

/// Splits the lines of a list into words or, below a header, into cells.
class ListReader {
 public:
  /// A comma or semicolon is a separator only if no ID contains it. `is_in_an_id` is called when each is first seen.
  ListReader(std::string const& path, std::function<bool(char)> is_in_an_id);

  /// Returns false at the end of the file.
  bool next();

  std::string_view line() const { return line_; }
  TextLines const& lines() const { return lines_; }
  /// A number with a decimal comma is one word, unless commas are the line's only separators.
  Cells const& words() const { return words_; }
  /// The line split at tabs, or else at semicolons, or else at commas.
  Cells cells() const;
  /// The line split at every plausible separator.
  Cells fragments() const;
  bool is_comment() const { return words_.front().front() == '#'; }

  /// A line whose first word contains a digit is data, not a header.
  bool may_be_header() const;
  /// If the line has such a column, it becomes the header.
  Column find_column(Headings const& headings);

  /// The current line, resized to the header's width. Throws if the columns may have shifted, unless `only_leading`
  /// says that the caller reads only the leading columns.
  Cells row(bool only_leading);
  /// Whether the rows have one more field than the header, which was taken for R's row names but might be a decimal
  /// comma or a last column without a heading.
  bool has_doubtful_row_names() const { return header_.has_doubtful_row_names; }
  /// The line's fields, including any row name.
  Cells fields() const;

 private:
  struct Header {
    std::size_t width = 0;
    /// Empty if blanks separate the columns.
    std::string separators;
    bool is_plink2s = false;
    /// Decided by the first line below the header.
    std::optional<bool> has_row_names;
    bool has_doubtful_row_names = false;
    Index rows = 0;
  };

  bool separates(char c) const { return separators_.find(c) != std::string::npos; }
  void split_into_words();
  bool has_any(std::string const& characters) const;
  std::string strongest_separator() const;
  bool is_split_by_blanks() const;

  TextLines lines_;
  std::function<bool(char)> is_in_an_id_;
  /// Which of comma and semicolon have not been seen yet, and which are separators.
  std::string unseen_ = ",;";
  std::string separators_;
  std::string_view line_;
  Cells words_;
  Header header_;
};

/// The error for a list that matches nothing as parsed, although `text` on this line resembles `id`.
InputError misread_list(std::string const& path, Index line, std::string_view text, std::string const& id,
                        char const* layout);

/// The error for an ID that matches only in another spelling.
InputError misspelled_id(TextLines const& lines, std::string_view text, std::string_view id);

}  // namespace bitkin::io
