#include <bitkin/io/text_records.hpp>

namespace bitkin::io {

TextRecords::TextRecords(std::string path, std::size_t least_fields, char const* columns)
    : TextLines(std::move(path)), least_fields_(least_fields), columns_(columns) {}

bool TextRecords::next() {
  while (std::optional<std::string_view> const whole = next_line()) {
    std::string_view const line = trimmed(*whole);
    if (first_line_ == 0) {
      // Not any line with a #: an ID may begin with one.
      if (line == "#" || line.substr(0, 2) == "# " || line.substr(0, 2) == "##") continue;
      first_line_ = line_number();
      choose_separator(line);
    }
    split(line);
    check_count();
    return true;
  }
  return false;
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
    std::string_view const cell =
        take_until(line, [&](char c) { return separator_ == 0 ? is_blank(c) : c == separator_; });
    if (separator_ == 0 && cell.empty()) continue;
    std::string_view const field = unquoted(cell);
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
