#pragma once

#include "benchmarks/harness/cases.hpp"

#include <bitkin/core/any_space.hpp>

namespace bitkin::bench {

/// Random 32-bit keys; the value of pair i is i.
struct PairShape {
  Index pairs;
  Index keys;
  /// If set, key k has a probability roughly proportional to 1 / (k + 1). Otherwise keys are uniform.
  bool log_uniform = false;
};

enum class Grouper {
  group_by_key,
  /// OneToManyAssoc's zero, count, finalize and fill.
  random_access,
  /// Three plain kernels: atomic count, scan, atomic fill.
  atomics,
  /// CUB's radix sort, then offsets by a binary search for each key or by comparing neighbouring pairs.
  sort_and_search,
  sort_and_compare,
  stable_sort,
  /// These two only count.
  team_counters,
  atomic_counters,
};

Trial grouping_trial(AnySpace const& space, PairShape const& shape, Grouper grouper);

}  // namespace bitkin::bench
