#include "core/dense/blas.hpp"
#include "unittests/support/dosages.hpp"
#include "unittests/support/grm_reference.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/worklets/product.hpp>
#include <bitkin/worklets/reml.hpp>

#include <numeric>

namespace bitkin::test {
namespace {

using dense::OwnedMatrix;
using dense::transposed;
using Space = Kokkos::DefaultExecutionSpace;
using Vector = std::vector<double>;

RemlOptions with_solver(RemlSolver solver) {
  RemlOptions options;
  options.solver = solver;
  return options;
}

/// Its variance is about 1.
Vector trait_of(GenotypeSource const& genotypes, double heritability, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  Vector effects(genotypes.num_variants);
  Vector trait(genotypes.num_samples);
  for (Vector* const values : {&effects, &trait})
    std::generate(values->begin(), values->end(), [&] { return normal(random); });
  GenotypeOperator const z(Space(), genotypes);
  z.multiply(std::sqrt(heritability / z.summary().divisor), DenseBlock{effects.data(), false, z.num_variants()},
             std::sqrt(1 - heritability), DenseBlock{trait.data(), false, z.num_samples()});
  return trait;
}

/// Two covariates, one of them far from 0. Every `gap`-th sample has no phenotype.
RemlData data_of(Vector trait, Index gap) {
  RemlData data{std::move(trait), {{"age"}, {"sex"}}};
  for (Index s = 0; s < static_cast<Index>(data.phenotypes.size()); ++s) {
    data.covariates[0].values.push_back(2000 + static_cast<double>(s % 7));
    data.covariates[1].values.push_back(static_cast<double>(s % 2));
    data.phenotypes[s] += s % gap == 1 ? std::nan("") : 5 + 0.3 * static_cast<double>(s % 7);
  }
  return data;
}

OwnedMatrix product(dense::Factor const& a, dense::Factor const& b) {
  OwnedMatrix c(a.rows(), b.columns());
  dense::Blas().gemm(1, a, b, 0, c);
  return c;
}

/// The model from its definition. The matrices are squares of all samples.
struct Reference {
  Reference(std::vector<Vector> const& matrices, RemlData const& data, Vector const& variances) {
    std::vector<std::int32_t> const used = data.phenotyped();
    auto const n = static_cast<Index>(used.size());
    auto const all = static_cast<Index>(data.phenotypes.size());
    OwnedMatrix const x(n, static_cast<Index>(data.covariates.size()) + 1);
    OwnedMatrix const y(n, 1);
    OwnedMatrix const genetic(n, all);
    OwnedMatrix const p(n, n);
    for (Index i = 0; i < n; ++i) {
      y(i, 0) = data.phenotypes[used[i]];
      for (Index c = 0; c < x.columns; ++c) x(i, c) = c == 0 ? 1 : data.covariates[c - 1].values[used[i]];
      for (Index at = 0; at < all * static_cast<Index>(matrices.size()); ++at)
        genetic(i, at % all) += variances[at / all] * matrices[at / all][used[i] * all + at % all];
      for (Index j = 0; j < n; ++j) p(i, j) = genetic(i, used[j]) + (i == j ? variances.back() : 0);
    }
    dense::Blas const blas;
    log_likelihood = -blas.invert_small(p).value_or(std::nan("")) / 2;
    OwnedMatrix const solved = product(p, x);
    covariance = product(transposed(x), solved);
    log_likelihood -= blas.invert_small(covariance).value_or(std::nan("")) / 2;
    fixed = product(covariance, product(transposed(solved), y));
    blas.gemm(-1, product(solved, covariance), transposed(solved), 1, p);
    log_likelihood -= product(transposed(y), product(p, y))(0, 0) / 2;
    values = product(transposed(genetic), product(p, y));
    OwnedMatrix const projected = product(p, genetic);
    for (Index s = 0; s < all; ++s) {
      double variance = 0;
      for (std::size_t k = 0; k < matrices.size(); ++k) variance += variances[k] * matrices[k][s * all + s];
      reliabilities.push_back(std::inner_product(&genetic(0, s), &genetic(0, s) + n, &projected(0, s), 0.0) / variance);
    }
  }

