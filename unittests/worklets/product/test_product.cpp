#include "unittests/support/dosages.hpp"
#include "unittests/support/grm_reference.hpp"

#include <bitkin/worklets/product.hpp>

#include <numeric>

namespace bitkin::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Block = Kokkos::View<double**, Kokkos::LayoutLeft, Kokkos::HostSpace>;
using Plain = std::vector<std::vector<long double>>;
using product_detail::Product;

constexpr GenotypeScaling all_scalings[] = {GenotypeScaling::raw, GenotypeScaling::centered,
                                            GenotypeScaling::standardized};
constexpr Product all_products[] = {Product::plain, Product::transposed, Product::grm};

/// The operator's matrix, from the formulas. x(sample, variant) is negative or NaN for a missing call.
template <class X>
Plain matrix_of(Product product, Index samples, Index variants, X const& x, ProductOptions const& options) {
  Plain z(samples, std::vector<long double>(variants));
  Plain transposed(variants, std::vector<long double>(samples));
  long double divisor = 0;
  for (Index v = 0; v < variants; ++v) {
    double sum = 0;
    double calls = 0;
    for (Index s = 0; s < samples; ++s) {
      sum += x(s, v) >= 0 ? x(s, v) : 0;
      calls += x(s, v) >= 0 ? 1 : 0;
    }
    long double const mean = options.frequencies.empty() ? sum / std::max(calls, 1.0) : 2 * options.frequencies[v];
    long double const variance = mean * (2 - mean) / 2;
    bool const is_standardized = options.scaling == GenotypeScaling::standardized;
    divisor += is_standardized ? (variance > 0 && calls > 0 ? 1 : 0) : variance;
    for (Index s = 0; s < samples; ++s) {
      long double const value = (x(s, v) >= 0 ? x(s, v) : mean) - (options.scaling == GenotypeScaling::raw ? 0 : mean);
      transposed[v][s] = z[s][v] = !is_standardized ? value : variance > 0 ? value / std::sqrt(variance) : 0;
    }
  }
  if (product != Product::grm) return product == Product::plain ? z : transposed;
  if (options.scaling == GenotypeScaling::raw || divisor == 0) divisor = 1;
  Plain g(samples, std::vector<long double>(samples));
  for (Index i = 0; i < samples; ++i) {
    for (Index j = 0; j <= i; ++j)
      g[i][j] = g[j][i] = std::inner_product(z[i].begin(), z[i].end(), z[j].begin(), 0.0L) / divisor;
  }
  return g;
}

/// The columns differ greatly in scale, and some have one huge value, or one sign.
Block random_block(Index rows, Index columns, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  Block const block("test::block", rows, columns);
  for (Index c = 0; c < columns; ++c) {
    double const scale = c % 4 == 1 ? 1e-290 : c % 4 == 2 ? 1e250 : 1;
    for (Index r = 0; r < rows; ++r)
      block(r, c) = scale * (c % 5 == 4 ? 1 : normal(random)) * (c % 3 == 2 && r == c ? 1e9 : 1);
  }
  return block;
}

template <class B, class C>
void apply(GenotypeOperator const& z, Product product, double alpha, B const& b, double beta, C const& c) {
  if (product == Product::plain) z.multiply(alpha, b, beta, c);
  if (product == Product::transposed) z.multiply_transposed(alpha, b, beta, c);
  if (product == Product::grm) z.multiply_grm(alpha, b, beta, c);
}

std::vector<double> product_of(GenotypeOperator const& z, Product product, Block const& b) {
  Block const c("test::c", product == Product::transposed ? z.num_variants() : z.num_samples(), b.extent(1));
  std::fill_n(c.data(), c.size(), std::nan(""));
  apply(z, product, 1, b, 0, c);
  return {c.data(), c.data() + c.size()};
}

Block input_for(GenotypeOperator const& z, Product product, Index columns) {
  return random_block(product == Product::plain ? z.num_variants() : z.num_samples(), columns, 3);
}

template <class X>
void expect_within_bound(GenotypeSource const& source, X const& x, ProductOptions const& options, Index columns,
                         std::vector<Product> const& products = {std::begin(all_products), std::end(all_products)}) {
  GenotypeOperator const z(Space(), source, options);
  for (Product const product : products) {
    Plain const matrix = matrix_of(product, z.num_samples(), z.num_variants(), x, options);
    Block const b = input_for(z, product, columns);
    std::vector<double> const found = product_of(z, product, b);
    for (Index c = 0; c < columns; ++c) {
      std::vector<long double> const column(b.data() + c * b.extent(0), b.data() + (c + 1) * b.extent(0));
      auto const dot = [](auto const& u, auto const& v) {
        return std::inner_product(u.begin(), u.end(), v.begin(), 0.0L);
      };
      for (std::size_t r = 0; r < matrix.size(); ++r) {
        ASSERT_LE(std::abs(found[c * matrix.size() + r] - dot(matrix[r], column)),
                  1e-10L * std::sqrt(dot(matrix[r], matrix[r]) * dot(column, column)))
            << fmt::format("{} x {}, product {}, scaling {}, row {}, column {}", z.num_samples(), z.num_variants(),
                           static_cast<int>(product), static_cast<int>(options.scaling), r, c);
      }
    }
  }
}

