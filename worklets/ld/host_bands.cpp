#include "worklets/ld/band.hpp"
#include "worklets/ld/host_pairs.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

namespace bitkin::ld_detail {
namespace {

constexpr Index band_height = 256;

class HostBands final : public BandEngine {
 public:
  HostBands(GenotypeSource const& genotypes, Index width, GrmKernel kernel, int threads)
      : num_variants_(genotypes.num_variants),
        width_(width),
        threads_(threads),
        pairs_(genotypes, width + band_height, kernel, threads),
        values_(band_height * width) {}

  Index height() const override { return band_height; }

  Band compute(Index first_row, std::vector<std::int32_t> const& starts) override {
    Band const band{values_.data(), {first_row, min(first_row + band_height, num_variants_)}, width_};
    auto const start = [&](Index row) { return starts.empty() ? max(row - width_ + 1, 0) : starts[row]; };
    pairs_.prepare({start(first_row), band.rows.end});
    // A few rows stay in the cache while the columns pass by.
    for_each_piece(band.rows, 8, threads_, [&](Range rows) {
      for (Index column = start(rows.begin); column < rows.end; ++column) {
        for (Index row = max(rows.begin, column); row < rows.end && start(row) <= column; ++row)
          band(row, column) = pairs_.signed_r2(column, row);
      }
    });
    return band;
  }

 private:
  Index num_variants_;
  Index width_;
  int threads_;
  HostPairs pairs_;
  std::vector<double> values_;
};

}  // namespace

std::unique_ptr<BandEngine> make_host_bands(GenotypeSource const& genotypes, Index width, GrmKernel kernel,
                                            genotype_detail::MemoryLeft& left) {
  left.take(-1,
            HostPairs::bytes(genotypes.num_samples, width + band_height) + band_height * width * Index{sizeof(double)});
  left.check();
  return std::make_unique<HostBands>(genotypes, width, kernel, left.threads);
}

}  // namespace bitkin::ld_detail
