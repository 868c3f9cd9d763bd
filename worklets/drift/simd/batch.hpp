#pragma once

#include "worklets/drift/matings.hpp"

namespace bitkin::drift_detail {

/// Consecutive pairs of offspring, whose counters differ only in their first word.
struct PairBatch {
  Thresholds<std::uint32_t> digits;
  bool mutates;
  std::uint64_t key;
  /// The counters of the first pair.
  PhiloxWords mating;
  PhiloxWords mutation;
  int pairs;
};

struct BatchCounts {
  OffspringCounts offspring;
  MinGaps gaps;
};

/// Matings::add_pair_fast for each pair of the batch. The gaps may include a few pairs past its end.
using CountBatch = BatchCounts(PairBatch const&);
CountBatch count_batch_avx2;
CountBatch count_batch_avx512;

/// count_on_host with this kernel.
PackedCounts count_in_batches(Matings const& matings, Range pairs, CountBatch* kernel);

}  // namespace bitkin::drift_detail
