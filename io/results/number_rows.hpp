#pragma once

// Tab-separated tables of results.

#include "io/text/lines.hpp"
#include "io/text/pieces.hpp"
#include "io/text/write_number.hpp"

#include <bitkin/io/dataset.hpp>
#include <bitkin/io/output_files.hpp>

namespace bitkin::io {

/// A spreadsheet would evaluate a cell that begins like a formula, even in quotes, but not after an apostrophe.
inline std::string as_text(std::string const& cell) { return (cell.find_first_of("=+-@") == 0 ? "'" : "") + cell; }

/// A negative ID is a number, not a formula.
inline std::string id_as_text(std::string const& id) { return number_in(id) ? id : as_text(id); }

/// Appends a tab and a number. NaN becomes NA, and -0 becomes 0.
inline void append_number(std::string& text, double value, int digits) {
  char number[number_room];
  text += '\t';
  std::isnan(value) ? text.append("NA") : text.append(number, write_number(number, value + 0.0, digits));
}

/// Calls append_row(row, text) for each of `rows` of about this many numbers, and writes the text in order.
template <class AppendRow>
void write_rows(OutputFile& file, Index rows, Index numbers, int threads, AppendRow const& append_row) {
  auto const format = [&](Range some, std::string& text) {
    for (Index row = some.begin; row < some.end; ++row) append_row(row, text);
  };
  write_text_pieces({0, rows}, ceil_div(16384, numbers + 1), threads, format,
                    [&](std::string_view text) { file.append(text); });
}

}  // namespace bitkin::io
