#include "worklets/drift/matings.hpp"

namespace bitkin::drift_detail {
namespace {

template <bool mutates>
[[gnu::always_inline, gnu::flatten]] inline Tally tally_in_batches(Matings const& matings, Range pairs) {
  // One doubt has its whole batch settled pair by pair.
  constexpr Index batch_pairs = 128;
  Tally sum = 0;
  for (Index first = pairs.begin; first < pairs.end; first += batch_pairs) {
    Index const end = min(first + batch_pairs, pairs.end);
    Born born;
    Nearest nearest;
    for (Index pair = first; pair < end; ++pair) matings.guess<mutates>(pair, born, nearest);
    bool const doubt = matings.in_doubt(nearest) || end > matings.whole_pairs();
    sum += doubt ? matings.settle<mutates>({first, end}, 1) : born.tally();
  }
  return sum;
}

}  // namespace

// Not local to the file, or Clang would leave out the constructors that it calls.
#ifdef __x86_64__
[[gnu::target_clones("avx512f", "avx2", "default")]]
#endif
Tally
tally_with_vectors(Matings const& matings, Range pairs) {
  return matings.mutates() ? tally_in_batches<true>(matings, pairs) : tally_in_batches<false>(matings, pairs);
}

Tally tally_on_core(Matings const& matings, Range pairs) { return tally_with_vectors(matings, pairs); }

}  // namespace bitkin::drift_detail
