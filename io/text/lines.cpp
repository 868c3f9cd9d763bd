#include "io/text/lines.hpp"

#include <cctype>
#include <charconv>
#include <cmath>

namespace bitkin::io {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; }

/// Ignores line ends. The loop has no early exit, so that it vectorizes.
bool has_control(std::string_view text) {
  unsigned char found = 0;
  for (char const c : text) found |= static_cast<unsigned char>(is_control(c) && !is_line_end(c));
  return found != 0;
}

}  // namespace

bool is_plain_text(std::string_view line) { return std::none_of(line.begin(), line.end(), is_control); }

std::string quoted_text(std::string_view text) {
  constexpr std::size_t max_length = 60;
  std::string shown(text.substr(0, max_length));
  std::replace_if(shown.begin(), shown.end(), is_control, '?');
  return fmt::format("'{}{}'", shown, text.size() > max_length ? "..." : "");
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

bool is_any_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return equal_ignoring_case(text, word); });
}

std::string_view unquoted(std::string_view text) {
  text = trimmed(text);
  return text.size() >= 2 && text.front() == '"' && text.back() == '"' ? trimmed(text.substr(1, text.size() - 2))
                                                                       : text;
}

std::optional<double> number_in(std::string_view text) {
  // A fast path for integers, since most numbers are positions or depths.
  if (Index whole = 0; text.size() < 16 && !text.empty() && std::all_of(text.begin(), text.end(), [&](char c) {
                         whole = 10 * whole + (c - '0');
                         return is_digit(c);
                       }))
    return static_cast<double>(whole);
  double number = 0;
  auto const parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size() || !std::isfinite(number))
    return std::nullopt;
  return number;
}

std::string exact_text(double number) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), number).ptr};
}

std::optional<std::string_view> TextLines::next_line() {
  while (true) {
    ++line_number_;
    if (unread_.empty()) {
      unread_ = file_.next(buffer_, max_line_bytes);
      if (unread_.empty()) return std::nullopt;
      if (!is_line_end(unread_.back())) throw error("{}", line_too_long(max_line_bytes));
      is_plain_ = !has_control(unread_);
    }
    std::string_view line = take_line(unread_);
    if (starts_with(line, byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    if (!is_plain_ && !is_plain_text(line)) throw error("{}", not_plain_text);
    whole_line_ = line;
    while (!line.empty() && is_blank(line.back())) line.remove_suffix(1);
    if (std::any_of(line.begin(), line.end(), [](char c) { return !is_blank(c) && c != ',' && c != ';'; })) return line;
  }
}

}  // namespace bitkin::io
