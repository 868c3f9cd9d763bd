#include "io/text/records.hpp"

#include <cstring>

namespace bitkin::io {
namespace {

/// The line must have no control characters. It is scanned eight bytes at a time, since a .bim has millions of lines.
void split_at_blanks(std::string_view line, std::vector<std::string_view>& fields) {
  constexpr std::uint64_t ones = 0x0101010101010101U;
  std::size_t begin = 0;
  auto const end_field = [&](std::size_t end) {
    if (end > begin) fields.emplace_back(line.data() + begin, end - begin);
    begin = end + 1;
  };
  std::size_t at = 0;
  for (; at + 8 <= line.size(); at += 8) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, line.data() + at, 8);
    // The high bit of each byte that is a space or less.
    for (std::uint64_t blanks = ~(((bytes & 0x7F * ones) + (0x7F - ' ') * ones) | bytes) & 0x80 * ones; blanks != 0;
         blanks &= blanks - 1)
      end_field(at + __builtin_ctzll(blanks) / 8);
  }
  for (; at < line.size(); ++at) {
    if (is_blank(line[at])) end_field(at);
  }
  end_field(line.size());
}

}  // namespace

int column_named(std::vector<std::string_view> const& header, std::initializer_list<std::string_view> names) {
  auto const found = std::find_if(header.begin(), header.end(), [&](auto field) { return is_any_of(field, names); });
  return found == header.end() ? no_column : static_cast<int>(found - header.begin());
}

TextRecords::TextRecords(std::string const& path, std::size_t min_fields, char const* columns)
    : TextLines(path), min_fields_(min_fields), columns_(columns) {}

bool TextRecords::next() {
  while (std::optional<std::string_view> const whole = next_line()) {
    std::string_view const line = trimmed(*whole);
    if (first_line_ == 0) {
      // A leading # alone does not make a comment, since an ID may begin with one.
      if (starts_with(line, "##")) metadata_.emplace_back(line);
      if (line == "#" || starts_with(line, "# ") || starts_with(line, "##")) continue;
      first_line_ = line_number();
      choose_separator(line);
    }
    split(line, separator_);
    if (allows_spaces_ && separator_ == 0 && !is_first() && fields_.size() != first_count_ &&
        static_cast<std::size_t>(std::count(line.begin(), line.end(), '\t')) + 1 == first_count_)
      split(line, '\t');
    check_count();
    return true;
  }
  return false;
}

void TextRecords::choose_separator(std::string_view line) {
  // PLINK's IDs may contain commas and semicolons, so these are separators only if no resulting cell has a blank in it.
  std::size_t const wanted = std::max<std::size_t>(min_fields_, 2);
  for (char const candidate : {',', ';'}) {
    std::size_t cells = 0;
    std::size_t with_blanks = 0;
    for (std::string_view rest = line; !rest.empty() && cells < wanted; ++cells) {
      if (has_blank(trimmed(take_until(rest, [&](char c) { return c == candidate; })))) ++with_blanks;
    }
    if (cells == wanted && with_blanks == 0) separator_ = candidate;
  }
}

void TextRecords::split(std::string_view line, char separator) {
  // In a full row of tab-separated cells, a space in an ID would shift the columns unnoticed.
  if (separator == 0 && line.find(' ') != std::string_view::npos && std::count(line.begin(), line.end(), '\t') >= 5) {
    std::string_view cells = line;
    for (int column = 0; column < 2; ++column) {
      std::string_view const cell = trimmed(take_until(cells, [](char c) { return c == '\t'; }));
      if (has_blank(cell)) throw error("{} has a space in it; replace that, with _ for instance", quoted_text(cell));
    }
  }
  fields_.clear();
  if (separator == 0) split_at_blanks(line, fields_);
  while (separator != 0 && !line.empty()) fields_.push_back(take_until(line, [&](char c) { return c == separator; }));
  has_plain_words_ = separator == 0 && line.find('"') == std::string_view::npos;
  if (has_plain_words_) return;
  for (std::size_t f = 0; f < fields_.size(); ++f) {
    std::string_view const field = fields_[f] = unquoted(fields_[f]);
    if (f < 2 && (field.empty() || has_blank(field) || field.front() == '"'))
      throw error("field {}, {}, is empty or has a space or separator in it", f + 1, quoted_text(field));
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
}

void TextRecords::check_count() {
  if (fields_.size() < min_fields_) throw error("found {} fields; expected {}", fields_.size(), columns_);
  if (is_first()) first_count_ = fields_.size();
  if (fields_.size() != first_count_) {
    throw error("found {} fields, but line {} has {}; is a field empty, or has one a space in it?", fields_.size(),
                first_line_, first_count_);
  }
}

}  // namespace bitkin::io
