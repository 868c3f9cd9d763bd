#pragma once

#include "worklets/product/arithmetic.hpp"

namespace bitkin::product_detail {

/// A piece of the product that one thread computes.
struct ProductTile {
  /// The outputs are variants and the terms samples in a transposed product, and the reverse otherwise. Ranges of
  /// samples begin at a multiple of 256.
  Range outputs;
  Range terms;
  Range columns;
  /// The lanes of the sums: 1, 2, 4, 8 or 16, and at least the number of columns.
  Index lanes;
  /// Zeroed and aligned to 128 bytes, with `lanes` values for each output. Only a transposed product has the second.
  Integer* sums;
  Integer* sums_of_missing;
};

void multiply_tile_avx2(IntegerProduct const& product, ProductTile const& tile);
void multiply_tile_avx512(IntegerProduct const& product, ProductTile const& tile);

void multiply_with_simd(IntegerProduct const& product, GrmKernel kernel, int threads);

}  // namespace bitkin::product_detail
