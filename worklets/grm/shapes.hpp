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

  std::string name() const { return fmt::format("{}x{}/{}x{}", rows, columns, warp_rows, warp_columns); }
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

/// The index of a shape in tile_shapes. Throws an InputError for an unknown name.
std::size_t shape_index(std::string const& name);

/// The fastest in bench_grm's sweep on Hopper is 128x128/64x64. Turing recovers AND from XOR, which takes more
/// registers, and its mma kernel spills them with any warp tile above 32x32.
constexpr std::size_t default_shape(int compute_capability) { return compute_capability < 80 ? 3 : 5; }

/// The number of variants in a word of the portable kernel, and so the granule of its runs.
inline constexpr int portable_granule = 64;

/// The number of variants in one wgmma instruction, and so the granule of that kernel's runs.
inline constexpr int wgmma_variants = 256;

/// Device memory for the ClusterThrottle of the wgmma kernel.
struct ThrottleCounters {
  unsigned arrivals[4];
};

/// Selects one instantiation of the wmma and mma kernels.
struct WarpKernelChoice {
  bool wmma = false;
  std::size_t shape = 0;
  bool pipelined = true;
};

}  // namespace bitkin::grm_detail
