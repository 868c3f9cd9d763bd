#pragma once

#include "core/dense/matrix.hpp"
#include "worklets/grm/dosages/weights.hpp"
#include "worklets/grm/engine.hpp"

#include <memory>
#include <mutex>

namespace bitkin::grm_detail {

std::unique_ptr<Engine> make_host_dosage_engine(Task const& task);
std::unique_ptr<Engine> make_gpu_dosage_engine(Task const& task);

/// Reads dosages on the host, and computes their weights and the totals of a panel.
class DosageReader {
 public:
  explicit DosageReader(Task const& task) : task_(task) {}

  void start_panel(Range rows) {
    totals_ = {};
    panel_end_ = rows.end;
  }
  /// Several threads may call this at once.
  void read(Range variants, float* rows, DosageWeights* weights);
  Totals const& totals() const { return totals_; }

 private:
  DosageWeights weigh(Index variant, float const* row, Totals& totals) const;

  Task const& task_;
  Index panel_end_ = 0;
  std::mutex mutex_;
  Totals totals_;
};

/// Adds the chunk's Z Z' to a block that is on the diagonal or wholly below it.
template <class Blas>
void add_dosage_products(Blas const& blas, DosageChunk const& chunk, PanelSums const& sums, Block block) {
  block = {{block.rows.begin, padded_samples(block.rows.end)},
           {block.columns.begin, padded_samples(block.columns.end)}};
  dense::Matrix const z{chunk.z, padded_samples(chunk.num_samples), chunk.num_variants};
  // The sums are stored by rows, so BLAS sees their transpose.
  dense::Matrix const c{sums.dosage_sums + sums.cell(block.rows.begin, block.columns.begin), block.columns.size(),
                        block.rows.size(), sums.width()};
  if (block.columns.begin == block.rows.begin) return blas.syrk(1, z.with_rows(block.rows), 1, c);
  blas.gemm(1, z.with_rows(block.columns), dense::transposed(z.with_rows(block.rows)), 1, c);
}

}  // namespace bitkin::grm_detail
