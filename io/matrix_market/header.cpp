#include "io/matrix_market/header.hpp"

#include "io/text/lines.hpp"

#include <array>
#include <charconv>

namespace bitkin::io {
namespace {

// These names are in the order of MarketFormat's enumerators.
constexpr std::array layouts{"coordinate", "array"};
constexpr std::array fields{"real", "integer", "pattern"};
constexpr std::array symmetries{"general", "symmetric", "skew-symmetric", "hermitian"};

std::string_view next_word(std::string_view& line) {
  line = trimmed(line);
  return take_until(line, is_blank);
}

template <class Choice, class Names>
Choice choice_in(std::string_view word, char const* what, Names const& names) {
  std::string listed;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (equal_ignoring_case(word, names[i])) return static_cast<Choice>(i);
    listed += fmt::format("{}{}", i == 0 ? "" : i + 1 < names.size() ? ", " : " or ", names[i]);
  }
  throw MarketError("the banner's {} must be {}, but is {}", what, listed,
                    word.empty() ? "missing" : quoted_text(word));
}

Index next_count(std::string_view& line, char const* what, Index max_count) {
  std::string_view const word = next_word(line);
  if (word.empty()) throw MarketError("the size line lacks the number of {}", what);
  std::uint64_t count = 0;
  auto const parsed = std::from_chars(word.begin() + (word[0] == '+' ? 1 : 0), word.end(), count);
  if (parsed.ptr != word.end() || parsed.ec == std::errc::invalid_argument) {
    throw MarketError("the number of {} must be a whole number, delimited by spaces or tabs, but is {}", what,
                      quoted_text(word));
  }
  if (parsed.ec != std::errc() || count > static_cast<std::uint64_t>(max_count)) {
    throw MarketError("the number of {}, {}, is over the limit of {}", what, quoted_text(word), max_count);
  }
  return static_cast<Index>(count);
}

}  // namespace

MarketFormat parse_banner(std::string_view line) {
  if (!is_plain_text(line)) throw MarketError("{}", not_plain_text);
  std::string_view rest = trimmed(line);
  bool const has_percent = rest.substr(0, 1) == "%";
  rest.remove_prefix(std::min(rest.find_first_not_of('%'), rest.size()));
  if (!has_percent || !equal_ignoring_case(next_word(rest), "MatrixMarket")) {
    throw MarketError(
        "expected a banner such as '{}', but found {}{}", banner_of({}), quoted_text(line),
        trimmed(line).substr(0, 1) == "<" ? ", which looks like a web page; download the matrix again" : "");
  }
  choice_in<int>(next_word(rest), "object", std::array{"matrix"});
  MarketFormat format;
  format.layout = choice_in<MarketFormat::Layout>(next_word(rest), "layout", layouts);
  std::string_view field = next_word(rest);
  if (equal_ignoring_case(field, "complex"))
    throw MarketError("the matrix is complex, and bitkin has only real values");
  if (equal_ignoring_case(field, "double")) field = "real";
  if (equal_ignoring_case(field, "unsigned-integer")) field = "integer";
  format.field = choice_in<MarketFormat::Field>(field, "field", fields);
  format.symmetry = choice_in<MarketFormat::Symmetry>(next_word(rest), "symmetry", symmetries);
  if (!trimmed(rest).empty()) {
    throw MarketError("the banner goes on with {}, whose meaning is unknown; remove that if it does not matter",
                      quoted_text(trimmed(rest)));
  }
  check_format(format);
  return format;
}

std::string banner_of(MarketFormat const& format) {
  return fmt::format("%%MatrixMarket matrix {} {} {}", layouts.at(static_cast<std::size_t>(format.layout)),
                     fields.at(static_cast<std::size_t>(format.field)),
                     symmetries.at(static_cast<std::size_t>(format.symmetry)));
}

MarketHeader parse_size_line(std::string_view line, MarketFormat const& format) {
  line = line.substr(0, line.find('%'));
  MarketHeader header{format};
  header.num_rows = next_count(line, "rows", sparse_max_side);
  header.num_columns = next_count(line, "columns", sparse_max_side);
  check_format(format, header.num_rows, header.num_columns);
  header.stored = !header.is_array()      ? next_count(line, "entries", std::numeric_limits<Index>::max() / 2)
                  : !header.is_mirrored() ? header.num_rows * header.num_columns
                                          : triangle_size(header.num_rows - header.first_row(0));
  if (!trimmed(line).empty()) {
    throw MarketError("the size line of {} numbers, but this goes on with {}",
                      header.is_array() ? "an array has two" : "a coordinate file has three",
                      quoted_text(trimmed(line)));
  }
  return header;
}

void check_format(MarketFormat const& format, Index num_rows, Index num_columns) {
  MarketHeader const header{format};
  if (header.is_array() && !header.has_values()) throw MarketError("an array cannot have the field pattern");
  if (header.is_mirrored() && num_rows != num_columns) {
    throw MarketError("a {} matrix is square, but this is {} by {}",
                      symmetries.at(static_cast<std::size_t>(format.symmetry)), num_rows, num_columns);
  }
}

}  // namespace bitkin::io
