#include "unittests/support/grm_reference.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/worklets/derived_grm.hpp>
#include <bitkin/worklets/grm.hpp>

#include <cmath>

namespace bitkin::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;

class DerivedKernel : public Kernel {};

/// The mean over shared calls of code(sample, call, p) products. A sample has `copies` alleles in a frequency.
template <class Copies, class Code>
void expect_matrix(Cohort const& cohort, std::vector<double> const& square, Copies const& copies, Code const& code) {
  Index const n = cohort.samples();
  std::vector<double> frequencies(cohort.variants());
  for (Index v = 0; v < cohort.variants(); ++v) {
    double alleles = 0;
    for (Index s = 0; s < n; ++s) {
      frequencies[v] += cohort.call(s, v) == missing_call ? 0 : cohort.call(s, v) * copies(s) / 2.0;
      alleles += cohort.call(s, v) == missing_call ? 0 : copies(s);
    }
    frequencies[v] /= std::max(alleles, 1.0);
  }
  for (Index at = 0; at < n * n; at += at % (n + 1) == n ? 1 : 1 + at % 23) {
    double sum = 0;
    double count = 0;
    for (Index v = 0; v < cohort.variants(); ++v) {
      int const x = cohort.call(at / n, v);
      int const y = cohort.call(at % n, v);
      if (x == missing_call || y == missing_call || frequencies[v] == 0 || frequencies[v] == 1) continue;
      sum += code(at / n, x, frequencies[v]) * code(at % n, y, frequencies[v]);
      ++count;
    }
    ASSERT_NEAR(square[at], sum / std::max(count, 1.0), 2e-6) << at / n << ' ' << at % n;
  }
}

TEST_P(DerivedKernel, DominanceAndXFollowGcta) {
  for (auto const& [samples, variants, missing] : {std::tuple(3, 5, 0.0), {70, 1300, 0.3}, {290, 333, 0.02}}) {
    Cohort const cohort(samples, variants, missing, 1);
    std::vector<double> square;
    dominance_grm(Space(), cohort.streamed(), into_square(square, samples), options(GrmMethod::gcta));
    expect_matrix(
        cohort, square, [](Index) { return 2; },
        [](Index, int x, double p) {
          return ((x == 0 ? 0 : x == 1 ? 2 * p : 4 * p - 2) - 2 * p * p) / (2 * p * (1 - p));
        });
    std::vector<bool> is_male(samples);
    for (Index s = 0; s < samples; s += 3) is_male[s] = true;
    x_grm(Space(), cohort.in_memory(), is_male, DosageCompensation::none, into_square(square, samples),
          options(GrmMethod::gcta));
    expect_matrix(
        cohort, square, [&](Index s) { return is_male[s] ? 1 : 2; },
        [&](Index s, int x, double p) { return (x - 2 * p) / std::sqrt(2 * p * (1 - p)) * (is_male[s] ? 0.5 : 1); });
  }
}

INSTANTIATE_TEST_SUITE_P(On, DerivedKernel, testing::ValuesIn(grm_kernels()),
                         [](auto const& test) { return test.param.name; });

TEST(Loco, EachMatrixIsThatOfTheOtherChromosomes) {
  Cohort cohort(600, 90, 0.1, 1);
  std::vector<int> chromosomes(cohort.variants());
  for (Index v = 0; v < cohort.variants(); ++v) {
    chromosomes[v] = v % 9 == 0 ? 2 : v < 8 ? 0 : 1;
    for (Index s = 0; s < cohort.samples() && chromosomes[v] == 0; ++s) cohort.set(s, v, 2);
    if (chromosomes[v] != 1) cohort.set(5, v, missing_call);
  }
  for (GrmMethod const method :
       {GrmMethod::raw, GrmMethod::centered, GrmMethod::vanraden, GrmMethod::gcta, GrmMethod::plink}) {
    std::vector<std::vector<double>> squares(3);
    std::vector<GrmOutput> outputs;
    outputs.reserve(squares.size());
    for (std::vector<double>& square : squares) outputs.push_back(into_square(square, cohort.samples()));
    GrmOptions options(method);
    options.panel_seconds = 1e-9;
    for (Range const rows : {Range{0, 70}, Range{70, 600}}) {
      options.rows = rows;
      EXPECT_EQ(loco_grm(Space(), cohort.in_memory(), chromosomes, outputs, options).rows.end, rows.end);
    }
    for (int c = 0; c < 3; ++c) {
      std::vector<std::int32_t> others;
      for (std::int32_t v = 0; v < cohort.variants(); ++v) {
        if (chromosomes[v] != c) others.push_back(v);
      }
      std::vector<double> const expected = square_of(with_variants(cohort.in_memory(), others), GrmOptions(method));
      for (std::size_t at = 0; at < expected.size(); ++at)
        ASSERT_TRUE(std::isnan(expected[at]) ? std::isnan(squares[c][at])
                                             : std::abs(squares[c][at] - expected[at]) < 1e-9)
            << at;
    }
  }
}

}  // namespace

}  // namespace bitkin::test
