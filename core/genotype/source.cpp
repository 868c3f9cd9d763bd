#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/genotype_source.hpp>

#include <cstring>
#include <limits>

namespace bitkin {

Index variants_per_tile(GenotypeSource const& source) { return ceil_div(Index{256} << 10, source.pitch()); }

Index variants_per_dosage_tile(GenotypeSource const& source) {
  return ceil_div(Index{64} << 10, max(source.num_samples, 1));
}

void read_rows(GenotypeSource const& source, Range variants, std::uint8_t* rows) {
  if (source.rows == nullptr) return source.read(variants, rows);
  std::memcpy(rows, source.rows + variants.begin * source.pitch(), variants.size() * source.pitch());
}

void read_dosage_rows(GenotypeSource const& source, Range variants, float* rows) {
  if (source.read_dosages) return source.read_dosages(variants, rows);
  constexpr float dosages[] = {2, std::numeric_limits<float>::quiet_NaN(), 1, 0};
  std::vector<std::uint8_t> packed(variants.size() * source.pitch());
  read_rows(source, variants, packed.data());
  for (Index v = 0; v < variants.size(); ++v) {
    for (Index s = 0; s < source.num_samples; ++s) *rows++ = dosages[code_at(packed[v * source.pitch() + s / 4], s)];
  }
}

void fetch_rows(GenotypeSource const& source, Range variants, std::uint8_t* rows, int threads) {
  for_each_piece(variants, variants_per_tile(source), threads, [&](Range piece) {
    read_rows(source, piece, rows + (piece.begin - variants.begin) * source.pitch());
  });
}

}  // namespace bitkin
