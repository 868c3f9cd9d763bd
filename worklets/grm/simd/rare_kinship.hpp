#pragma once

// KING's counts at rare variants, from lists of the calls that are not the major homozygote. A pair with at most one
// such call adds what follows from each sample's own numbers of them, in PanelSums::listed_calls. Only pairs with two
// of them are visited, to correct that.

#include "worklets/grm/arithmetic.hpp"

#include <vector>

namespace bitkin::grm_detail {

class RareKinship {
 public:
  /// `memory` holds at least a byte for every eight calls of the chunk's first sums.width() samples.
  RareKinship(Chunk const& chunk, PanelSums const& sums, void* memory);

  /// Lists the variant's calls if they are few enough. `counts` covers the samples up to the panel's last row. Several
  /// threads may call this, for different variants.
  void consider(Index variant, AlleleCounts const& counts);
  bool is_listed(Index variant) const { return sizes_[variant] >= 0; }

  /// Adds the listed variants to the whole panel. They must also be added to Totals::complete.
  void add(int threads) const;

 private:
  void add_rows(Range rows) const;

  Chunk const& chunk_;
  PanelSums const& sums_;
  /// The length of each variant's list. Beyond it, visiting the pairs costs more than six products of planes.
  Index capacity_;
  /// Each call is 4 times its sample plus its code, for the minor allele.
  std::uint32_t* calls_;
  std::vector<std::int32_t> sizes_;
};

}  // namespace bitkin::grm_detail
