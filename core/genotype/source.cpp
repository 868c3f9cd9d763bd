#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/genotype_source.hpp>

#include <cstring>

namespace bitkin {

Index variants_per_tile(GenotypeSource const& source) { return ceil_div(Index{256} << 10, source.pitch()); }

void read_rows(GenotypeSource const& source, Range variants, std::uint8_t* rows) {
  if (source.rows == nullptr) return source.read(variants, rows);
  std::memcpy(rows, source.rows + variants.begin * source.pitch(), variants.size() * source.pitch());
}

void fetch_rows(GenotypeSource const& source, Range variants, std::uint8_t* rows, int threads) {
  for_each_piece(variants, variants_per_tile(source), threads, [&](Range piece) {
    read_rows(source, piece, rows + (piece.begin - variants.begin) * source.pitch());
  });
}

}  // namespace bitkin
