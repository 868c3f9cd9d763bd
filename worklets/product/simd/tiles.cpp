#include "worklets/product/simd/kernels.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <algorithm>
#include <memory>
#include <mutex>

namespace bitkin::product_detail {

void multiply_with_simd(IntegerProduct const& product, GrmKernel kernel, int threads) {
  constexpr Index max_lanes = 16;
  Range const outputs{0, product.is_transposed ? product.num_variants : product.num_samples};
  Range const terms{0, product.is_transposed ? product.num_samples : product.num_variants};
  Range const columns{0, product.columns()};
  // A tile's sums stay in L2, and it has enough outputs to pay for the tables.
  Index const height =
      round_up(ceil_div(outputs.size(), ceil_div(outputs.size(), columns.size() <= 2 ? 8192 : 2048)), 256);
  Index const down = ceil_div(outputs.size(), height);
  Index const across = ceil_div(columns.size(), max_lanes);
  // The terms are divided too if the threads would otherwise have too few tiles.
  Index const depth =
      round_up(max(ceil_div(terms.size(), ceil_div(8 * Index{host_threads(threads)}, down * across)), 512), 256);
  std::vector<std::mutex> mutexes(down);
  for_each_tile(down * across * ceil_div(terms.size(), depth), threads, [&](Index number) {
    ProductTile tile{piece_of(outputs, height, number / across % down), piece_of(terms, depth, number / across / down),
                     piece_of(columns, max_lanes, number % across)};
    tile.lanes = Index{1} << bit_width(tile.columns.size() - 1);
    struct alignas(128) Line {
      Integer values[max_lanes];
    };
    Index const lines = height * tile.lanes / max_lanes;
    std::vector<Line> sums(product.is_transposed ? 2 * lines : lines);
    tile.sums = sums[0].values;
    tile.sums_of_missing = tile.sums + lines * max_lanes;
    (kernel == GrmKernel::avx512 ? multiply_tile_avx512 : multiply_tile_avx2)(product, tile);

    std::lock_guard const lock(mutexes[number / across % down]);
    auto const add = [&](Integer const* from, Rows<Integer> const& to) {
      for (Index row = tile.outputs.begin; row < tile.outputs.end; ++row, from += tile.lanes) {
        for (Index c = 0; c < tile.columns.size(); ++c) to(row, tile.columns.begin + c) += from[c];
      }
    };
    add(tile.sums, product.is_transposed ? product.of_dosages : product.of_samples);
    if (product.is_transposed && product.has_missing) add(tile.sums_of_missing, product.of_missing);
  });
}

}  // namespace bitkin::product_detail
