#include "core/dense/blas.hpp"
#include "unittests/support/dosages.hpp"
#include "unittests/support/grm_reference.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/worklets/pca.hpp>
#include <bitkin/worklets/product.hpp>

#include <numeric>

namespace bitkin::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;

PcaOptions with_components(Index components) {
  PcaOptions options;
  options.components = components;
  return options;
}

/// Sample s belongs to population s % 3, and each population has lost the counted allele at a third of the variants.
Cohort with_populations(Index samples, Index variants, double missing_rate) {
  Cohort cohort(samples, variants, missing_rate, 1);
  for (Index v = 0; v < variants; ++v) {
    for (Index s = v % 7 % 3; s < samples; s += 3)
      cohort.set(s, v, cohort.call(s, v) == missing_call ? missing_call : 0);
  }
  return cohort;
}

/// Z Z' / M from the formula, where x is negative or NaN for a missing call.
template <class X>
dense::OwnedMatrix matrix_of(Index samples, Index variants, X const& x) {
  dense::OwnedMatrix z(samples, variants);
  double polymorphic = 0;
  for (Index v = 0; v < variants; ++v) {
    double sum = 0;
    double calls = 0;
    for (Index s = 0; s < samples; ++s) {
      sum += x(s, v) >= 0 ? x(s, v) : 0;
      calls += x(s, v) >= 0 ? 1 : 0;
    }
    if (sum == 0 || sum == 2 * calls) continue;
    ++polymorphic;
    for (Index s = 0; s < samples; ++s)
      z(s, v) = x(s, v) >= 0 ? (x(s, v) - sum / calls) / std::sqrt(sum / calls * (1 - sum / calls / 2)) : 0;
  }
  dense::OwnedMatrix g(samples, samples);
  dense::Blas().gemm(1 / polymorphic, z, dense::transposed(z), 0, g);
  return g;
}

dense::OwnedMatrix matrix_of(Cohort const& cohort) {
  return matrix_of(cohort.samples(), cohort.variants(),
                   [&](Index s, Index v) { return static_cast<double>(cohort.call(s, v)); });
}

void expect_components_of(dense::Matrix const& g, PcaResult const& result) {
  Index const n = g.rows;
  std::vector<double> const values = dense::Blas().eigenpairs(g, result.components).values;
  double trace = 0;
  for (Index s = 0; s < n; ++s) trace += g(s, s);
  EXPECT_NEAR(result.trace, trace, 1e-6 * trace);
  for (Index c = 0; c < result.components; ++c) {
    double const* const u = &result.coordinates[c * n];
    EXPECT_NEAR(result.eigenvalues[c], values[c], 1e-6 * values[0]);
    double square = 0;
    for (Index s = 0; s < n; ++s) square += std::pow(std::inner_product(u, u + n, &g(0, s), 0.0) - values[c] * u[s], 2);
    EXPECT_LE(std::sqrt(square), 1e-6 * values[0]);
    EXPECT_GE(*std::max_element(u, u + n), -*std::min_element(u, u + n) * (1 - 1e-5));
    for (Index other = 0; other <= c; ++other)
      EXPECT_NEAR(std::inner_product(u, u + n, &result.coordinates[other * n], 0.0), other == c ? 1 : 0, 1e-9);
  }
}

TEST(Pca, AgreesWithTheDenseMatrixOnEveryRoute) {
  for (auto const& [samples, variants, components] :
       {std::tuple{2, 30, 1}, {40, 100, 39}, {500, 200, 10}, {1100, 30, 12}, {1100, 400, 4}}) {
    Cohort const cohort = with_populations(samples, variants, samples > 2 ? 0.05 : 0);
    PcaResult const result = pca(Space(), cohort.streamed(), with_components(components));
    EXPECT_TRUE(samples < 1100 || !result.is_direct);
    EXPECT_TRUE(samples != 500 || result.is_direct);
    expect_components_of(matrix_of(cohort), result);
  }
}

TEST(Pca, RestartsWithoutStructureAndRepeatsItsBytes) {
  Cohort const cohort(1030, 1500, 0.01, 2);
  PcaOptions options = with_components(5);
  double progress = 0;
  options.progress = [&](double share) { EXPECT_GE(share, std::exchange(progress, share)); };
  PcaResult const result = pca(Space(), cohort.in_memory(), options);
  EXPECT_GT(progress, 0.5);
  expect_components_of(matrix_of(cohort), result);
  options = with_components(5);
  options.threads = 1;
  options.device = GrmDevice::cpu;
  EXPECT_TRUE(same_bytes(pca(Space(), cohort.in_memory(), options).coordinates, result.coordinates));
  options.host_memory = 2500000;
  PcaResult const restarted = pca(Space(), cohort.in_memory(), options);
  EXPECT_GT(restarted.iterations, result.iterations);
  expect_components_of(matrix_of(cohort), restarted);
  options.host_memory = 500000;
  EXPECT_THROW(pca(Space(), cohort.in_memory(), options), MemoryError);
}

