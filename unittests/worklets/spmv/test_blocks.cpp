// Products with several columns, and transposed ones.

#include "unittests/support/sparse_views.hpp"

#include <cmath>
#include <random>

namespace bitkin::test {
namespace {

using Numbers = std::vector<double>;

/// Where the elements of a dense matrix are in a vector.
struct Placing {
  Index columns;
  bool by_rows;
  /// Unused elements before the matrix and after each of its rows or columns, which must not change.
  Index gap = 0;

  Index row_stride() const { return by_rows ? columns + gap : 1; }
  Index column_stride(Index rows) const { return by_rows ? 1 : rows + gap; }
  Index at(Index rows, Index row, Index column) const {
    return gap + row * row_stride() + column * column_stride(rows);
  }

  Numbers random(Index rows, unsigned seed) const {
    std::mt19937 generator(seed);
    Numbers numbers((rows + gap) * (columns + gap) + gap);
    for (double& number : numbers) number = static_cast<int>(generator() % 7) - 3;
    return numbers;
  }

  template <class Vector>
  auto view_of(Vector const& all, Index rows) const {
    return Kokkos::View<typename Vector::value_type**, Kokkos::LayoutStride, typename Vector::memory_space>(
        all.data() + gap, Kokkos::LayoutStride(rows, row_stride(), columns, column_stride(rows)));
  }
};

struct Job {
  SparseEntries a;
  Placing placing;
  double alpha;
  double beta;
  Numbers x = placing.random(a.num_columns, 1);
  Numbers y = placing.random(a.num_rows, 2);
  Numbers expected = y;

  Job(SparseEntries matrix, Placing where, double times, double plus)
      : a(std::move(matrix)), placing(where), alpha(times), beta(plus) {
    for (Index c = 0; c < placing.columns; ++c) {
      for (Index row = 0; row < a.num_rows; ++row) {
        Index const at = placing.at(a.num_rows, row, c);
        expected[at] *= beta;
        if (beta == 0) y[at] = std::nan("");
      }
      for (Index e = 0; e < a.size(); ++e)
        expected[placing.at(a.num_rows, a.rows[e], c)] +=
            alpha * a.values[e] * x[placing.at(a.num_columns, a.columns[e], c)];
    }
  }

  template <class Scalar, class Space, class Apply>
  void expect(char const* name, Space const& space, Apply const& apply) const {
    auto const from = view_on<Scalar>(space, x);
    auto const to = view_on<Scalar>(space, y);
    apply(static_cast<Scalar>(alpha), placing.view_of(from, a.num_columns), static_cast<Scalar>(beta),
          placing.view_of(to, a.num_rows));
    EXPECT_TRUE(values_in(space, to) == expected) << name;
  }
};

SparseEntries transpose_of(SparseEntries const& a) { return {a.num_columns, a.num_rows, a.columns, a.rows, a.values}; }

template <class Scalar, class Space>
void expect_all_products(Space const& space, Job const& plain, Job const& transposed) {
  auto csr = users_csr<Scalar>(space, plain.a);
  auto const in_format = [&](char const* name, auto const& convert) {
    try {
      auto const a = convert();
      plain.expect<Scalar>(name, space,
                           [&](auto alpha, auto x, auto beta, auto y) { spmv(space, alpha, a, x, beta, y); });
      transposed.expect<Scalar>(
          name, space, [&](auto alpha, auto x, auto beta, auto y) { spmv_transposed(space, alpha, a, x, beta, y); });
    } catch (FillError const&) {
    }
  };
  in_format("csr", [&] { return csr; });
  in_format("coo", [&] { return to_coo(space, csr); });
  in_format("hyb", [&] { return to_hyb(space, csr); });
  in_format("dia", [&] { return to_dia(space, csr); });
  in_format("sliced_ell", [&] { return to_sliced_ell(space, csr, 5); });

  // The plan is made with other values, to show that all its copies get the new ones.
  auto other = csr;
  other.values = view_on<Scalar>(space, Numbers(plain.a.size(), 9));
  SpmvPlan plan(space, other, {SpmvForm::automatic, false, true, true});
  plan.load_values(csr.values);
  plain.expect<Scalar>("plan", space, [&](auto... operands) { plan.apply(operands...); });
  transposed.expect<Scalar>("transposed plan", space, [&](auto... operands) { plan.apply_transposed(operands...); });
}

class SpmvBlocks : public OnDefaultSpaces {};

TEST_P(SpmvBlocks, EveryFormatAndLayoutMatchesTheReference) {
  constexpr Placing placings[] = {{1, true}, {8, true}, {3, false, 1}, {5, true}, {40, true}, {4, true, 1}, {0, true}};
  std::size_t turn = 0;
  for (auto const& sample : sparse_samples()) {
    // Each matrix takes two placings in turn, and those with long rows take all.
    for (std::size_t k = 0; k < (sample.name == "power law" ? std::size(placings) : 2); ++k) {
      Placing const placing = placings[turn++ % std::size(placings)];
      if (max(sample.entries.num_rows, sample.entries.num_columns) * placing.columns > 1000000) continue;
      SCOPED_TRACE(fmt::format("{}, {} columns", sample.name, placing.columns));
      double const alpha = turn % 11 == 0 ? 0 : -2;
      double const beta = turn % 3 == 0 ? 3 : 0;
      Job const plain(sample.entries, placing, alpha, beta);
      Job const transposed(transpose_of(sample.entries), placing, alpha, beta);
      on_space([&](auto const& space) {
        expect_all_products<float>(space, plain, transposed);
        expect_all_products<double>(space, plain, transposed);
      });
    }
  }
}

TEST_P(SpmvBlocks, RefusesWhatDoesNotFitOrWasNotPlanned) {
  on_space([&](auto const& space) {
    using Block = Kokkos::View<float**, Kokkos::LayoutRight, typename std::decay_t<decltype(space)>::memory_space>;
    auto const csr = users_csr<float>(space, sparse_sample("random 3"));
    SpmvPlan const plan(space, csr);
    Block const x("test::x", 6, 2);
    Block const y("test::y", 3, 2);
    EXPECT_TRUE(refuses("several_columns", [&] { plan.apply(1, x, 0, y); }));
    EXPECT_TRUE(refuses("the option transposed", [&] { plan.apply_transposed(1, y, 0, x); }));
    EXPECT_TRUE(refuses("x has 6 rows, but the matrix needs 3", [&] { spmv_transposed(space, 1, csr, x, 0, y); }));
    EXPECT_TRUE(refuses("expected 2 columns of y", [&] { spmv(space, 1, csr, x, 0, Block("test::y", 3, 1)); }));
    EXPECT_TRUE(refuses("overlap", [&] { spmv(space, 1, csr, x, 0, Block(x.data() + 6, 3, 2)); }));
  });
}

INSTANTIATE_TEST_SUITE_P(Spaces, SpmvBlocks, testing::ValuesIn(OnDefaultSpaces::names()), name_of_space);

}  // namespace
}  // namespace bitkin::test