auto calls_of(Cohort const& cohort) {
  return [&cohort](Index s, Index v) { return static_cast<double>(cohort.call(s, v)); };
}

/// One tensor-core kernel stands for all.
class OperatorKernel : public testing::TestWithParam<GrmKernel> {
 protected:
  void SetUp() override {
    if (std::string const why = why_unavailable(GetParam()); !why.empty()) GTEST_SKIP() << why;
  }

  static ProductOptions options(GenotypeScaling scaling = GenotypeScaling::standardized) {
    ProductOptions chosen(scaling);
    chosen.kernel = GetParam();
    return chosen;
  }
};

TEST_P(OperatorKernel, HoldsItsBoundOnAwkwardSizes) {
  struct Size {
    Index samples;
    Index variants;
    Index columns;
  };
  unsigned seed = 0;
  for (auto const [samples, variants, columns] :
       {Size{0, 3, 1}, {3, 0, 2}, {1, 1, 1}, {5, 7, 0}, {33, 129, 2}, {65, 31, 3}, {130, 257, 7}, {17, 300, 37}}) {
    for (GenotypeScaling const scaling : all_scalings) {
      Cohort const cohort(samples, variants, seed % 2 * 0.2, seed);
      ++seed;
      expect_within_bound(seed % 3 == 0 ? cohort.in_memory() : cohort.streamed(), calls_of(cohort), options(scaling),
                          columns);
    }
  }
}

TEST_P(OperatorKernel, HoldsItsBoundOverSeveralTiles) {
  for (auto const& [samples, variants] : {std::pair{8300, 40}, {40, 8300}, {530, 530}}) {
    Cohort const cohort(samples, variants, 0.05, 1);
    for (Index const columns : {1, 12})
      expect_within_bound(cohort.in_memory(), calls_of(cohort), options(), columns,
                          {Product::plain, Product::transposed});
  }
}

TEST_P(OperatorKernel, SumsPast32Bits) {
  for (bool const is_long : {false, true}) {
    Cohort cohort(is_long ? 4 : 140000, is_long ? 140000 : 4, 0, 1);
    for (Index at = 0; at < 560000; ++at) cohort.set(at % cohort.samples(), at / cohort.samples(), 2);
    GenotypeOperator const z(Space(), cohort.in_memory(), options(GenotypeScaling::raw));
    Block const b("test::b", 140000, 8);
    // One of these has bytes near -128, whatever the unit.
    for (Index at = 0; at < 8 * Index{140000}; ++at)
      b.data()[at] = std::ldexp(-128.5 / 255, static_cast<int>(at / 140000)) - 0x1p8;
    std::vector<double> const found = product_of(z, is_long ? Product::plain : Product::transposed, b);
    for (Index c = 0; c < 8; ++c) EXPECT_NEAR(found[4 * c + 3] / (280000 * b(0, c)), 1, 1e-10);
  }
}

TEST_P(OperatorKernel, HoldsItsBoundForRowsThatAreNearlyOrExactlyZero) {
  Cohort cohort(40, 200, 0.1, 2);
  for (Index v = 0; v < 200; ++v) {
    cohort.set(0, v, missing_call);
    cohort.set(1, v, v == 7 ? 1 : missing_call);
    cohort.set(2, v, v == 9 ? 0 : missing_call);
  }
  for (Index s = 3; s < 40; ++s) cohort.set(s, 11, 1);
  for (GenotypeScaling const scaling : all_scalings) {
    ProductOptions chosen = options(scaling);
    expect_within_bound(cohort.in_memory(), calls_of(cohort), chosen, 6);
    // These rows are so small that the sums take several levels.
    chosen.frequencies.assign(200, 0.3);
    chosen.frequencies[7] = 0.5 + 0x1p-40;
    chosen.frequencies[9] = 1e-12;
    chosen.frequencies[10] = 0;
    expect_within_bound(cohort.in_memory(), calls_of(cohort), chosen, 6);
  }
}

