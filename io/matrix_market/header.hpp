#pragma once

#include <bitkin/core/errors.hpp>
#include <bitkin/io/matrix_market.hpp>

#include <string_view>

namespace bitkin::io {

/// What is wrong with a line, for the reader to put file and line number to.
class MarketFault : public std::runtime_error {
 public:
  template <class... Values>
  explicit MarketFault(fmt::format_string<Values...> format, Values&&... values)
      : std::runtime_error(fmt::format(format, std::forward<Values>(values)...)) {}
};

struct MarketHeader {
  MarketFormat format;
  Index num_rows = 0;
  Index num_columns = 0;
  /// The lines of entries that must follow.
  Index stored = 0;

  bool is_array() const { return format.layout == MarketFormat::Layout::array; }
  bool has_values() const { return format.field != MarketFormat::Field::pattern; }
  bool is_mirrored() const { return format.symmetry != MarketFormat::Symmetry::general; }
  bool is_skew() const { return format.symmetry == MarketFormat::Symmetry::skew_symmetric; }
  /// The row with which an array's column begins.
  Index first_row(Index column) const { return !is_mirrored() ? 0 : is_skew() ? column + 1 : column; }
};

MarketFormat parse_banner(std::string_view line);
std::string banner_of(MarketFormat const& format);
MarketHeader parse_size_line(std::string_view line, MarketFormat const& format);

/// Throws a MarketFault for a format that does not exist, or that cannot have this shape.
void check_format(MarketFormat const& format, Index num_rows = 0, Index num_columns = 0);

}  // namespace bitkin::io
