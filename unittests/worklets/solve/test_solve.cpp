#include "unittests/support/sparse_views.hpp"

#include <bitkin/worklets/genomes.hpp>
#include <bitkin/worklets/solve.hpp>

#include <cmath>

namespace bitkin::test {
namespace {

using Numbers = std::vector<double>;

/// A tridiagonal matrix whose diagonal spans three orders of magnitude.
SparseEntries badly_scaled(int size) {
  auto const scale = [](int row) { return std::pow(32.0, std::fmod(0.618 * row, 1)); };
  SparseEntries a{size, size};
  for (int row = 0; row < size; ++row) {
    for (int column = std::max(row - 1, 0); column < std::min(row + 2, size); ++column)
      a.add(row, column, (row == column ? 3 : -1) * scale(row) * scale(column));
  }
  return a;
}

Numbers sines(Index size) {
  Numbers numbers(size);
  for (Index i = 0; i < size; ++i) numbers[i] = std::sin(i + 1);
  return numbers;
}

double relative_error(Numbers const& found, Numbers const& expected) {
  double errors = 0;
  for (std::size_t i = 0; i < found.size(); ++i) errors += std::pow(found[i] - expected[i], 2);
  return std::sqrt(errors / std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0));
}

class Solve : public OnDefaultSpaces {};

TEST_P(Solve, ReachesItsToleranceAndGainsFromJacobi) {
  for (int const size : {1, 33, 9001}) {
    SparseEntries const a = badly_scaled(size);
    Numbers const b = sines(size);
    on_space([&](auto const& space) {
      auto const csr = users_csr<double>(space, a);
      SpmvPlan const plan(space, csr);
      SolveOptions const options{0.5, 2, 1e-10};
      auto const x = view_on<double>(space, Numbers(size, std::nan("")));
      auto const solve = [&](auto const& preconditioner) {
        SolveSummary const summary =
            conjugate_gradients(space, plan, view_on<double>(space, b), x, options, preconditioner);
        Numbers const found = values_in(space, x);
        EXPECT_LE(relative_error(reference_product(2, a, found, 0.5, found), b), 1.01e-10);
        return summary.iterations;
      };
      Index const plain = solve(nullptr);
      EXPECT_LE(solve(Jacobi(space, csr, options)), size > 100 ? plain / 4 : plain);
    });
  }
}

TEST_P(Solve, TakesSeveralColumnsInFloat) {
  SparseEntries const a = badly_scaled(100);
  Numbers b = sines(300);
  std::fill_n(b.begin() + 100, 100, 0);
  on_space([&](auto const& space) {
    using Block = Kokkos::View<float**, Kokkos::LayoutLeft, typename std::decay_t<decltype(space)>::memory_space>;
    auto const csr = users_csr<float>(space, a);
    auto const from = view_on<float>(space, b);
    Block const x("test::x", 100, 3);
    conjugate_gradients(space, SpmvPlan(space, csr), Block(from.data(), 100, 3), x, {}, Jacobi(space, csr));
    Numbers const all = values_in(space, x);
    auto const column = [](Numbers const& of, Index c) {
      return Numbers(of.begin() + 100 * c, of.begin() + 100 * (c + 1));
    };
    EXPECT_EQ(column(all, 1), Numbers(100));
    for (int const c : {0, 2})
      EXPECT_LE(relative_error(reference_product(1, a, column(all, c), 0, Numbers(100)), column(b, c)), 2e-4);
  });
}

TEST_P(Solve, TakesPackedGenotypes) {
  on_space([&](auto const& space) {
    Population const herd(space, GeneticMap::uniform(301, 2, 2), 77, Numbers(301, 0.3), {});
    GenotypeOperator const z(space, herd.genotypes());
    auto const b = view_on<double>(space, sines(77));
    auto const x = view_on<double>(space, Numbers(77));
    conjugate_gradients(space, z, b, x, {0.25});
    auto const image = view_on<double>(space, values_in(space, x));
    z.multiply_grm(1, x, 0.25, image);
    EXPECT_LE(relative_error(values_in(space, image), sines(77)), 1.01e-8);
  });
}

TEST_P(Solve, FailsRatherThanReturnAWrongAnswer) {
  on_space([&](auto const& space) {
    SpmvPlan const plan(space, users_csr<double>(space, badly_scaled(50)));
    auto const b = view_on<double>(space, sines(50));
    auto const x = view_on<double>(space, Numbers(50));
    auto const with = [&](SolveOptions const& options) {
      return [&, options] { conjugate_gradients(space, plan, b, x, options); };
    };
    EXPECT_TRUE(refuses<ConvergenceError>("not positive definite", with({-1000})));
    EXPECT_TRUE(refuses<ConvergenceError>("after 3 iterations", with({0, 1, 1e-8, 3})));
    EXPECT_TRUE(refuses<ConvergenceError>("rounding errors", with({0, 1, 1e-20})));
    EXPECT_TRUE(refuses("overlap", [&] { conjugate_gradients(space, plan, x, x); }));
    EXPECT_TRUE(refuses(
        "NaN", [&] { conjugate_gradients(space, plan, view_on<double>(space, Numbers(50, std::nan(""))), x); }));
  });
}

INSTANTIATE_TEST_SUITE_P(Spaces, Solve, testing::ValuesIn(OnDefaultSpaces::names()), name_of_space);

}  // namespace
}  // namespace bitkin::test
