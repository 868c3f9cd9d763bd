#pragma once

#include "worklets/grm/buffers.hpp"

namespace bitkin::grm_detail {

/// Sums a term for each of some variants, chosen by each sample's code, into u or D.
class SimdGather {
 public:
  SimdGather(SimdKernel const& kernel, SimdBuffers const& buffers, int threads)
      : kernel_(kernel), buffers_(buffers), threads_(threads) {}

  void add_sample_terms(WeightedChunk const& chunk);

  /// Finds the calls to gather: the missing ones if the plane is missing_plane, and otherwise those of `terms`. The
  /// chunk may have a list.
  void prepare(WeightedChunk const& chunk, CarrierTerms const& terms);
  /// Adds the terms of the prepared calls to these rows of the panel.
  void add(Range rows) const;

 private:
  template <class TermOf>
  void fill_tables(TermOf const& term_of);
  void add_block(Block const& block) const;
  std::uint32_t* calls_of(Index sample) const { return buffers_.gathered + sample * ceil_div(chunk_.num_variants, 32); }

  SimdKernel const& kernel_;
  SimdBuffers const& buffers_;
  int threads_;
  WeightedChunk chunk_;
  TermTables tables_{};
};

}  // namespace bitkin::grm_detail
