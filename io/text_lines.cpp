#include <bitkin/io/text_lines.hpp>

#include <fast_float/fast_float.h>
#include <unistd.h>

#include <cctype>
#include <cmath>
#include <cstring>
#include <filesystem>

namespace bitkin::io {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; }

}  // namespace

bool is_plain_text(std::string_view line) { return std::none_of(line.begin(), line.end(), is_control); }

void require_readable(std::string const& path) {
  std::error_code status;
  if (!std::filesystem::is_regular_file(path, status) && !std::filesystem::is_fifo(path, status)) {
    throw InputError(concat("cannot read ", path, ": ", status ? status.message() : "it is not a regular file"));
  }
  if (access(path.c_str(), R_OK) != 0) throw InputError(concat("cannot read ", path, ": ", std::strerror(errno)));
}

std::ifstream open_input(std::string const& path) {
  require_readable(path);
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(concat("cannot read ", path, ": ", std::strerror(errno)));
  return file;
}

std::string quoted_text(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown(text.substr(0, longest));
  std::replace_if(shown.begin(), shown.end(), is_control, '?');
  return concat('\'', shown, text.size() > longest ? "...'" : "'");
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view unquoted(std::string_view text) {
  text = trimmed(text);
  return text.size() >= 2 && text.front() == '"' && text.back() == '"' ? trimmed(text.substr(1, text.size() - 2))
                                                                       : text;
}

std::optional<double> number_in(std::string_view text) {
  double number = 0;
  auto const parsed = fast_float::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size() || !std::isfinite(number))
    return std::nullopt;
  return number;
}

TextLines::TextLines(std::string path) : path_(std::move(path)), file_(open_input(path_)) {}

std::optional<std::string_view> TextLines::next_line() {
  while (true) {
    if (unread_.empty()) {
      if (!std::getline(file_, buffer_)) {
        if (file_.bad()) throw Error(concat("cannot read ", path_, ": ", std::strerror(errno)));
        return std::nullopt;
      }
      unread_ = buffer_;
    }
    ++line_number_;
    std::string_view line = take_until(unread_, [](char c) { return c == '\r'; });
    if (line.substr(0, byte_order_mark.size()) == byte_order_mark) line.remove_prefix(byte_order_mark.size());
    if (!is_plain_text(line)) throw error(not_plain_text);
    if (line.find_first_not_of(" \t,;") != std::string_view::npos)
      return line.substr(0, line.find_last_not_of(" \t") + 1);
  }
}

}  // namespace bitkin::io
