#pragma once

#include "io/genotypes/filters/id_lists.hpp"
#include "io/text/lines.hpp"

namespace bitkin::io {

using Cells = std::vector<std::string_view>;
using Column = std::optional<std::size_t>;

/// A column's names, in lower case and without punctuation.
struct Headings {
  /// These count among the words of any line; the rest only as a whole cell, since they may be part of a title.
  Cells technical;
  Cells plain;
};

/// Splits the lines of a list into words or, below a header, into cells.
class ListReader {
 public:
  /// A comma or semicolon separates only if no ID has one in it; `is_in_an_id` is asked when one is met.
  ListReader(std::string const& path, std::function<bool(char)> is_in_an_id);

  /// False at the end.
  bool next();

  std::string_view line() const { return line_; }
  TextLines const& lines() const { return lines_; }
  /// A number with a decimal comma is one word, unless commas are the line's only separators.
  Cells const& words() const { return words_; }
  /// The line cut at its tabs, or else its semicolons, or else its commas.
  Cells cells() const;
  /// The line cut at all that anyone might use as a separator.
  Cells fragments() const;
  bool is_comment() const { return words_.front().front() == '#'; }

  /// A header does not begin like an ID, with a digit in it.
  bool may_be_header() const;
  /// If the line has such a column, it becomes the header.
  Column find_column(Headings const& headings);

  /// A line below the header, as wide as that. Throws if the columns may have shifted, unless `only_leading` are read.
  Cells row(bool only_leading);
  /// Whether the rows have one more field than the header, which was taken for R's row names but might be a decimal
  /// comma or a last column without a heading.
  bool has_doubtful_row_names() const { return header_.has_doubtful_row_names; }
  /// The line's fields with that first one.
  Cells fields() const;

 private:
  struct Header {
    std::size_t width = 0;
    /// Empty for blanks.
    std::string separators;
    bool is_plink2s = false;
    /// Known from the first line below it.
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
  /// Those of comma and semicolon that have not been met, and those that separate.
  std::string unmet_ = ",;";
  std::string separators_;
  std::string_view line_;
  Cells words_;
  Header header_;
};

/// For a list that matches nothing as it was read, but has this text of an ID on that line.
InputError misread_list(std::string const& path, Index line, std::string_view text, std::string const& id,
                        char const* layout);

/// For an ID that is not among the genotypes' as it is spelled.
InputError misspelled_id(TextLines const& lines, std::string_view text, std::string_view id);

}  // namespace bitkin::io
