#pragma once

// A brood's counts, from one thread.

#include "worklets/drift/matings.hpp"
#include "worklets/random/binomial.hpp"

namespace bitkin::drift_detail {

struct ByCounts {
  static constexpr char const* label = "bitkin::drift::counts";

  static BITKIN_INLINE GenotypeCounts breed(Model const& model, Brood const& brood) {
    Weights const parents(model, brood.parents);
    if (parents.total() == 0) return {};
    if (!model.mutates() && parents.ab + parents.bb == 0) return {brood.size, 0, 0};
    if (!model.mutates() && parents.aa + parents.ab == 0) return {0, 0, brood.size};
    // Only sums and products, so that a rare genotype keeps its digits. These add up to total^2.
    double const p = parents.aa + parents.ab / 2;
    double const q = parents.bb + parents.ab / 2;
    double const cloned = model.shares.cloning * parents.total();
    double const mated = 1 - model.shares.cloning;
    double const aa = cloned * parents.aa + mated * p * p;
    double const ab = cloned * parents.ab + mated * 2 * p * q;
    double const bb = cloned * parents.bb + mated * q * q;

    double const u = model.shares.a_to_b;
    double const v = model.shares.b_to_a;
    double const new_aa = aa * (1 - u) * (1 - u) + ab * (1 - u) * v + bb * v * v;
    double const new_ab = 2 * aa * u * (1 - u) + ab * ((1 - u) * (1 - v) + u * v) + 2 * bb * v * (1 - v);
    double const new_bb = aa * u * u + ab * u * (1 - v) + bb * (1 - v) * (1 - v);

    PhiloxStream stream = Draws{model.seed, brood.generation}.stream(Purpose::binomials, 0, brood.replicate);
    Index const born_aa = draw_binomial(brood.size, new_aa, new_ab + new_bb, stream);
    Index const born_ab = draw_binomial(brood.size - born_aa, new_ab, new_bb, stream);
    return {born_aa, born_ab, brood.size - born_aa - born_ab};
  }
};

/// For broods that one Tally holds.
struct ByIndividuals {
  static constexpr char const* label = "bitkin::drift::individuals";

  static BITKIN_INLINE GenotypeCounts breed(Model const& model, Brood const& brood) {
    Matings const matings(model, brood);
    if (!matings.fertile()) return {};
#ifdef BITKIN_ON_DEVICE
    Range const all{0, matings.pairs()};
    Tally const tally = matings.mutates() ? matings.settle<true>(all, 1) : matings.settle<false>(all, 1);
#else
    Tally const tally = tally_on_core(matings, {0, matings.pairs()});
#endif
    return matings.counts(aa_in(tally), ab_in(tally));
  }
};

}  // namespace bitkin::drift_detail
