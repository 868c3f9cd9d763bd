#pragma once

#include "io/text/lines.hpp"

#include <vector>

namespace bitkin::io {

inline constexpr int no_column = -1;

/// The first column of a header that has one of these names, ignoring case.
int column_named(std::vector<std::string_view> const& header, std::initializer_list<std::string_view> names);

/// Reads a table, one record per line.
///
/// Fields are separated by tabs and spaces, or by the commas or semicolons of the first record, and may be in
/// double quotes. Leading comments are skipped.
class TextRecords : public TextLines {
 public:
  /// `columns` describes a record, for messages.
  TextRecords(std::string const& path, std::size_t min_fields, char const* columns);

  /// Lets the cells of a tab-separated record have spaces, as phenotypes and INFO may.
  void allow_spaces() { allows_spaces_ = true; }

  /// Returns false at the end of the file. Throws if the record has too few fields, or not as many as the first record.
  bool next();

  std::vector<std::string_view> const& fields() const { return fields_; }
  bool is_first() const { return line_number() == first_line_; }
  /// Whether the fields are known to be non-empty and free of blanks.
  bool has_plain_words() const { return has_plain_words_; }
  /// The lines before the first record that begin with ##.
  std::vector<std::string> const& metadata() const { return metadata_; }

 private:
  void choose_separator(std::string_view line);
  void split(std::string_view line, char separator);
  void check_count();

  std::size_t min_fields_;
  char const* columns_;
  std::vector<std::string_view> fields_;
  std::vector<std::string> metadata_;
  /// 0 for runs of tabs and spaces.
  char separator_ = 0;
  bool has_plain_words_ = false;
  bool allows_spaces_ = false;
  Index first_line_ = 0;
  std::size_t first_count_ = 0;
};

}  // namespace bitkin::io