  double log_likelihood = 0;
  OwnedMatrix fixed;
  OwnedMatrix covariance;
  OwnedMatrix values;
  Vector reliabilities;
};

Vector variances_of(RemlResult const& result) {
  Vector values(result.variances.size());
  std::transform(result.variances.begin(), result.variances.end(), values.begin(),
                 [](Estimate own) { return own.value; });
  return values;
}

/// The predictions follow from the variances, and for the exact solver those are a maximum.
void expect_fit(std::vector<Vector> const& matrices, RemlData const& data, RemlResult const& result) {
  Reference const reference(matrices, data, variances_of(result));
  bool const is_exact = result.solver == RemlSolver::exact;
  EXPECT_NEAR(result.log_likelihood, reference.log_likelihood, 1e-3 + 4 * result.log_likelihood_error);
  for (Index s = 0; s < reference.values.rows; ++s) {
    ASSERT_NEAR(result.breeding_values[s], reference.values(s, 0), 1e-4) << s;
    ASSERT_TRUE(is_exact ? std::abs(result.reliabilities[s] - reference.reliabilities[s]) < 1e-4
                         : std::isnan(result.reliabilities[s]));
  }
  for (Index c = 0; c < reference.fixed.rows; ++c) {
    double const error = std::sqrt(reference.covariance(c, c));
    EXPECT_NEAR(result.fixed_effects[c].value, reference.fixed(c, 0), 1e-3 * error);
    EXPECT_NEAR(result.fixed_effects[c].error, error, 1e-4 * error);
  }
  for (std::size_t k = 0; k < 2 * result.variances.size() && is_exact; ++k) {
    Vector moved = variances_of(result);
    moved[k / 2] += (k % 2 == 0 ? 0.02 : -0.02) * result.variances[k / 2].error;
    if (moved[k / 2] <= 0) continue;
    EXPECT_LT(Reference(matrices, data, moved).log_likelihood, reference.log_likelihood);
  }
}

std::vector<float> triangle_of(Vector const& square, Index side) {
  std::vector<float> triangle;
  for (Index i = 0; i < side; ++i) triangle.insert(triangle.end(), &square[i * side], &square[i * side + i + 1]);
  return triangle;
}

TEST(Reml, TheExactSolverFollowsTheDefinition) {
  for (auto const& [samples, gap] : {std::pair(61, 100), std::pair(397, 4)}) {
    Cohort const cohort(samples, 203, 0.01, samples);
    RemlData const data = data_of(trait_of(cohort.in_memory(), 0.5, 1), gap);
    expect_fit({cohort.reference(GrmMethod::gcta)}, data, reml(Space(), cohort.streamed(), data));
  }
}

TEST(Reml, PredictsManyUnphenotypedSamplesInBatches) {
  Cohort const cohort(2300, 40, 0, 1);
  RemlData data{trait_of(cohort.in_memory(), 0.6, 1)};
  for (Index s = 0; s < cohort.samples(); ++s) data.phenotypes[s] += s % 23 == 5 ? 0 : std::nan("");
  RemlResult const result = reml(Space(), cohort.in_memory(), data);
  expect_fit({square_of(cohort.in_memory(), {})}, data, result);
  Vector const again = predict(Space(), cohort.in_memory(), result);
  for (Index s = 0; s < cohort.samples(); ++s) ASSERT_NEAR(again[s], result.breeding_values[s], 1e-5);
}

TEST(Reml, TheIterativeSolverAgreesWithinItsMonteCarloError) {
  for (Index const samples : {30, 301}) {
    Cohort const cohort(samples, 250, 0, 2);
    RemlData const data = data_of(trait_of(cohort.in_memory(), 0.5, 4), 5);
    RemlResult const exact = reml(Space(), cohort.in_memory(), data);
    RemlResult const result = reml(Space(), cohort.in_memory(), data, with_solver(RemlSolver::iterative));
    expect_fit({cohort.reference(GrmMethod::gcta)}, data, result);
    EXPECT_NEAR(result.heritability.value, exact.heritability.value, 1e-9 + 4 * result.monte_carlo_error);
    EXPECT_NEAR(result.heritability.error / exact.heritability.error, 1, 0.1);
    EXPECT_LE(result.monte_carlo_error, result.heritability.error / 4);
    EXPECT_DOUBLE_EQ(result.null_log_likelihood, exact.null_log_likelihood);
  }
}

TEST(Reml, TakesDosagesAndAGivenHeritability) {
  Dosages const dosages(90, 120, 0, 1);
  RemlData const data = data_of(trait_of(dosages.source(), 0.5, 1), 6);
  RemlOptions options;
  options.heritability = 0.3;
  RemlResult const exact = reml(Space(), dosages.source(), data, options);
  options.solver = RemlSolver::iterative;
  RemlResult const result = reml(Space(), dosages.source(), data, options);
  expect_fit({square_of(dosages.source(), {})}, data, result);
  EXPECT_NEAR(exact.heritability.value, 0.3, 1e-12);
  EXPECT_NEAR(result.total.value, exact.total.value, 1e-5);
  for (Index v = 0; v < dosages.variants; ++v) EXPECT_NEAR(result.effects[v], exact.effects[v], 1e-5);
}

TEST(Reml, FitsSeveralStoredMatrices) {
  constexpr Index n = 200;
  std::vector<Vector> squares;
  std::vector<std::vector<float>> triangles;
  Vector trait(n);
  for (unsigned const k : {0, 1, 2}) {
    Cohort const cohort(n, 60, 0, k);
    triangles.push_back(triangle_of(squares.emplace_back(cohort.reference(GrmMethod::gcta)), n));
    Vector const own = trait_of(cohort.in_memory(), 0.3 * k, k);
    std::transform(own.begin(), own.end(), trait.begin(), trait.begin(), std::plus<>());
  }
  RemlData const data = data_of(trait, 9);
  auto const fit = [&](std::vector<float const*> const& some) { return reml_of_matrices(Space(), some, data); };
  RemlResult const result = fit({triangles[2].data(), triangles[1].data(), triangles[0].data()});
  expect_fit({squares[2], squares[1], squares[0]}, data, result);
  EXPECT_NEAR(result.null_log_likelihood, fit({triangles[1].data(), triangles[0].data()}).log_likelihood, 1e-6);
  EXPECT_TRUE(refuses("told apart", [&] { fit({triangles[1].data(), triangles[1].data()}); }));
  for (Index i = 0; i < n; ++i) triangles[0][triangle_size(i) + i] = -1e5;
  EXPECT_TRUE(refuses("indefinite", [&] { fit({triangles[0].data()}); }));
}

TEST(Reml, GivesEstimatesOnTheBoundary) {
  Cohort const cohort(150, 60, 0, 3);
  RemlData const without_noise{trait_of(cohort.in_memory(), 1, 1)};
  // This trait lacks the leading eigenvectors of G.
  Vector square = cohort.reference(GrmMethod::gcta);
  OwnedMatrix const vectors = dense::Blas().eigenpairs({square.data(), 150, 150}, 100).vectors;
  RemlData only_noise{Vector(150)};
  for (Index at = 20 * vectors.rows; at < 100 * vectors.rows; ++at) only_noise.phenotypes[at % 150] += vectors.data[at];
  for (RemlSolver const solver : {RemlSolver::exact, RemlSolver::iterative}) {
    RemlResult const all = reml(Space(), cohort.in_memory(), without_noise, with_solver(solver));
    EXPECT_EQ(all.is_on_boundary, (std::vector<bool>{false, true}));
    EXPECT_NEAR(all.breeding_values[7], without_noise.phenotypes[7], solver == RemlSolver::exact ? 1e-4 : 0.02);
    RemlResult const none = reml(Space(), cohort.in_memory(), only_noise, with_solver(solver));
    EXPECT_EQ(none.is_on_boundary, (std::vector<bool>{true, false}));
    EXPECT_NEAR(none.log_likelihood, none.null_log_likelihood, 1e-3);
  }
}

TEST(Reml, BothSolversAreUnbiasedAndTheirIntervalsCover) {
  Cohort const cohort(256, 200, 0.001, 1);
  for (RemlSolver const solver : {RemlSolver::exact, RemlSolver::iterative}) {
    double sum = 0;
    double squares = 0;
    int covered = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
      Estimate const found =
          reml(Space(), cohort.in_memory(), {trait_of(cohort.in_memory(), 0.4, seed)}, with_solver(solver))
              .heritability;
      sum += found.value - 0.4;
      squares += std::pow(found.value - 0.4, 2);
      covered += std::abs(found.value - 0.4) < 1.96 * found.error ? 1 : 0;
    }
    RecordProperty(fmt::format("solver{}", static_cast<int>(solver)),
                   fmt::format("bias {:.4f} (SE {:.4f}), covered {}", sum / 100, std::sqrt(squares) / 100, covered));
    EXPECT_LT(std::abs(sum), 3 * std::sqrt(squares));
    EXPECT_NEAR(covered, 95, 5);
  }
}

TEST(Reml, RefusesWhatItCannotFit) {
  Cohort const cohort(60, 50, 0, 1);
  RemlData const good = data_of(trait_of(cohort.in_memory(), 0.5, 1), 100);
  auto const refused = [&](char const* text, auto const& change) {
    RemlData data = good;
    RemlOptions options;
    change(data, options);
    return refuses<Error>(text, [&] { reml(Space(), cohort.in_memory(), data, options); });
  };
  EXPECT_TRUE(refused("trait is constant", [](RemlData& data, auto&) { data.phenotypes.assign(60, 0.1); }));
  EXPECT_TRUE(refused("sex is constant", [](RemlData& data, auto&) { data.covariates[1].values.assign(60, 2); }));
  EXPECT_TRUE(refused("twin repeats", [](RemlData& data, auto&) {
    data.covariates.push_back({"twin", data.covariates[0].values});
  }));
  EXPECT_TRUE(refused("explain all", [](RemlData& data, auto&) { data.covariates[0].values = data.phenotypes; }));
  EXPECT_TRUE(
      refused("only 5 samples", [](RemlData& data, auto&) { std::fill_n(data.phenotypes.begin(), 55, std::nan("")); }));
  EXPECT_TRUE(refused("too large", [](RemlData& data, auto&) { data.phenotypes[0] = HUGE_VAL; }));
  EXPECT_TRUE(refused("59 values", [](RemlData& data, auto&) { data.covariates[0].values.pop_back(); }));
  EXPECT_TRUE(refused("did not converge", [](auto&, RemlOptions& options) { options.max_iterations = 1; }));
  EXPECT_TRUE(refused("memory", [](auto&, RemlOptions& options) { options.host_memory = 1000; }));
}

}  // namespace

}  // namespace bitkin::test
