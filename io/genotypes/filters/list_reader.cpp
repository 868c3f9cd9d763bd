#include "io/genotypes/filters/list_reader.hpp"

#include <cctype>

namespace bitkin::io {
namespace {

bool has_decimal_comma(std::string_view word) {
  std::string text(word);
  std::size_t const comma = text.find(',');
  if (comma == std::string::npos || comma == 0 || comma + 1 == text.size()) return false;
  text[comma] = '.';
  return number_in(text).has_value();
}

Column find(Cells const& cells, Cells const& names) {
  for (std::string_view const name : names) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      std::string letters;
      std::copy_if(cells[column].begin(), cells[column].end(), std::back_inserter(letters),
                   [](unsigned char c) { return std::isalnum(c) != 0; });
      if (equal_ignoring_case(letters, name)) return column;
    }
  }
  return std::nullopt;
}

/// Does not split inside double quotes. The cells keep their quotes.
Cells split(std::string_view text, std::string_view at) {
  Cells cells;
  bool const quotes_pair_up = std::count(text.begin(), text.end(), '"') % 2 == 0;
  while (!text.empty()) {
    std::size_t end = 0;
    for (bool is_quoted = false; end < text.size() && (is_quoted || at.find(text[end]) == std::string_view::npos);
         ++end)
      is_quoted = is_quoted != (quotes_pair_up && text[end] == '"');
    cells.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return cells;
}

Cells without_quotes(Cells cells) {
  std::transform(cells.begin(), cells.end(), cells.begin(), unquoted);
  return cells;
}

Cells without_empty(Cells cells) {
  cells.erase(std::remove(cells.begin(), cells.end(), ""), cells.end());
  return cells;
}

}  // namespace

void ListMatches::count(std::string_view id, Index line, bool is_matched) {
  ++ids;
  if (!is_matched && unmatched++ == 0) first_unmatched = fmt::format("{} on line {}", quoted_text(id), line);
}

ListReader::ListReader(std::string const& path, std::function<bool(char)> is_in_an_id)
    : lines_(path), is_in_an_id_(std::move(is_in_an_id)) {}

bool ListReader::next() {
  for (std::optional<std::string_view> line; (line = lines_.next_line());) {
    line_ = *line;
    for (std::size_t at = 0; (at = line_.find_first_of(unseen_, at)) != std::string_view::npos;) {
      unseen_.erase(unseen_.find(line_[at]), 1);
      if (!is_in_an_id_(line_[at])) separators_ += line_[at];
    }
    split_into_words();
    if (!words_.empty()) return true;
  }
  return false;
}

void ListReader::split_into_words() {
  Cells const pieces = split(trimmed(line_), separates(';') ? "; \t" : " \t");
  words_.clear();
  for (std::string_view const piece : pieces) {
    if (!separates(',') || (pieces.size() > 1 && has_decimal_comma(piece))) {
      words_.push_back(piece);
      continue;
    }
    for (std::string_view const word : split(piece, ",")) words_.push_back(word);
  }
  words_ = without_empty(without_quotes(std::move(words_)));
}

bool ListReader::has_any(std::string const& characters) const {
  return line_.find_first_of(characters) != std::string_view::npos;
}

std::string ListReader::strongest_separator() const {
  for (char const c : {'\t', ';', ','}) {
    if ((c == '\t' || separates(c)) && has_any({c})) return {c};
  }
  return "";
}

Cells ListReader::cells() const { return without_quotes(split(line_, strongest_separator())); }

Cells ListReader::fragments() const {
  Cells fragments;
  for (std::string_view rest = line_; !rest.empty();) {
    fragments.push_back(
        take_until(rest, [](char c) { return std::string_view(" \t,;|\"'").find(c) != std::string_view::npos; }));
  }
  return without_empty(std::move(fragments));
}

bool ListReader::may_be_header() const {
  return words_.front() != "#" && std::none_of(words_.front().begin(), words_.front().end(), is_digit);
}

Column ListReader::find_column(Headings const& headings) {
  // plink2 treats tabs and spaces alike.
  bool by_words = is_comment() && !has_any(separators_);
  Cells const heads = by_words ? words_ : cells();
  Column column = find(heads, headings.technical);
  if (!column) column = find(heads, headings.plain);
  if (!column && heads.size() == 1) {
    by_words = true;
    column = find(words_, headings.technical);
  }
  if (column) header_ = {by_words ? words_.size() : heads.size(), by_words ? "" : strongest_separator(), is_comment()};
  return column;
}

bool ListReader::is_split_by_blanks() const {
  if (!header_.separators.empty()) return !has_any(header_.separators);
  // With tabs, a cell may be empty.
  return header_.is_plink2s || !has_any("\t");
}

Cells ListReader::fields() const {
  return is_split_by_blanks() ? words_
                              : without_quotes(split(line_, header_.separators.empty() ? "\t" : header_.separators));
}

Cells ListReader::row(bool only_leading) {
  Cells cells = fields();
  while (cells.size() > header_.width && cells.back().empty()) cells.pop_back();
  // R gives its row names no heading.
  if (!header_.has_row_names) header_.has_row_names = !header_.is_plink2s && cells.size() == header_.width + 1;
  bool const has_row_names = *header_.has_row_names;
  std::size_t const expected = header_.width + (has_row_names ? 1 : 0);
  bool const fits = cells.size() == expected || (cells.size() < expected && !is_split_by_blanks() && !has_row_names);
  if (!fits && (!only_leading || has_row_names)) {
    throw lines_.error(
        "found {} fields, but expected {} from the header; is a field empty, or has one a separator in it?",
        cells.size(), expected);
  }
  if (has_row_names) {
    bool const counts_rows = cells.front() == std::to_string(++header_.rows) && !has_any(",");
    if (trimmed(line_).front() != '"' && !counts_rows) header_.has_doubtful_row_names = true;
    cells.erase(cells.begin());
  }
  cells.resize(header_.width);
  return cells;
}

InputError misread_list(std::string const& path, Index line, std::string_view text, std::string const& id,
                        char const* layout) {
  return error_at(
      path, line,
      "no ID of this list matches as it was read, but {} could mean {}; check its columns, spelling and separators: {}",
      quoted_text(text), quoted_text(id), layout);
}

InputError misspelled_id(TextLines const& lines, std::string_view text, std::string_view id) {
  return lines.error(
      "{} matches nothing, but {} differs from it only in case or in the spelling of a number; spell it as the "
      "genotypes do",
      quoted_text(text), quoted_text(id));
}

}  // namespace bitkin::io
