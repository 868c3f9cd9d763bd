#include "unittests/support/host_allocations.hpp"
#include "unittests/support/labels.hpp"
#include "unittests/support/sparse_views.hpp"

#include <bitkin/core/pools.hpp>

#include <cmath>
#include <map>
#include <random>

namespace bitkin::test {
namespace {

using Numbers = std::vector<double>;
/// Returns alpha A x + beta y.
using Product = std::function<Numbers(double alpha, Numbers const& x, double beta, Numbers const& y)>;
using Products = std::map<std::string, Product>;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr SpmvForm plan_forms[] = {SpmvForm::automatic, SpmvForm::diagonals, SpmvForm::slices, SpmvForm::tiles,
                                   SpmvForm::blocks};

template <class Scalar, class Space, class Apply>
Product on_views(Space const& space, Apply const& apply) {
  return [=](double alpha, Numbers const& x, double beta, Numbers const& y) {
    auto const from = view_on<Scalar>(space, x);
    auto const to = view_on<Scalar>(space, y);
    apply(static_cast<Scalar>(alpha), from, static_cast<Scalar>(beta), to);
    return values_in(space, to);
  };
}

template <class Scalar, class Space>
Product by_plan(Space const& space, std::shared_ptr<SpmvPlan<Scalar, Space>> const& plan) {
  return on_views<Scalar>(space, [plan](auto... operands) { plan->apply(operands...); });
}

void unless_refused(std::function<void()> const& work) {
  try {
    work();
  } catch (FillError const&) {
  }
}

/// Returns a product for every kernel and plan form that accepts the matrix.
template <class Scalar, class Offset, class Space>
Products products_for(Space const& space, SparseEntries const& entries) {
  auto const csr = users_csr<Scalar, Offset>(space, entries);
  Products products;
  auto const add = [&](std::string const& name, auto const& matrix, CsrKernel kernel = {}) {
    for (bool const cached : {false, true}) {
      products[name + (cached ? "_tex" : "")] = on_views<Scalar>(space, [=](Scalar alpha, auto x, Scalar beta, auto y) {
        spmv(space, alpha, matrix, x, beta, y, {kernel, cached});
      });
    }
  };
  add("csr_scalar", csr, CsrKernel::scalar);
  add("csr_vector", csr, CsrKernel::vector);
  add("csr_merge", csr, CsrKernel::merge_path);
  add("coo_flat", to_coo(space, csr));
  add("hyb", to_hyb(space, csr));
  unless_refused([&] { add("dia", to_dia(space, csr)); });
  unless_refused([&] { add("ell", to_ell(space, csr)); });
  unless_refused([&] { add("sliced_ell", to_sliced_ell(space, csr, sizeof(Scalar) == 4 ? 32 : 5)); });
  for (SpmvForm const form : plan_forms) {
    unless_refused([&] {
      auto const plan = std::make_shared<SpmvPlan<Scalar, Space>>(space, csr, SpmvPlanOptions{form});
      products.emplace(fmt::format("plan {}, {}", static_cast<int>(form), describe(plan->summary())),
                       by_plan(space, plan));
    });
  }
  return products;
}

Numbers random_integers(Index size, unsigned seed) {
  std::mt19937 random(seed);
  Numbers numbers(size);
  for (double& number : numbers) number = static_cast<int>(random() % 7) - 3;
  return numbers;
}

testing::AssertionResult same(Numbers const& found, Numbers const& expected) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (found.at(i) == expected[i] || (std::isnan(found[i]) && std::isnan(expected[i]))) continue;
    return testing::AssertionFailure() << fmt::format("y[{}] is {:g} and should be {:g}", i, found[i], expected[i]);
  }
  return testing::AssertionSuccess();
}

void expect_product(Products const& products, SparseEntries const& a, double alpha, Numbers const& x, double beta,
                    Numbers const& y) {
  Numbers const expected = reference_product(alpha, a, x, beta, y);
  for (auto const& [name, product] : products) EXPECT_TRUE(same(product(alpha, x, beta, y), expected)) << name;
}

class Spmv : public OnDefaultSpaces {
 protected:
  static void for_each_precision(SparseEntries const& a, std::function<void(Products const&)> const& check) {
    on_space([&](auto const& space) {
      check(products_for<float, int>(space, a));
      check(products_for<double, std::size_t>(space, a));
    });
  }

  static SpmvPlanSummary summary_for(SparseEntries const& a, SpmvPlanOptions options = {}) {
    SpmvPlanSummary summary;
    on_space([&](auto const& space) { summary = SpmvPlan(space, users_csr<float>(space, a), options).summary(); });
    return summary;
  }
};

