#include <bitkin/core/detail/genotype_blocks.hpp>

namespace bitkin::detail {

void copy_rows(AnySpace const& space, GenotypeSource const& source, std::uint8_t* rows) {
  if (source.num_samples == 0 || source.num_variants == 0) return;
  if (source.on_device || (source.rows == nullptr && !source.read))
    throw InputError("GenotypeMatrix: the source needs rows in host memory or a read function");
  if (source.read_dosages) {
    throw InputError(
        "GenotypeMatrix: it holds hard calls, and the source has dosages; use the source itself, or reset its "
        "read_dosages to take its hard calls");
  }
  Range const all{0, source.num_variants};
  if (space.on_host()) {
    space.fence("bitkin::genotypes::copy");
    return fetch_rows(source, all, rows, 0);
  }
  Index const height = min(ceil_div(64 * mebibyte, source.pitch()), all.size());
  std::vector<std::uint8_t> staged(height * source.pitch());
  for (Index piece = 0; piece < ceil_div(all.size(), height); ++piece) {
    Range const variants = piece_of(all, height, piece);
    fetch_rows(source, variants, staged.data(), 0);
    upload_values(space, rows + variants.begin * source.pitch(), staged.data(), variants.size() * source.pitch());
  }
}

}  // namespace bitkin::detail
