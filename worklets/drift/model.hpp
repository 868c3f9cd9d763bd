#pragma once

#include "worklets/random/draws.hpp"

#include <bitkin/worklets/drift/types.hpp>

namespace bitkin::drift_detail {

using namespace random_detail;

template <class Number>
struct Rates {
  Number cloning, a_to_b, b_to_a;
  /// Fitnesses, as shares of the largest.
  Number aa, ab, bb;
};

/// What a kernel needs of the options.
struct Model {
  std::uint64_t seed;
  Rates<std::uint64_t> chances;
  /// The same numbers.
  Rates<double> shares;

  BITKIN_INLINE bool mutates() const { return (chances.a_to_b | chances.b_to_a) != 0; }
};

Model model_of(DriftOptions const& options);

/// One generation of one replicate, about to be born.
struct Brood {
  GenotypeCounts parents;
  Index size;
  Index generation;
  Index replicate;
};

/// Each genotype's part in the choice of a parent.
struct Weights {
  double aa, ab, bb;

  BITKIN_INLINE Weights(Model const& model, GenotypeCounts const& parents)
      : aa(static_cast<double>(parents.aa) * model.shares.aa),
        ab(static_cast<double>(parents.ab) * model.shares.ab),
        bb(static_cast<double>(parents.bb) * model.shares.bb) {}

  BITKIN_INLINE double total() const { return aa + ab + bb; }
};

/// Generations that have one size.
struct Epoch {
  Range generations;
  Index organisms;
};

/// They cover generation 1 to the last.
std::vector<Epoch> epochs_of(DriftOptions const& options);

}  // namespace bitkin::drift_detail
