#include <bitkin/io/chromosomes.hpp>
#include <bitkin/io/text_lines.hpp>

#include <fast_float/fast_float.h>

#include <cmath>

namespace bitkin::io {
namespace {

/// How far a named chromosome's number lies past the last autosome's.
enum Past { x = 1, y, xy, mt, par1, par2 };

struct Code {
  /// Nothing for a contig.
  std::optional<double> number;
  bool is_named = false;
};

Code read_code(std::string_view code, int autosomes) {
  if (equal_ignoring_case(code.substr(0, 3), "chr")) code.remove_prefix(3);
  double number = 0;
  char const* const end = code.data() + code.size();
  auto const parsed = fast_float::from_chars(code.data(), end, number, fast_float::chars_format::fixed);
  if (parsed.ec == std::errc() && parsed.ptr == end && !std::isnan(number)) return {number};
  constexpr std::pair<char const*, Past> names[] = {{"x", x},  {"0x", x},  {"y", y},   {"0y", y},      {"xy", xy},
                                                    {"m", mt}, {"0m", mt}, {"mt", mt}, {"par1", par1}, {"par2", par2}};
  for (auto const& [name, past] : names) {
    if (equal_ignoring_case(code, name)) return {autosomes + past, true};
  }
  return {};
}

}  // namespace

Chromosome classify_chromosome(std::string_view code, int autosomes) {
  auto const [number, is_named] = read_code(code, autosomes);
  if (!number) return Chromosome::diploid;
  if (*number < 0 || *number != std::floor(*number)) return Chromosome::malformed;
  double const past = *number - autosomes;
  if (!is_named && past > (autosomes == human_autosomes ? double{par2} : double{mt})) return Chromosome::beyond_set;
  return past == double{x} || past == double{y} || past == double{mt} ? Chromosome::x_y_or_mt : Chromosome::diploid;
}

std::optional<int> chromosome_number(std::string_view code, int autosomes) {
  Chromosome const kind = classify_chromosome(code, autosomes);
  std::optional<double> const number = read_code(code, autosomes).number;
  if (!number || kind == Chromosome::malformed || kind == Chromosome::beyond_set) return std::nullopt;
  return static_cast<int>(*number);
}

std::string chromosome_key(std::string_view code, int autosomes) {
  std::optional<int> const number = chromosome_number(code, autosomes);
  return number ? std::to_string(*number) : std::string(code);
}

bool is_y_chromosome(std::string_view code, int autosomes) {
  return chromosome_number(code, autosomes) == autosomes + y;
}

ChromosomeChoice::ChromosomeChoice(std::vector<std::string> const& words, int autosomes) : autosomes_(autosomes) {
  for (std::string_view rest : words) {
    while (!rest.empty()) {
      std::string_view const word = take_until(rest, [](char c) { return c == ',' || is_blank(c); });
      if (!word.empty()) items_.push_back(read_item(word));
    }
  }
}

ChromosomeChoice::Item ChromosomeChoice::read_item(std::string_view word) const {
  std::string_view last = word;
  std::string_view const first = take_until(last, [](char c) { return c == '-'; });
  if (first.size() == word.size()) last = first;
  for (std::string_view const code : {first, last}) {
    if (classify_chromosome(code, autosomes_) == Chromosome::beyond_set && read_code(first, autosomes_).number) {
      throw InputError(concat("--chr: chromosome ", quoted_text(code), " lies beyond a set of ", autosomes_,
                              " autosomes; give the species' number of autosomes with --chr-set"));
    }
  }
  std::optional<int> const low = chromosome_number(first, autosomes_);
  std::optional<int> const high = chromosome_number(last, autosomes_);
  if (!low || !high) return {std::string(word), {}};
  if (*high < *low) throw InputError(concat("--chr: the range ", quoted_text(word), " runs backwards"));
  return {std::string(word), {*low, *high + 1}};
}

bool ChromosomeChoice::matches(Item const& item, std::string_view code) const {
  std::optional<int> const number = chromosome_number(code, autosomes_);
  return number ? item.numbers.begin <= *number && *number < item.numbers.end : code == item.text;
}

bool ChromosomeChoice::has(std::string_view code) const {
  return std::any_of(items_.begin(), items_.end(), [&](Item const& item) { return matches(item, code); });
}

std::vector<std::string> ChromosomeChoice::absent_from(std::vector<std::string> const& codes) const {
  std::vector<std::string> absent;
  for (Item const& item : items_) {
    auto const is_it = [&](std::string const& code) { return matches(item, code); };
    if (std::none_of(codes.begin(), codes.end(), is_it)) absent.push_back(item.text);
  }
  return absent;
}

}  // namespace bitkin::io
