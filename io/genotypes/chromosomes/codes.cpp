#include "io/text/lines.hpp"

#include <bitkin/io/detail/chromosome_codes.hpp>

#include <charconv>

namespace bitkin::io {
namespace {

struct Name {
  std::string_view spelling;
  std::string_view key;
  ChromosomeKind kind;
  /// plink2's number for this name minus the number of autosomes; 0 if it has no number.
  int offset;
};

constexpr Name names[] = {
    {"X", "X", ChromosomeKind::x, 1},
    {"0X", "X", ChromosomeKind::x, 1},
    {"Y", "Y", ChromosomeKind::y, 2},
    {"0Y", "Y", ChromosomeKind::y, 2},
    {"XY", "XY", ChromosomeKind::other_diploid, 3},
    {"MT", "MT", ChromosomeKind::mt, 4},
    {"M", "MT", ChromosomeKind::mt, 4},
    {"0M", "MT", ChromosomeKind::mt, 4},
    {"PAR1", "PAR1", ChromosomeKind::other_diploid, 5},
    {"PAR2", "PAR2", ChromosomeKind::other_diploid, 6},
    {"Z", "Z", ChromosomeKind::x, 0},
    {"W", "W", ChromosomeKind::w, 0},
};

std::string_view without_prefix(std::string_view code) {
  return code.substr(equal_ignoring_case(code.substr(0, 3), "chr") ? 3 : 0);
}

/// Accepts only I to XXXIX, since letters such as C and L name chloroplasts and linkage groups.
std::optional<Index> roman_number(std::string_view code) {
  constexpr std::string_view units[] = {"", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"};
  code = without_prefix(code);
  std::size_t const tens = std::min(code.find_first_not_of("Xx"), code.size());
  for (Index unit = 0; !code.empty() && tens <= 3 && unit < 10; ++unit) {
    if (equal_ignoring_case(code.substr(tens), units[unit])) return 10 * static_cast<Index>(tens) + unit;
  }
  return std::nullopt;
}

Name const* name_of(std::string_view code, bool has_ix) {
  code = without_prefix(code);
  if (has_ix && equal_ignoring_case(code, "X")) return nullptr;
  auto const* const found = std::find_if(std::begin(names), std::end(names),
                                         [&](Name const& name) { return equal_ignoring_case(code, name.spelling); });
  return found == std::end(names) ? nullptr : found;
}

}  // namespace

std::optional<Index> arabic_number(std::string_view code) {
  code = without_prefix(code);
  std::string_view const digits = take_until(code, [](char c) { return c == '.'; });
  Index number = 0;
  if (!is_digits(digits) || code.find_first_not_of('0') != std::string_view::npos ||
      std::from_chars(digits.begin(), digits.end(), number).ec != std::errc())
    return std::nullopt;
  return number;
}

void Numbering::observe(std::string_view code) { has_ix = has_ix || roman_number(code) == 9; }

std::string Numbering::fault_of(std::string_view code) const {
  if (code.empty() || (code.front() == '-' && number_in(code))) return quoted_text(code) + " is not a chromosome code";
  Index const last = autosomes + (autosomes == human_autosomes ? 6 : 4);
  if (autosomes == unknown_species || arabic_number(code).value_or(0) <= last) return "";
  return fmt::format(
      "chromosome {} lies beyond a set of {} autosomes; give the right number with --chr-set, or give no species, so "
      "that the calls decide",
      quoted_text(code), autosomes);
}

ChromosomeKind Numbering::kind_of(std::string_view code) const {
  if (Name const* const name = name_of(code, has_ix)) return name->kind;
  Index const number = number_of(code).value_or(0);
  if (number == 0) return ChromosomeKind::other_diploid;
  if (autosomes == unknown_species || number <= autosomes) return ChromosomeKind::autosome;
  for (Name const& name : names) {
    if (arabic_number(code) == autosomes + name.offset) return name.kind;
  }
  return ChromosomeKind::other_diploid;
}

std::optional<Index> Numbering::number_of(std::string_view code) const {
  if (std::optional<Index> const number = arabic_number(code)) return number;
  Name const* const name = name_of(code, has_ix);
  if (name == nullptr) return roman_number(code);
  if (autosomes == unknown_species || name->offset == 0) return std::nullopt;
  return autosomes + name->offset;
}

std::string Numbering::key_of(std::string_view code) const {
  if (std::optional<Index> const number = number_of(code)) return std::to_string(*number);
  Name const* const name = name_of(code, has_ix);
  return std::string(name != nullptr ? name->key : code);
}

int autosomes_in_header(std::vector<std::string> const& header_lines) {
  for (std::string_view const line : header_lines) {
    for (std::string_view const key : {"autosomePairCt=", "haploidAutosomeCt="}) {
      std::size_t const at = starts_with(line, "##chrSet=") ? line.find(key) : std::string_view::npos;
      int count = 0;
      if (at != std::string_view::npos) std::from_chars(line.begin() + at + key.size(), line.end(), count);
      if (count >= 1 && count <= max_autosomes) return count;
    }
  }
  return unknown_species;
}

std::vector<ChromosomeRange> ChromosomeRange::parse(std::vector<std::string> const& words, Numbering numbering) {
  std::vector<ChromosomeRange> ranges;
  for (std::string_view rest : words) {
    while (!rest.empty()) {
      std::string_view const word = take_until(rest, [](char c) { return c == ',' || is_blank(c); });
      if (!word.empty()) ranges.push_back(ChromosomeRange(word, numbering));
    }
  }
  return ranges;
}

ChromosomeRange::ChromosomeRange(std::string_view text, Numbering numbering) : text_(text), numbering_(numbering) {
  std::string_view last = text;
  std::string_view const first = take_until(last, [](char c) { return c == '-'; });
  if (first.size() == text.size()) last = first;
  std::optional<Index> const low = numbering.number_of(first);
  std::optional<Index> const high = numbering.number_of(last);
  if (!low || !high) return;
  if (*high < *low) throw InputError("--chr: the range {} runs backwards", quoted_text(text));
  first_ = *low;
  last_ = *high;
}

bool ChromosomeRange::has(std::string_view code) const {
  std::optional<Index> const number = numbering_.number_of(code);
  return number ? first_ <= *number && *number <= last_ : numbering_.key_of(code) == numbering_.key_of(text_);
}

}  // namespace bitkin::io