TEST(Pca, FindsRepeatedEigenvaluesAndRefusesThoseBeyondTheRank) {
  // Five clones of equal size, each with a variant of its own, and a sample without calls.
  Cohort cohort(1101, 6, 0, 3);
  for (Index at = 0; at < 6 * Index{1101}; ++at)
    cohort.set(at / 6, at % 6, at / 6 == 1100 ? missing_call : at / 6 % 5 == at % 6 ? 2 : 0);
  PcaResult const result = pca(Space(), cohort.in_memory(), with_components(4));
  expect_components_of(matrix_of(cohort), result);
  EXPECT_EQ(result.samples_at_origin, std::vector<Index>{1100});
  EXPECT_EQ(result.polymorphic_variants, 5);
  for (Index const components : {0, 5, 6, 1001})
    EXPECT_THROW(pca(Space(), cohort.in_memory(), with_components(components)), InputError);
  EXPECT_THROW(pca(Space(), with_variants(cohort.in_memory(), {5}), with_components(1)), InputError);
}

TEST(Pca, TakesDosagesAndStoredMatrices) {
  Dosages const data(1050, 120, 0.05, 4);
  dense::OwnedMatrix const g = matrix_of(1050, 120, [&](Index s, Index v) { return data.at(s, v); });
  expect_components_of(g, pca(Space(), data.source(), with_components(3)));
  std::vector<float> triangle;
  for (Index i = 0; i < 1050; ++i) triangle.insert(triangle.end(), &g(0, i), &g(0, i) + i + 1);
  expect_components_of(g, pca_of_matrix(triangle.data(), 1050, with_components(3)));
  triangle[7] = std::nanf("");
  EXPECT_THROW(pca_of_matrix(triangle.data(), 1050), InputError);
}

TEST(Projection, GivesReferenceSamplesTheirCoordinatesWithEitherAllele) {
  Cohort const cohort = with_populations(90, 300, 0);
  PcaResult const reference = pca(Space(), cohort.in_memory(), with_components(4));
  Cohort changed(7, 300, 0, 5);
  std::vector<VariantMatch> matches;
  for (Index v = 0; v < 300; ++v) {
    matches.push_back({299 - v, v % 2 == 0});
    for (Index s = 0; s < 7; ++s) changed.set(s, v, v % 2 == 0 ? 2 - cohort.call(s, 299 - v) : cohort.call(s, 299 - v));
  }
  PcaProjection const placed = project(Space(), changed.streamed(), reference, matches);
  for (Index at = 0; at < 28; ++at)
    EXPECT_NEAR(placed.coordinate(at / 4, at % 4), reference.coordinate(at / 4, at % 4), 1e-6);
  EXPECT_THROW(project(Space(), with_variants(changed.streamed(), {1}), reference), InputError);
}

TEST(Projection, CorrectsAbsentVariantsAndMissingCallsAlike) {
  Cohort cohort = with_populations(90, 3000, 0);
  PcaResult const reference = pca(Space(), cohort.in_memory(), with_components(2));
  std::vector<std::int32_t> kept(1000);
  std::iota(kept.begin(), kept.end(), 0);
  std::vector<VariantMatch> matches(1000);
  for (Index v = 0; v < 1000; ++v) matches[v] = {v};
  PcaProjection const without_variants = project(Space(), with_variants(cohort.in_memory(), kept), reference, matches);
  for (Index at = 0; at < 90 * Index{3000}; ++at) {
    if (at % 3000 >= 1000 || at / 3000 == 89) cohort.set(at / 3000, at % 3000, missing_call);
  }
  GenotypeSource as_dosages = cohort.in_memory();
  as_dosages.read_dosages = [&](Range some, float* rows) { read_dosage_rows(cohort.in_memory(), some, rows); };
  for (GenotypeSource const& source : {cohort.in_memory(), as_dosages}) {
    PcaProjection const without_calls = project(Space(), source, reference);
    EXPECT_TRUE(std::isnan(without_calls.coordinate(89, 0)) && without_calls.calls[89] == 0 &&
                without_calls.calls[0] == 1000);
    for (Index c = 0; c < 2; ++c) {
      double slope = 0;
      for (Index s = 0; s < 89; ++s) {
        EXPECT_NEAR(without_calls.coordinate(s, c), without_variants.coordinate(s, c), 1e-8);
        slope += without_calls.coordinate(s, c) * reference.coordinate(s, c);
      }
      EXPECT_NEAR(slope, 1, 0.05);
    }
  }
}

}  // namespace
}  // namespace bitkin::test
