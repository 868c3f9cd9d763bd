#include "worklets/product/simd/lookup.hpp"

namespace bitkin::product_detail {

// Flattened, so that the linker cannot give other code an inline function that has these instructions.
[[gnu::flatten]] void multiply_tile_avx2(IntegerProduct const& product, ProductTile const& tile) {
  multiply_tile<32>(product, tile);
}

}  // namespace bitkin::product_detail
