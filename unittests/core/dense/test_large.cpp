#include "core/dense/cublas.hpp"
#include "core/dense/large.hpp"

#include <bitkin/core/devices.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace bitkin::test {
namespace {

using dense::OwnedMatrix;

class LargeAlgebraOn : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() >= 0 && (visible_gpus().gpus.empty() || !dense::why_no_cublas().empty())) GTEST_SKIP() << "no GPU";
    algebra = dense::LargeAlgebra::make(GetParam(), 0);
  }

  /// Z Z' + ridge x I, where Z has half as many columns as rows.
  OwnedMatrix random_matrix(Index side, double ridge) const {
    OwnedMatrix const z(side, (side + 1) / 2);
    std::mt19937 random(side);
    std::generate_n(z.data, z.rows * z.columns, [&] { return std::normal_distribution<double>()(random); });
    OwnedMatrix a(side, side);
    algebra->blas().gemm(1 / static_cast<double>(z.columns), z, dense::transposed(z), 0, a);
    for (Index i = 0; i < side; ++i) a(i, i) += ridge;
    return a;
  }

  std::unique_ptr<dense::LargeAlgebra> algebra;
};

TEST_P(LargeAlgebraOn, InvertsAtAwkwardSizes) {
  for (Index const side : {1, 2, 255, 256, 257, 700}) {
    for (double const ridge : {1.0, 1e-6}) {
      OwnedMatrix const a = random_matrix(side, ridge);
      dense::LargeMatrix const there = algebra->upload(a);
      std::optional<double> const log_determinant = algebra->invert(there);
      OwnedMatrix const expected = random_matrix(side, ridge);
      EXPECT_NEAR(log_determinant.value_or(1e9), algebra->blas().invert_small(expected).value_or(0), 1e-11 / ridge);
      OwnedMatrix const inverse = algebra->download(there);
      double largest = 0;
      for (Index at = 0; at < side * side; ++at) largest += std::pow(inverse.data[at] - expected.data[at], 2);
      EXPECT_LT(std::sqrt(largest), 1e-11 / ridge / ridge) << side;
      for (double const one : algebra->column_products(there, algebra->upload(a))) EXPECT_NEAR(one, 1, 1e-11 / ridge);
    }
  }
}

TEST_P(LargeAlgebraOn, NoticesANegativeEigenvalueOrNan) {
  EXPECT_FALSE(algebra->invert(algebra->upload(random_matrix(600, -1e-6))));
  OwnedMatrix const a = random_matrix(300, 1);
  a(3, 299) = a(299, 3) = std::nan("");
  EXPECT_FALSE(algebra->invert(algebra->upload(a)));
}

INSTANTIATE_TEST_SUITE_P(Devices, LargeAlgebraOn, testing::Values(-1, 0),
                         [](auto const& test) { return test.param < 0 ? "cpu" : "gpu"; });

}  // namespace

}  // namespace bitkin::test