TEST_P(Spmv, EveryKernelMatchesTheReference) {
  for (auto const& sample : sparse_samples()) {
    SCOPED_TRACE(sample.name);
    SparseEntries const& a = sample.entries;
    Numbers const x = random_integers(a.num_columns, 1);
    for_each_precision(a, [&](Products const& products) {
      expect_product(products, a, 1, x, 0, Numbers(a.num_rows, not_a_number));
      expect_product(products, a, -2, x, 3, random_integers(a.num_rows, 2));
    });
  }
}

TEST_P(Spmv, PaddingIgnoresNonFiniteX) {
  for (char const* name :
       {"random 33", "dense 3", "stencil", "tall diagonals", "blocks of 3", "families", "power law"}) {
    SCOPED_TRACE(name);
    // Duplicates are merged, because DIA sums them before multiplying. Explicit zeros must give NaN.
    SparseEntries a{sparse_sample(name).num_rows, sparse_sample(name).num_columns};
    for (auto const& [row, column, value] : sorted_triples(sparse_sample(name), true)) a.add(row, column, value);
    Numbers x = random_integers(a.num_columns, 3);
    for (Index i = 0; i < a.num_columns; i += 97) x[i] = inf;
    x.back() = not_a_number;
    for_each_precision(a, [&](Products const& products) { expect_product(products, a, 1, x, 0, Numbers(a.num_rows)); });
  }
}

TEST_P(Spmv, AlphaOfZeroOnlyScalesY) {
  SparseEntries const& a = sparse_sample("dense 33");
  for_each_precision(a, [&](Products const& products) {
    EXPECT_EQ(products.size(), 21U);
    for (double const beta : {1, -2}) expect_product(products, a, 0, Numbers(33, inf), beta, random_integers(33, 4));
    expect_product(products, a, 0, Numbers(33, inf), 0, Numbers(33, not_a_number));
  });
}

TEST_P(Spmv, CooMayBeInAnyOrder) {
  Triples triples = triples_of(sparse_sample("power law"));
  std::shuffle(triples.begin(), triples.end(), std::mt19937(5));
  SparseEntries a{9000, 8000};
  for (auto const& [row, column, value] : triples) a.add(row, column, value);
  on_space([&](auto const& space) {
    auto const apply = [space, coo = upload(space, a)](double alpha, auto x, double beta, auto y) {
      spmv(space, alpha, coo, x, beta, y);
    };
    expect_product({{"coo", on_views<double>(space, apply)}}, a, 2, random_integers(8000, 1), 1,
                   random_integers(9000, 2));
  });
}

TEST_P(Spmv, CsrMayLeaveEntriesUnused) {
  SparseEntries a{2, 3};
  a.add(0, 1, 2);
  a.add(1, 2, 3);
  on_space([&](auto const& space) {
    auto csr = users_csr<float>(space, a);
    csr.graph.row_map = view_on<int>(space, std::vector{1, 2, 3});
    csr.graph.entries = view_on<int>(space, std::vector{0, 1, 2, 0});
    csr.values = view_on<float>(space, std::vector{9, 2, 3, 9});
    for (CsrKernel const kernel : {CsrKernel::scalar, CsrKernel::vector, CsrKernel::merge_path}) {
      auto const apply = [&](float alpha, auto x, float beta, auto y) {
        spmv(space, alpha, csr, x, beta, y, {kernel});
      };
      expect_product({{"csr", on_views<float>(space, apply)}}, a, 1, {1, 10, 100}, 0, {0, 0});
    }
  });
}

TEST_P(Spmv, RefusesVectorsThatDoNotFit) {
  on_space([&](auto const& space) {
    auto const csr = users_csr<float>(space, sparse_sample("random 3"));
    SpmvPlan plan(space, csr);
    auto const all = view_on<float>(space, Numbers(12));
    auto const part = [&](int begin, int end) { return Kokkos::subview(all, std::pair(begin, end)); };
    Kokkos::View<float*, Kokkos::LayoutStride, typename decltype(all)::memory_space> const strided(
        all.data(), Kokkos::LayoutStride(3, 2));
    EXPECT_TRUE(refuses("spmv: x has 5 elements, but the matrix needs 6",
                        [&] { spmv(space, 1, csr, part(0, 5), 0, part(6, 9)); }));
    EXPECT_TRUE(
        refuses("y has 4 elements, but the matrix needs 3", [&] { plan.apply(1, part(0, 6), 0, part(6, 10)); }));
    EXPECT_TRUE(refuses("x and y overlap", [&] { plan.apply(1, part(0, 6), 0, part(5, 8)); }));
    EXPECT_TRUE(refuses("y has a stride of 2", [&] { plan.apply(1, part(6, 12), 0, strided); }));
    EXPECT_TRUE(refuses("values has 0 elements", [&] { plan.load_values(part(0, 0)); }));
  });
}

