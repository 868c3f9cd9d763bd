#include "io/simulation/drift_table.hpp"

#include "io/text/pieces.hpp"

#include <charconv>
#include <string>

namespace bitkin::io {
namespace {

void format_rows(DriftRows const& rows, Range piece, std::string& text) {
  constexpr Index widest_field = 21;
  text.resize(piece.size() * 5 * widest_field);
  char* end = text.data();
  for (Index i = piece.begin; i < piece.end; ++i) {
    DriftRow const row = rows[i];
    for (Index const field : {row.replicate, row.generation, row.counts.aa, row.counts.ab, row.counts.bb}) {
      end = std::to_chars(end, end + widest_field, field).ptr;
      *end++ = '\t';
    }
    end[-1] = '\n';
  }
  text.resize(end - text.data());
}

}  // namespace

double likely_drift_table_bytes(Range replicates, Index generations, Index every, Index organisms) {
  auto const field = [](Index typical) { return static_cast<double>(std::to_string(typical).size() + 1); };
  // One allele is lost within a few times N generations, after which two of the counts are 0.
  double const counts = generations / 4 > organisms ? field(organisms) + 2 * field(0) : 3 * field(organisms / 3);
  double const rows = static_cast<double>(replicates.size()) * static_cast<double>(ceil_div(generations, every) + 1);
  return rows * (field(replicates.begin + replicates.size() / 2) + field(generations / 2) + counts);
}

void write_drift_rows(DriftRows const& rows, std::function<void(std::string_view)> const& write, int threads) {
  constexpr Index piece_rows = 8192;
  write_text_pieces(
      {0, rows.size()}, piece_rows, threads, [&](Range piece, std::string& text) { format_rows(rows, piece, text); },
      write);
}

}  // namespace bitkin::io
