#pragma once

#include "worklets/genotype/memory_left.hpp"
#include "worklets/ld/correlation.hpp"

#include <memory>

namespace bitkin::ld_detail {

/// The signed r squared of a few variants, the rows, with each of the `width` variants that end with it.
struct Band {
  double* values = nullptr;
  Range rows;
  Index width = 0;
  /// Those of the variants from `first` to the last row.
  VariantTotals const* totals_from_first = nullptr;
  Index first = 0;

  BITKIN_INLINE double& operator()(Index row, Index column) const {
    return values[(row - rows.begin) * width + (column - row + width - 1)];
  }
  VariantTotals const& totals(Index variant) const { return totals_from_first[variant - first]; }
};

class BandEngine {
 public:
  virtual ~BandEngine() = default;

  /// The number of rows in a band.
  virtual Index height() const = 0;
  /// The band from this row, which is a multiple of 256 and does not fall. It is in host memory, and valid until the
  /// next call. Only the columns from starts[row] on need to be computed; all do if `starts` is empty.
  virtual Band compute(Index first_row, std::vector<std::int32_t> const& starts) = 0;
};

/// Both take their memory from `left`, and throw a MemoryError if it is too little.
std::unique_ptr<BandEngine> make_host_bands(GenotypeSource const& genotypes, Index width, GrmKernel kernel,
                                            genotype_detail::MemoryLeft& left);
std::unique_ptr<BandEngine> make_gpu_bands(GenotypeSource const& genotypes, Index width, Index min_height,
                                           DeviceChoice const& device, genotype_detail::MemoryLeft& left);

/// Writes the whole square to device memory.
void gpu_square(GenotypeSource const& genotypes, LdStatistic statistic, double* square, DeviceChoice const& device,
                genotype_detail::MemoryLeft& left);

}  // namespace bitkin::ld_detail
