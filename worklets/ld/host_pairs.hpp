#pragma once

#include "worklets/ld/correlation.hpp"
#include "worklets/ld/pair_kernel.hpp"

namespace bitkin::ld_detail {

/// The planes of the most recent variants, from which any pair is computed on demand.
class HostPairs {
 public:
  /// It holds at least `window` variants.
  HostPairs(GenotypeSource const& genotypes, Index window, GrmKernel kernel, int threads);
  static Index bytes(Index num_samples, Index window);

  /// Makes these variants available. Neither end may be lower than in the call before.
  void prepare(Range variants);

  VariantTotals const& totals(Index variant) const { return totals_[slot_of(variant)]; }

  double signed_r2(Index i, Index j) const {
    VariantTotals const& a = totals(i);
    VariantTotals const& b = totals(j);
    PairCounts const counts = kernel_(planes_of(i), planes_of(j), blocks_, a.missing + b.missing > 0);
    // The calls are coded -1, 0 and 1.
    Index const samples = genotypes_.num_samples;
    Index const xx = samples - a.missing - a.heterozygous - counts.homozygous_a;
    Index const yy = samples - b.missing - b.heterozygous - counts.homozygous_b;
    return PairSums{samples - a.missing - b.missing + counts.both_missing,
                    2 * (a.homozygous - counts.two_copies_a) - xx,
                    2 * (b.homozygous - counts.two_copies_b) - yy,
                    xx,
                    yy,
                    counts.both_homozygous - 2 * counts.opposite}
        .signed_r2();
  }

 private:
  Index slot_of(Index variant) const { return variant & (static_cast<Index>(totals_.size()) - 1); }
  PlaneBlock const* planes_of(Index variant) const { return &planes_[slot_of(variant) * blocks_]; }
  void split(Index variant, std::uint64_t const* row);

  GenotypeSource const& genotypes_;
  PairKernel kernel_;
  int threads_;
  Index blocks_;
  Index end_ = 0;
  /// Both are rings, whose size is a power of two.
  std::vector<VariantTotals> totals_;
  std::vector<PlaneBlock> planes_;
};

}  // namespace bitkin::ld_detail
