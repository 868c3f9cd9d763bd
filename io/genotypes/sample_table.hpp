#pragma once

#include "io/text/table_rows.hpp"

#include <bitkin/io/dataset.hpp>

namespace bitkin::io {

/// Values for each sample, such as groups, phenotypes or covariates, as R, spreadsheets and plink2 write them.
///
/// A header names the IDs' columns. Without one, a row begins with FID and IID or with the IID alone, whichever matches
/// the samples. Throws an InputError if both do, if neither does, or if a sample has two different rows.
class SampleTable {
 public:
  SampleTable(std::string const& path, std::vector<SampleId> const& samples);

  std::string const& path() const { return path_; }
  bool has_decimal_commas() const { return has_decimal_commas_; }

  /// The columns after the IDs.
  Index num_columns() const { return width_ - first_value_; }
  /// Empty without a header.
  std::string_view heading(Index column) const {
    return header_ < 0 ? "" : cell_of_row(header_, first_value_ + column - header_shift_);
  }

  bool has(Index sample) const { return row_of_[sample] >= 0; }
  /// Both need a sample that the table has.
  std::string_view cell(Index sample, Index column) const {
    return cell_of_row(row_of_[sample], first_value_ + column);
  }
  Index line_of(Index sample) const { return rows_[row_of_[sample]].line; }

  /// The rows that match no sample.
  Index unmatched() const { return unmatched_; }

 private:
  struct Row {
    Index line;
    /// Its cells' numbers in `ends_`.
    Range cells;
  };
  struct Matches;

  std::string_view cell_of_row(Index row, Index column) const;
  /// The number of a row's cells, without the empty ones at its end.
  Index filled(Index row) const;
  /// `family` is a column, or -1.
  Matches match(std::vector<SampleId> const& samples, Index family, Index individual) const;
  Matches match_by_header(std::vector<SampleId> const& samples);
  Matches match_without_header(std::vector<SampleId> const& samples);
  void check_rows(Matches const& matches, std::vector<SampleId> const& samples);

  std::string path_;
  bool has_decimal_commas_ = false;
  /// All cells, and the end of each.
  std::string text_;
  std::vector<std::size_t> ends_{0};
  std::vector<Row> rows_;
  Index header_ = -1;
  /// 1 if the header has no cell above the first column.
  Index header_shift_ = 0;
  Index first_value_ = 0;
  Index width_ = 0;
  std::vector<Index> row_of_;
  Index unmatched_ = 0;
};

}  // namespace bitkin::io
