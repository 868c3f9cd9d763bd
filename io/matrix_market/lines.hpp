#pragma once

// Parses the entry lines of a Matrix Market file. This is the reader's hot loop.

#include "io/matrix_market/header.hpp"
#include "io/text/blocks.hpp"
#include "io/text/lines.hpp"

#include <charconv>
#include <cmath>

namespace bitkin::io {

/// The text must end with a line terminator, which acts as the sentinel for every scan.
class MarketLines {
 public:
  explicit MarketLines(std::string_view text) : next_(text.data()), end_(text.data() + text.size()) {}

  /// The number of lines consumed so far.
  Index lines() const { return lines_; }
  std::string_view rest() const { return {next_, static_cast<std::size_t>(end_ - next_)}; }

  /// Skips blank lines, and comments too unless `with_comments` is set. Returns false at the end of the text.
  bool find_content(bool with_comments = false) {
    for (; next_ != end_; take_line()) {
      skip_blanks();
      if (!is_line_end(*next_) && (with_comments || *next_ != '%')) return true;
    }
    return false;
  }

  std::string_view take_line() {
    char const* const first = next_;
    while (!is_line_end(*next_)) ++next_;
    std::string_view const line(first, next_ - first);
    next_ += next_[0] == '\r' && next_ + 1 != end_ && next_[1] == '\n' ? 2 : 1;
    ++lines_;
    return line;
  }

  /// Parses a one-based index, and returns it zero-based.
  int take_index(char const* what, Index count) {
    char const* last = next_ + (*next_ == '+' ? 1 : 0);
    Index index = 0;
    for (; *last >= '0' && *last <= '9' && index <= count; ++last) index = 10 * index + (*last - '0');
    if (!ends_word(*last) || index < 1 || index > count) refuse_index(what, count);
    next_ = last;
    skip_blanks();
    return static_cast<int>(index - 1);
  }

  double take_value(bool is_integer) {
    double value = 0;
    auto const parsed = std::from_chars(next_, end_, value);
    bool const is_plain = parsed.ec == std::errc() && ends_word(*parsed.ptr) && std::isfinite(value);
    if (!is_plain) value = unusual_value();
    if (is_integer && !(std::isfinite(value) && value == std::trunc(value))) {
      throw MarketError("the banner says integer, but the value is {}", quoted_text(word()));
    }
    next_ = is_plain ? parsed.ptr : word().end();
    skip_blanks();
    return value;
  }

  void end_entry(MarketHeader const& header) {
    if (!is_line_end(*next_) && *next_ != '%') {
      throw MarketError(
          "the line goes on with {}, more than an entry has under '{}'; correct the banner, or write one entry a line",
          quoted_text(word()), banner_of(header.format));
    }
    take_line();
  }

 private:
  static bool ends_word(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }

  void skip_blanks() {
    while (is_blank(*next_)) ++next_;
  }

  std::string_view word() const {
    return {next_, static_cast<std::size_t>(std::find_if(next_, end_, ends_word) - next_)};
  }

  [[noreturn]] void refuse_index(char const* what, Index count) const {
    std::string_view const text = word();
    if (text.empty()) throw MarketError("the entry lacks its {}", what);
    throw MarketError("the {} must be a whole number from 1 to {}, but is {}{}", what, count, quoted_text(text),
                      text == "0"                                          ? "; add 1 to the indices of a 0-based file"
                      : text.find_first_of(",;") != std::string_view::npos ? "; separate numbers by spaces or tabs"
                      : text.find('.') != std::string_view::npos           ? "; write indices without a decimal point"
                                                                           : "");
  }

  /// The slow path, for a value with a plus sign or Fortran's exponent letter D, or for inf or NaN.
  double unusual_value() const {
    if (word().empty()) throw MarketError("the entry lacks its value");
    std::string text(word().substr(word()[0] == '+' && word().substr(1, 1) != "-" ? 1 : 0));
    std::replace_if(
        text.begin(), text.end(), [](char c) { return c == 'D' || c == 'd'; }, 'E');
    double value = 0;
    auto const parsed = std::from_chars(text.data(), text.data() + text.size(), value);
    if (parsed.ec == std::errc::invalid_argument || parsed.ptr != text.data() + text.size()) {
      throw MarketError("the value {} is not a number{}", quoted_text(word()),
                        text.find(',') != std::string::npos ? "; write a decimal point, and no comma" : "");
    }
    // A number that underflows becomes 0, as in strtod.
    if (parsed.ec == std::errc::result_out_of_range) value = std::strtod(text.c_str(), nullptr);
    if (std::isinf(value) && text.find_first_of("iI") == std::string::npos) {
      throw MarketError("the value {} is too large for a double", quoted_text(word()));
    }
    return value;
  }

  char const* next_;
  char const* end_;
  Index lines_ = 0;
};

}  // namespace bitkin::io