TEST_P(Spmv, PlanFollowsTheStructure) {
  EXPECT_EQ(describe(summary_for(sparse_sample("stencil"))), "5 diagonals");
  EXPECT_EQ(describe(summary_for(sparse_sample("families"))),
            "SELL-C-sigma with a 24-bit offset for 4 adjacent columns");
  EXPECT_EQ(describe(summary_for(sparse_sample("scattered"))), "merge-path CSR");
  EXPECT_EQ(describe(summary_for(sparse_sample("dense 33"))), "merge-path CSR");
  for (int const run : {2, 3, 4})
    EXPECT_EQ(summary_for(sparse_sample(fmt::format("blocks of {}", run)), {SpmvForm::slices}).run, run);
  EXPECT_EQ(summary_for(sparse_sample("blocks of 2"), {SpmvForm::slices}).offset_bits, 16);
  EXPECT_EQ(summary_for(sparse_sample("first row of 1760"), {SpmvForm::slices}).long_rows, 1);
}

TEST_P(Spmv, ScatteredColumnsOfALargeMatrixGoIntoBlocksOnACpu) {
  // The entries are in the last rows, so the first bands have as many rows as their 16-bit numbers allow.
  SparseEntries a{200001, 300007};
  std::mt19937 random(1);
  for (int row = 170000; row < a.num_rows; ++row) {
    for (int k = 0; k < 9; ++k) a.add(row, static_cast<int>(random() % a.num_columns), k - 4);
  }
  on_space([&](auto const& space) {
    using Space = std::decay_t<decltype(space)>;
    EXPECT_EQ(summary_for(a).form, is_gpu<Space> ? SpmvForm::tiles : SpmvForm::blocks);
    auto const plan =
        std::make_shared<SpmvPlan<float, Space>>(space, users_csr<float>(space, a), SpmvPlanOptions{SpmvForm::blocks});
    expect_product({{"blocks", by_plan(space, plan)}}, a, 2, random_integers(a.num_columns, 1), -1,
                   random_integers(a.num_rows, 2));
  });
}

TEST_P(Spmv, PlanTakesNoMoreThanACopyOfTheMatrix) {
  for (auto const& [name, a] : sparse_samples()) {
    for (bool const timed : {false, true})
      EXPECT_LE(summary_for(a, {SpmvForm::automatic, timed}).bytes, 8 * a.size() + 4 * (a.num_rows + 1) + 8) << name;
  }
}

TEST_P(Spmv, TimedPlanIgnoresTheFillLimit) {
  // DIA takes the least memory for this single diagonal, although it exceeds CUSP's limit on fill.
  SparseEntries a{1 << 20, 1 << 20};
  for (int row = 0; row < a.num_rows; row += 4) a.add(row, row, 1);
  EXPECT_LE(summary_for(a, {SpmvForm::automatic, true}).bytes, 8 * a.size() + 4 * (a.num_rows + 1));
}

TEST_P(Spmv, SellOffsetsHoldTheirLargestValues) {
  for (int const reach : {65535, 65536, (1 << 24) - 1}) {
    SparseEntries a{1, Index{reach} + 8};
    a.add(0, 7, 2);
    a.add(0, 7 + reach, 3);
    Numbers x(a.num_columns);
    x[7] = 1;
    x.back() = 10;
    on_space([&](auto const& space) {
      using Plan = SpmvPlan<float, std::decay_t<decltype(space)>>;
      auto const plan = std::make_shared<Plan>(space, users_csr<float>(space, a), SpmvPlanOptions{SpmvForm::slices});
      EXPECT_EQ(plan->summary().offset_bits, reach == 65535 ? 16 : 24);
      EXPECT_EQ(by_plan(space, plan)(1, x, 0, {0}), Numbers{32});
    });
  }
  SparseEntries too_wide{1, 1 << 25};
  too_wide.add(0, 0, 1);
  too_wide.add(0, 1 << 24, 1);
  EXPECT_TRUE(refuses("within 2^24 columns", [&] { summary_for(too_wide, {SpmvForm::slices}); }));
  EXPECT_TRUE(refuses<FillError>("diagonals would take",
                                 [&] { summary_for(sparse_sample("scattered"), {SpmvForm::diagonals}); }));
}

