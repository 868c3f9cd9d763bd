#pragma once

#include <bitkin/core/errors.hpp>
#include <bitkin/io/matrix_market.hpp>

#include <string_view>

namespace bitkin::io {

/// An error without a location. The reader or writer catches it and adds the path and, when reading, the line number.
class MarketError : public Error {
 public:
  using Error::Error;
};

struct MarketHeader {
  MarketFormat format;
  Index num_rows = 0;
  Index num_columns = 0;
  /// The number of entry lines that must follow the header.
  Index stored = 0;

  bool is_array() const { return format.layout == MarketFormat::Layout::array; }
  bool has_values() const { return format.field != MarketFormat::Field::pattern; }
  bool is_mirrored() const { return format.symmetry != MarketFormat::Symmetry::general; }
  bool is_skew() const { return format.symmetry == MarketFormat::Symmetry::skew_symmetric; }
  /// The first row that an array file stores in this column.
  Index first_row(Index column) const { return !is_mirrored() ? 0 : is_skew() ? column + 1 : column; }
};

MarketFormat parse_banner(std::string_view line);
std::string banner_of(MarketFormat const& format);
MarketHeader parse_size_line(std::string_view line, MarketFormat const& format);

/// Throws a MarketError if the format is invalid, or cannot hold a matrix of this shape.
void check_format(MarketFormat const& format, Index num_rows = 0, Index num_columns = 0);

}  // namespace bitkin::io
