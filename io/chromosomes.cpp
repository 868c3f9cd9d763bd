#include <bitkin/io/chromosomes.hpp>
#include <bitkin/io/text_records.hpp>

#include <fast_float/fast_float.h>

#include <cmath>

namespace bitkin::io {

Chromosome classify_chromosome(std::string_view code, int autosomes) {
  if (equal_ignoring_case(code.substr(0, 3), "chr")) code.remove_prefix(3);
  double number = 0;
  char const* const end = code.data() + code.size();
  auto const parsed = fast_float::from_chars(code.data(), end, number, fast_float::chars_format::fixed);
  if (parsed.ec != std::errc() || parsed.ptr != end || std::isnan(number)) {
    for (char const* const name : {"x", "y", "m", "mt", "0x", "0y", "0m"}) {
      if (equal_ignoring_case(code, name)) return Chromosome::x_y_or_mt;
    }
    return Chromosome::diploid;
  }
  if (number < 0 || number != std::floor(number)) return Chromosome::malformed;
  double const past = number - autosomes;
  if (past > (autosomes == human_autosomes ? 6 : 4)) return Chromosome::beyond_set;
  return past == 1 || past == 2 || past == 4 ? Chromosome::x_y_or_mt : Chromosome::diploid;
}

}  // namespace bitkin::io
