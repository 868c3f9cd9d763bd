#pragma once

// The two engines in the form in which a single thread draws a whole cohort.

#include "worklets/drift/matings.hpp"
#include "worklets/random/binomial.hpp"

namespace bitkin::drift_detail {

struct ByCounts {
  static constexpr char const* label = "bitkin::drift::counts";

  static BITKIN_INLINE GenotypeCounts breed(Model const& model, Cohort const& cohort) {
    Weights const parents(model, cohort.parents);
    if (parents.total() == 0) return {};
    if (!model.mutates() && parents.ab + parents.bb == 0) return {cohort.size, 0, 0};
    if (!model.mutates() && parents.aa + parents.ab == 0) return {0, 0, cohort.size};
    // These weights add up to total^2. They avoid subtraction, so a rare genotype loses no precision to cancellation.
    double const p = parents.aa + parents.ab / 2;
    double const q = parents.bb + parents.ab / 2;
    double const cloned = model.real.cloning * parents.total();
    double const mated = 1 - model.real.cloning;
    double const aa = cloned * parents.aa + mated * p * p;
    double const ab = cloned * parents.ab + mated * 2 * p * q;
    double const bb = cloned * parents.bb + mated * q * q;

    double const u = model.real.a_to_b;
    double const v = model.real.b_to_a;
    double const new_aa = aa * (1 - u) * (1 - u) + ab * (1 - u) * v + bb * v * v;
    double const new_ab = 2 * aa * u * (1 - u) + ab * ((1 - u) * (1 - v) + u * v) + 2 * bb * v * (1 - v);
    double const new_bb = aa * u * u + ab * u * (1 - v) + bb * (1 - v) * (1 - v);

    PhiloxStream stream = Draws{model.seed, cohort.generation}.stream(Purpose::binomials, 0, cohort.replicate);
    Index const num_aa = draw_binomial(cohort.size, new_aa, new_ab + new_bb, stream);
    Index const num_ab = draw_binomial(cohort.size - num_aa, new_ab, new_bb, stream);
    return {num_aa, num_ab, cohort.size - num_aa - num_ab};
  }
};

/// Requires a cohort of at most max_packed_pairs pairs.
struct ByIndividuals {
  static constexpr char const* label = "bitkin::drift::individuals";

  static BITKIN_INLINE GenotypeCounts breed(Model const& model, Cohort const& cohort) {
    Matings const matings(model, cohort);
    if (!matings.fertile()) return {};
#ifdef BITKIN_ON_DEVICE
    Range const all{0, matings.pairs()};
    PackedCounts const packed =
        matings.mutates() ? matings.count_offspring<true>(all, 1) : matings.count_offspring<false>(all, 1);
#else
    PackedCounts const packed = count_on_host(matings, {0, matings.pairs()});
#endif
    return matings.counts(aa_in(packed), ab_in(packed));
  }
};

}  // namespace bitkin::drift_detail
