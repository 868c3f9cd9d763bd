#include "io/results/svg.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

namespace bitkin::io {
namespace {

/// The length of the UTF-8 character at the front, or 0 if it is invalid, a control character or a noncharacter.
std::size_t character_bytes(std::string_view text) {
  auto const lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7F ? 1 : 0;
  std::size_t const size = lead >= 0xF8 || lead < 0xC0 ? 0 : lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (size == 0 || size > text.size()) return 0;
  unsigned code = lead & 0x7FU >> size;
  for (std::size_t i = 1; i < size; ++i) {
    if ((text[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3FU);
  }
  constexpr unsigned least[] = {0, 0, 0xA0, 0x800, 0x10000};
  return code < least[size] || code > 0x10FFFF || code >> 11 == 0x1B || code >> 1 == 0x7FFF ? 0 : size;
}

/// Round numbers, three to eight of them.
std::vector<double> ticks_of(Axis const& axis, bool are_whole) {
  double const rough = (axis.most - axis.least) / 7;
  double step = std::pow(10, std::floor(std::log10(rough)));
  step *= rough <= step ? 1 : rough <= 2 * step ? 2 : rough <= 5 * step ? 5 : 10;
  if (are_whole) step = std::fmax(step, 1);
  std::vector<double> ticks;
  for (auto i = std::llround(std::ceil(axis.least / step)); static_cast<double>(i) * step <= axis.most; ++i)
    ticks.push_back(static_cast<double>(i) * step);
  return ticks;
}

}  // namespace

std::string svg_text(std::string_view text, Index max_characters) {
  Index total = 0;
  for (std::string_view rest = text; !rest.empty(); ++total) rest.remove_prefix(max(character_bytes(rest), 1));
  // Long names tend to differ at their ends, so the middle is left out.
  Range const cut = total > max_characters ? Range{max_characters / 2, total - (max_characters + 1) / 2} : Range{};
  std::string escaped;
  for (Index count = 0; !text.empty(); ++count) {
    std::size_t const size = character_bytes(text);
    escaped += count >= cut.begin && count < cut.end ? (count == cut.begin ? "..." : "")
               : size == 0                           ? "?"
               : text[0] == '<'                      ? "&lt;"
               : text[0] == '>'                      ? "&gt;"
               : text[0] == '&'                      ? "&amp;"
                                                     : text.substr(0, size);
    text.remove_prefix(max(size, 1));
  }
  return escaped;
}

std::string svg_document(int width, int height, std::string const& title, std::string const& elements) {
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' font-family='sans-serif' "
      "font-size='13'>\n<title>{2}</title>\n<rect width='{0}' height='{1}' fill='white'/>\n{3}</svg>\n",
      width, height, title, elements);
}

std::string svg_label(double x, double y, std::string const& escaped, char const* anchor) {
  return fmt::format("<text x='{:.0f}' y='{:.0f}' text-anchor='{}'>{}</text>\n", x, y, anchor, escaped);
}

Axis Axis::widened() const {
  double const size = std::fmax(std::abs(least), std::abs(most));
  double const margin = most - least > 1e-3 * size ? 0.04 * (most - least) : size > 0 ? 0.1 * size : 1;
  return {least - margin, most + margin, from, to};
}

std::string svg_frame(Axis const& x, Axis const& y, std::string const& x_title, std::string const& y_title,
                      bool whole_x) {
  std::string lines = fmt::format("M{} {}H{}V{}H{}z", x.from, y.from, x.to, y.to, x.from);
  std::string labels = svg_label((x.from + x.to) / 2, y.from + 40, x_title);
  labels += "<g transform='rotate(-90)'>" + svg_label(-(y.from + y.to) / 2, x.from - 58, y_title) + "</g>\n";
  for (double const tick : ticks_of(x, whole_x)) {
    lines += fmt::format("M{:.1f} {}v5", x.pixel(tick), y.from);
    labels += svg_label(x.pixel(tick), y.from + 19, fmt::format("{:.5g}", tick));
  }
  for (double const tick : ticks_of(y, false)) {
    lines += fmt::format("M{} {:.1f}h-5", x.from, y.pixel(tick));
    labels += svg_label(x.from - 8, y.pixel(tick) + 4, fmt::format("{:.5g}", tick), "end");
  }
  return fmt::format("<path d='{}' fill='none' stroke='#444'/>\n{}", lines, labels);
}

}  // namespace bitkin::io
