#include "io/text/table_rows.hpp"

#include <array>
#include <utility>

namespace bitkin::io {

TableRows::TableRows(std::string const& path) : lines_(path) {
  constexpr std::size_t min_lines = 12;
  constexpr std::size_t max_lines = 50;
  for (std::size_t bytes = 0;
       first_lines_.size() < (bytes < (1 << 20) ? max_lines : min_lines) && lines_.next_line();) {
    std::string_view const line = lines_.whole_line();
    if (first_lines_.empty() && starts_with(line, "##fileformat=VCF"))
      throw InputError(path + " is a VCF; read it with --vcf");
    if (first_lines_.empty() && (starts_with(line, "# ") || starts_with(line, "##"))) continue;
    first_lines_.push_back({std::string(line), lines_.line_number()});
    bytes += line.size();
  }
  if (first_lines_.empty()) throw InputError(path + " is empty");
  choose_separator(first_lines_.back().text);

  for (Line const& line : first_lines_) {
    Cells& cells = preview_.emplace_back();
    split(line.text, cells);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
  }
}

void TableRows::skip_title(std::function<bool(Cells const&)> const& may_be_title) {
  std::size_t width = 0;
  for (Cells const& cells : preview_) width = std::max(width, cells.size());
  auto const is_title = [&](Cells const& cells) { return 2 * cells.size() < width && may_be_title(cells); };
  next_line_ = std::find_if_not(preview_.begin(), preview_.end(), is_title) - preview_.begin();
  preview_.erase(preview_.begin(), preview_.begin() + static_cast<Index>(next_line_));
}

bool TableRows::next() {
  do {
    bool const is_previewed = next_line_ < first_lines_.size();
    if (!is_previewed && !lines_.next_line()) return false;
    line_number_ = is_previewed ? first_lines_[next_line_].number : lines_.line_number();
    split(is_previewed ? std::string_view(first_lines_[next_line_++].text) : lines_.whole_line(), cells_);
  } while (std::all_of(cells_.begin(), cells_.end(), [](std::string_view cell) { return cell.empty(); }));
  return true;
}

void TableRows::choose_separator(std::string_view line) {
  std::array<Index, 256> counts{};
  Index words = 0;
  bool is_quoted = false;
  char previous = ' ';
  Index decimal_commas = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    char const c = line[at];
    is_quoted = is_quoted != (c == '"');
    if (is_quoted) continue;
    ++counts[static_cast<unsigned char>(c)];
    decimal_commas += c == ',' && is_digit(previous) && at + 1 < line.size() && is_digit(line[at + 1]) ? 1 : 0;
    words += is_blank(std::exchange(previous, c)) && !is_blank(c) ? 1 : 0;
  }
  // Decimal commas are at most as many as the separators, which therefore come first.
  char best = '\t';
  for (char const candidate : {';', ',', '|'}) best = counts[candidate] > counts[best] ? candidate : best;
  // With few cells, spaces and decimal commas could pass for commas and a name with a space.
  if (best == ',' && words > 1 && counts[best] < words && decimal_commas == counts[best]) best = '\t';
  separator_ = counts[best] > 0 && 2 * counts[best] >= words - 1 ? best : '\0';
}

void TableRows::split(std::string_view line, Cells& cells) const {
  cells.clear();
  auto const separates = [separator = separator_](char c) { return separator == 0 ? is_blank(c) : c == separator; };
  for (std::size_t begin = 0, end = 0; begin <= line.size(); begin = ++end) {
    // Nearly all cells are one digit.
    if (begin + 1 < line.size() && is_digit(line[begin]) && separates(line[begin + 1])) {
      cells.emplace_back(&line[end++], 1);
      continue;
    }
    for (bool is_quoted = false; end < line.size() && (is_quoted || !separates(line[end])); ++end)
      is_quoted = is_quoted != (line[end] == '"');
    if (separator_ != 0 || end > begin) cells.push_back(unquoted(line.substr(begin, end - begin)));
  }
}

bool is_heading(std::string_view cell, std::initializer_list<std::string_view> names) {
  std::string letters;
  std::copy_if(cell.begin(), cell.end(), std::back_inserter(letters),
               [](unsigned char c) { return std::isalnum(c) != 0; });
  return is_any_of(letters, names);
}

std::string one_word(std::string_view cell) {
  std::string word(cell.empty() ? "." : cell);
  std::replace_if(word.begin(), word.end(), is_blank, '_');
  return word;
}

bool means_missing(std::string_view cell) {
  return cell.empty() ||
         (!is_digit(cell.back()) && is_any_of(cell, {"NA", "N/A", "#N/A", "NaN", "null", ".", "-", "?"}));
}

std::optional<double> number_in_cell(std::string_view cell, bool has_decimal_commas) {
  if (std::optional<double> const value = number_in(cell)) return value;
  std::string plain(cell.substr(starts_with(cell, "+") ? 1 : 0));
  if (constexpr std::string_view minus = "\u2212"; starts_with(plain, minus)) plain.replace(0, minus.size(), "-");
  if (has_decimal_commas) std::replace(plain.begin(), plain.end(), ',', '.');
  return number_in(plain);
}

}  // namespace bitkin::io