TEST_P(OperatorKernel, GivesTheSameBytesAsThePortableKernelInAnyMemory) {
  Cohort const cohort(3001, 1500, 0.03, 4);
  ProductOptions portable;
  portable.kernel = GrmKernel::portable;
  GenotypeOperator const right(Space(), cohort.in_memory(), portable);
  ProductOptions tight = options();
  (plan_product(Space(), cohort.streamed(), tight).on_device ? tight.device_memory : tight.host_memory) = mebibyte;
  tight.threads = 1;
  GenotypeOperator const streaming(Space(), cohort.streamed(), tight);
  EXPECT_FALSE(streaming.summary().plan.keeps_genotypes);
  EXPECT_LE(streaming.summary().plan.working_bytes, mebibyte);
  GenotypeOperator const keeping(Space(), cohort.streamed(), options());
  EXPECT_TRUE(keeping.summary().plan.keeps_genotypes);
  EXPECT_EQ(keeping.summary().missing_calls, cohort.missing_calls());
  for (Product const product : all_products) {
    Block const b = input_for(right, product, 5);
    std::vector<double> const expected = product_of(right, product, b);
    EXPECT_TRUE(same_bytes(product_of(streaming, product, b), expected));
    EXPECT_TRUE(same_bytes(product_of(keeping, product, b), expected));
  }
  tight.device_memory = tight.host_memory = 20000;
  EXPECT_THROW(GenotypeOperator(Space(), cohort.streamed(), tight), MemoryError);
}

TEST_P(OperatorKernel, TakesAlphaBetaFloatsAndAnyStrides) {
  Cohort const cohort(50, 70, 0.1, 5);
  GenotypeOperator const z(Space(), cohort.in_memory(), options());
  Block const b("test::b", 70, 3);
  Kokkos::View<float**, Kokkos::LayoutRight, Kokkos::HostSpace> const floats("test::floats", 70, 3);
  for (Index at = 0; at < 210; ++at) b(at / 3, at % 3) = floats(at / 3, at % 3) = static_cast<float>(at * at % 17) - 8;
  std::vector<double> const plain = product_of(z, Product::plain, b);

  Kokkos::View<float**, Kokkos::LayoutRight, Kokkos::HostSpace> const wide("test::wide", 50, 5);
  Kokkos::deep_copy(wide, 3);
  z.multiply(2, floats, -1, Kokkos::subview(wide, Kokkos::ALL, std::pair(1, 4)));
  z.multiply(1, Kokkos::subview(floats, Kokkos::ALL, 2), 0, Kokkos::subview(wide, Kokkos::ALL, 4));
  for (Index s = 0; s < 50; ++s) {
    EXPECT_EQ(wide(s, 0), 3);
    for (Index c = 0; c < 3; ++c) EXPECT_EQ(wide(s, c + 1), static_cast<float>(2 * plain[c * 50 + s] - 3));
    EXPECT_EQ(wide(s, 4), static_cast<float>(plain[100 + s]));
  }

  b(5, 0) = std::nan("");
  b(6, 2) = HUGE_VAL;
  std::vector<double> const with_nan = product_of(z, Product::plain, b);
  for (Index at = 0; at < 150; ++at) EXPECT_TRUE(at / 50 == 1 ? with_nan[at] == plain[at] : std::isnan(with_nan[at]));

  Block const in_place = input_for(z, Product::grm, 2);
  std::vector<double> const expected = product_of(z, Product::grm, in_place);
  z.multiply_grm(1, in_place, 0, in_place);
  EXPECT_TRUE(same_bytes({in_place.data(), in_place.data() + 100}, expected));
  EXPECT_THROW(z.multiply(1, in_place, 0, wide), InputError);
  EXPECT_THROW(z.multiply(1, b, 0, wide), InputError);
}

TEST_P(OperatorKernel, TakesAMatrixAndViewsOfTheExecutionSpace) {
  if (is_gpu<Space> && uses_simd(GetParam())) GTEST_SKIP() << "the CPU cannot read device memory";
  Cohort const cohort(90, 60, 0.1, 6);
  GenotypeOperator const z(Space(), GenotypeMatrix<>(Space(), cohort.in_memory()), options());
  Block const b = input_for(z, Product::grm, 3);
  Kokkos::View<double**, Kokkos::LayoutLeft> const c("test::c", 90, 3);
  z.multiply_grm(1, Kokkos::create_mirror_view_and_copy(Space::memory_space(), b), 0, c);
  auto const found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), c);
  EXPECT_TRUE(same_bytes({found.data(), found.data() + 270},
                         product_of(GenotypeOperator(Space(), cohort.streamed()), Product::grm, b)));
}

TEST_P(OperatorKernel, MultipliesDosages) {
  Dosages const data(131, 3000, 0.1, 7);
  for (GenotypeScaling const scaling : all_scalings) {
    ProductOptions chosen = options(scaling);
    if (scaling == GenotypeScaling::centered)
      (plan_product(Space(), data.source(), chosen).on_device ? chosen.device_memory : chosen.host_memory) = mebibyte;
    expect_within_bound(
        data.source(), [&](Index s, Index v) { return data.at(s, v); }, chosen, 3);
  }
}

INSTANTIATE_TEST_SUITE_P(On, OperatorKernel,
                         testing::Values(GrmKernel::portable, GrmKernel::avx2, GrmKernel::avx512, GrmKernel::mma),
                         [](auto const& own) { return name_of(own.param); });

}  // namespace
}  // namespace bitkin::test