TEST_P(Spmv, PlanKeepsItsValuesUntilNewOnesAreLoaded) {
  for (auto const& [name, form] : {std::pair("wide diagonals", SpmvForm::diagonals),
                                   {"power law", SpmvForm::slices},
                                   {"blocks of 3", SpmvForm::slices},
                                   {"power law", SpmvForm::tiles},
                                   {"scattered", SpmvForm::blocks},
                                   {"stencil", SpmvForm::automatic}}) {
    SparseEntries a = sparse_sample(name);
    SpmvPlanOptions const options{form, true};
    Numbers const x = random_integers(a.num_columns, 1);
    on_space([&](auto const& space) {
      auto csr = users_csr<float>(space, a);
      auto const plan = std::make_shared<SpmvPlan<float, std::decay_t<decltype(space)>>>(space, csr, options);
      Kokkos::deep_copy(csr.values, 99);
      csr = {};
      expect_product({{"before", by_plan(space, plan)}}, a, 1, x, 0, Numbers(a.num_rows));
      a.values = random_integers(a.size(), 7);
      auto const values = view_on<float>(space, a.values);
      plan->load_values(values);
      expect_product({{"after", by_plan(space, plan)}}, a, 1, x, 0, Numbers(a.num_rows));
    });
  }
}

TEST_P(Spmv, PlanGivesTheSameBitsEachTime) {
  SparseEntries a = sparse_sample("power law");
  for (Index e = 0; e < a.size(); ++e) a.values[e] = std::sin(e);
  Numbers const x = random_integers(a.num_columns, 1);
  for (SpmvForm const form : {SpmvForm::slices, SpmvForm::tiles, SpmvForm::blocks}) {
    on_space([&](auto const& space) {
      auto const with_new_plan = [&] {
        using Plan = SpmvPlan<float, std::decay_t<decltype(space)>>;
        auto const plan = std::make_shared<Plan>(space, users_csr<float>(space, a), SpmvPlanOptions{form});
        return by_plan(space, plan)(1, x, 0, Numbers(a.num_rows));
      };
      Numbers const first = with_new_plan();
      for (int round = 0; round < 5; ++round) EXPECT_TRUE(same(with_new_plan(), first));
    });
  }
}

/// Counts the allocations of Views, of blocks from bitkin's pools, and of its aligned host memory.
Index allocations_during(std::function<void()> const& work) {
  static Index views = 0;
  auto const so_far = [] {
    PoolUsage const pool = pool_usage(PoolKind::device);
    return views + pool.allocations + pool.reuses + aligned_host_allocations();
  };
  Index const before = so_far();
  OwnCallbacks const own;
  // Kokkos 4.6 reports an allocation of no bytes at each launch of teams on CUDA.
  Kokkos::Tools::Experimental::set_allocate_data_callback([](auto /*space*/, char const* /*label*/,
                                                             void const* /*data*/,
                                                             std::uint64_t bytes) { views += bytes > 0 ? 1 : 0; });
  work();
  return so_far() - before;
}

Index fences_during(std::function<void()> const& work) {
  static Index fences = 0;
  Index const before = fences;
  Kokkos::Tools::Experimental::set_begin_fence_callback([](auto...) { ++fences; });
  work();
  Kokkos::Tools::Experimental::set_begin_fence_callback(nullptr);
  return fences - before;
}

template <class Space>
void expect_only_in_building(Space const& space, Index (*count_during)(std::function<void()> const&)) {
  auto const csr = users_csr<float>(space, sparse_sample("first row of 3520"));
  auto const x = view_on<float>(space, Numbers(4000, 1));
  auto const y = view_on<float>(space, Numbers(3));
  using Block = Kokkos::View<float**, Kokkos::LayoutRight, typename Space::memory_space>;
  Block const xs("test::x", 4000, 2);
  Block const ys("test::y", 3, 2);
  for (SpmvForm const form : plan_forms) {
    std::unique_ptr<SpmvPlan<float, Space>> plan;
    bool const transposed = form != SpmvForm::diagonals;
    EXPECT_GT(
        count_during([&] {
          plan = std::make_unique<SpmvPlan<float, Space>>(space, csr, SpmvPlanOptions{form, false, true, transposed});
        }),
        0);
    auto const use = [&] {
      plan->load_values(csr.values);
      plan->apply(2, x, 1, y);
      if (transposed) plan->apply_transposed(2, y, 1, x);
      plan->apply(2, xs, 1, ys);
    };
    // Kokkos sizes its teams' scratch memory at their first launch.
    use();
    EXPECT_EQ(count_during(use), 0);
  }
}

TEST_P(Spmv, PlanDoesNotAllocate) {
  on_space([&](auto const& space) { expect_only_in_building(space, allocations_during); });
}

TEST_P(Spmv, PlanDoesNotFence) {
  if (KOKKOS_VERSION < 40000) GTEST_SKIP() << "this Kokkos does not report an instance's fences";
  on_space([&](auto const& space) { expect_only_in_building(space, fences_during); });
}

INSTANTIATE_TEST_SUITE_P(Spaces, Spmv, testing::ValuesIn(OnDefaultSpaces::names()), name_of_space);

}  // namespace
}  // namespace bitkin::test
