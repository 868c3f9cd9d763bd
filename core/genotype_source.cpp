#include <bitkin/core/genotype_source.hpp>
#include <bitkin/core/host_tiles.hpp>

#include <cstring>

namespace bitkin {

void fetch_rows(GenotypeSource const& source, Range variants, std::uint8_t* rows, int threads) {
  constexpr Index bytes_per_tile = Index{256} << 10;
  Index const pitch = source.pitch();
  for_each_piece(variants, ceil_div(bytes_per_tile, pitch), threads, [&](Range piece) {
    std::uint8_t* const to = rows + (piece.begin - variants.begin) * pitch;
    if (source.rows != nullptr) {
      std::memcpy(to, source.rows + piece.begin * pitch, piece.size() * pitch);
    } else {
      source.read(piece, to);
    }
  });
}

}  // namespace bitkin
