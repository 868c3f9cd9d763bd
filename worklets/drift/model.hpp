#pragma once

#include "worklets/random/draws.hpp"

#include <bitkin/worklets/drift/types.hpp>

namespace bitkin::drift_detail {

using namespace random_detail;

template <class Number>
struct Rates {
  Number cloning, a_to_b, b_to_a;
  /// The fitnesses, relative to the largest.
  Number aa, ab, bb;
};

/// The options that the kernels need.
struct Model {
  std::uint64_t seed;
  Rates<std::uint64_t> fixed;
  /// The same rates in floating point.
  Rates<double> real;

  BITKIN_INLINE bool mutates() const { return (fixed.a_to_b | fixed.b_to_a) != 0; }
};

Model model_of(DriftOptions const& options);

/// The offspring of one generation of one replicate, before they are drawn.
struct Cohort {
  GenotypeCounts parents;
  Index size;
  Index generation;
  Index replicate;
};

/// Each genotype's weight in the choice of a parent: its count times its fitness.
struct Weights {
  double aa, ab, bb;

  BITKIN_INLINE Weights(Model const& model, GenotypeCounts const& parents)
      : aa(static_cast<double>(parents.aa) * model.real.aa),
        ab(static_cast<double>(parents.ab) * model.real.ab),
        bb(static_cast<double>(parents.bb) * model.real.bb) {}

  BITKIN_INLINE double total() const { return aa + ab + bb; }
};

/// Consecutive generations with the same population size.
struct Epoch {
  Range generations;
  Index organisms;
};

/// The epochs cover all generations from 1 to the last.
std::vector<Epoch> epochs_of(DriftOptions const& options);

}  // namespace bitkin::drift_detail
