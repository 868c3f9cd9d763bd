#include "worklets/ld/pair_kernel.hpp"

namespace bitkin::ld_detail {

PairCounts count_pair_popcnt(PlaneBlock const* a, PlaneBlock const* b, Index blocks, bool with_missing) {
  return count_pair(a, b, blocks, with_missing);
}

}  // namespace bitkin::ld_detail
