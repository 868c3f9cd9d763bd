#include "io/results/matrix_writers.hpp"
#include "io/results/number_rows.hpp"
#include "io/text/pieces.hpp"
#include "io/text/write_number.hpp"

#include <fmt/ranges.h>

#include <unordered_set>

namespace bitkin::io::detail {
namespace {

std::string text_cell(std::string const& text) {
  std::string shown = as_text(text);
  if (shown.find_first_of("\",;") == std::string::npos) return shown;
  std::string quoted = "\"";
  for (char const c : shown) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

/// The individual IDs, or FID_IID if those are not unique.
std::vector<std::string> names_of(std::vector<SampleId> const& samples) {
  std::unordered_set<std::string_view> distinct;
  for (SampleId const& id : samples) distinct.insert(id.individual);
  bool const with_families = distinct.size() < samples.size() && has_families(samples);
  std::vector<std::string> names;
  names.reserve(samples.size());
  for (SampleId const& id : samples)
    names.push_back(text_cell(with_families ? id.family + '_' + id.individual : id.individual));
  return names;
}

}  // namespace

void write_csv(OutputFile const& values, OutputFile& file, std::vector<SampleId> const& samples, int digits,
               int threads) {
  std::vector<std::string> const names = names_of(samples);
  auto const side = static_cast<Index>(names.size());
  // Excel takes a file that begins with ID for another format.
  file.append(fmt::format("IID,{}\n", fmt::join(names, ",")));
  auto const format = [&](Range rows, std::string& text) {
    std::vector<double> row(side);
    char number[number_room];
    for (Index r = rows.begin; r < rows.end; ++r) {
      values.read_at(r * side * Index{sizeof(double)}, row.data(), side * Index{sizeof(double)});
      text += names[r];
      for (double const value : row) {
        text += ',';
        // These are R's spellings.
        std::isfinite(value) ? text.append(number, write_number(number, value, digits))
                             : text.append(std::isnan(value) ? "NA" : "-Inf");
      }
      text += '\n';
    }
  };
  write_text_pieces({0, side}, ceil_div(16384, max(side, 1)), threads, format,
                    [&](std::string_view text) { file.append(text); });
}

}  // namespace bitkin::io::detail
