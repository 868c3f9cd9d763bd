#include <bitkin/core/host_tiles.hpp>
#include <bitkin/io/drift_table.hpp>

#include <charconv>
#include <string>
#include <vector>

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

void write_drift_rows(DriftRows const& rows, std::function<void(std::string_view)> const& write, int threads) {
  constexpr Index piece_rows = 8192;
  Index const pieces = ceil_div(rows.size(), piece_rows);
  Index const slots = smaller(Index{2} * host_threads(threads), pieces);
  std::vector<std::string> texts(slots);
  auto const format = [&](Index piece) {
    format_rows(rows, piece_of({0, rows.size()}, piece_rows, piece), texts[piece % slots]);
  };
  for (Index first = 0; first < pieces; first += slots) {
    Index const count = smaller(slots, pieces - first);
    for_each_tile(count, threads, [&](Index slot) { format(first + slot); });
    for (Index slot = 0; slot < count; ++slot) write(texts[slot]);
  }
}

}  // namespace bitkin::io
