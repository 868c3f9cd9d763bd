#pragma once

#include <bitkin/core/errors.hpp>

#include <array>
#include <cstddef>

namespace bitkin::grm_detail {

/// Samples that a thread block and each of its warps cover in the wmma and mma kernels.
struct TileShape {
  int rows;
  int columns;
  int warp_rows;
  int warp_columns;

  std::string name() const { return concat(rows, 'x', columns, '/', warp_rows, 'x', warp_columns); }
};

inline constexpr std::array<TileShape, 8> tile_shapes{{
    {64, 64, 32, 32},
    {128, 64, 32, 32},
    {128, 64, 64, 32},
    {128, 128, 32, 32},
    {128, 128, 64, 32},
    {128, 128, 64, 64},
    {128, 256, 64, 32},
    {128, 256, 64, 64},
}};

// The fastest in bench_grm's sweep on Hopper.
inline constexpr std::size_t default_wmma_shape = 5;
inline constexpr std::size_t default_mma_shape = 5;

/// One of the warp-level kernels.
struct WarpKernelChoice {
  bool wmma = false;
  std::size_t shape = 0;
  bool pipelined = true;
};

}  // namespace bitkin::grm_detail
