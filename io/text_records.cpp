#include <bitkin/io/text_records.hpp>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>

namespace bitkin::io {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' && c != '\t'; }
bool has_blank(std::string_view text) { return std::any_of(text.begin(), text.end(), is_blank); }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Removes and returns what precedes the first character that `ends`, and removes that too.
template <class Ends>
std::string_view take_until(std::string_view& text, Ends const& ends) {
  std::string_view const head = text.substr(0, std::find_if(text.begin(), text.end(), ends) - text.begin());
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

}  // namespace

std::ifstream open_input(std::string const& path) {
  std::error_code status;
  if (!std::filesystem::is_regular_file(path, status)) {
    throw InputError(concat("cannot read ", path, ": ", status ? status.message() : "it is not a regular file"));
  }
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

bool equal_ignoring_case(std::string_view text, std::string_view lower_case) {
  return std::equal(text.begin(), text.end(), lower_case.begin(), lower_case.end(),
                    [](unsigned char a, char b) { return std::tolower(a) == b; });
}

TextRecords::TextRecords(std::string path, std::size_t least_fields, char const* columns)
    : path_(std::move(path)), least_fields_(least_fields), columns_(columns), file_(open_input(path_)) {}

bool TextRecords::next() {
  for (std::string_view line; next_line(line);) {
    if (std::any_of(line.begin(), line.end(), is_control)) {
      throw error("this is not plain text; if it is UTF-16 or compressed, save it as UTF-8");
    }
    line = trimmed(line);
    if (line.find_first_not_of(" \t,;") == std::string_view::npos) continue;
    if (first_line_ == 0) {
      // Not any line with a #: an ID may begin with one.
      if (line == "#" || line.substr(0, 2) == "# " || line.substr(0, 2) == "##") continue;
      first_line_ = line_number_;
      choose_separator(line);
    }
    split(line);
    check_count();
    return true;
  }
  return false;
}

bool TextRecords::next_line(std::string_view& line) {
  if (unread_.empty()) {
    if (!std::getline(file_, buffer_)) {
      if (file_.bad()) throw Error(concat("cannot read ", path_, ": ", std::strerror(errno)));
      return false;
    }
    unread_ = buffer_;
  }
  ++line_number_;
  line = take_until(unread_, [](char c) { return c == '\r'; });
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (line.substr(0, byte_order_mark.size()) == byte_order_mark) line.remove_prefix(byte_order_mark.size());
  return true;
}

void TextRecords::choose_separator(std::string_view line) {
  // Blanks are PLINK's own separator, and its IDs may contain the others: those count only if no blank stands alone.
  for (char const candidate : {',', ';'}) {
    std::size_t cells = 0;
    std::size_t with_blanks = 0;
    for (std::string_view rest = line; !rest.empty() && cells < least_fields_; ++cells) {
      if (has_blank(trimmed(take_until(rest, [&](char c) { return c == candidate; })))) ++with_blanks;
    }
    if (cells == least_fields_ && with_blanks == 0) separator_ = candidate;
  }
}

void TextRecords::split(std::string_view line) {
  // In a full row of tab-separated cells, a space in an ID would shift the columns unnoticed.
  if (separator_ == 0 && line.find(' ') != std::string_view::npos && std::count(line.begin(), line.end(), '\t') >= 5) {
    std::string_view cells = line;
    for (int column = 0; column < 2; ++column) {
      std::string_view const cell = trimmed(take_until(cells, [](char c) { return c == '\t'; }));
      if (has_blank(cell)) throw error(quoted_text(cell), " has a space in it; replace that, with _ for instance");
    }
  }
  fields_.clear();
  while (!line.empty()) {
    std::string_view field =
        trimmed(take_until(line, [&](char c) { return separator_ == 0 ? is_blank(c) : c == separator_; }));
    if (separator_ == 0 && field.empty()) continue;
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"')
      field = trimmed(field.substr(1, field.size() - 2));
    if (fields_.size() < 2 && (field.empty() || has_blank(field) || field.front() == '"')) {
      throw error("field ", fields_.size() + 1, ", ", quoted_text(field),
                  ", is empty or has a space or separator in it");
    }
    fields_.push_back(field);
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
}

void TextRecords::check_count() {
  if (fields_.size() < least_fields_) throw error("found ", fields_.size(), " fields; expected ", columns_);
  if (is_first()) first_count_ = fields_.size();
  if (fields_.size() != first_count_) {
    throw error("found ", fields_.size(), " fields, but line ", first_line_, " has ", first_count_,
                "; is a field empty, or has one a space in it?");
  }
}

}  // namespace bitkin::io
