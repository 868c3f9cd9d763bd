// Tests the check that decides the exit status of `bitkin spmv` and bench_spmv.

#include "app/spmv/peers/reference_product.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace bitkin::app {
namespace {

TEST(ReferenceProduct, AllowsRoundingAndNothingMore) {
  // x is -10, -9, ...
  ReferenceProduct<float> const reference({3, 2, {0, 0, 1}, {0, 1, 1}, {1e6, 1, 1e-3}});
  EXPECT_EQ(reference.find_mismatch({-10000008.0F, -0.009F, 0}), "");
  EXPECT_EQ(reference.find_mismatch({-10000000.0F, -0.009F, 0}), "y[0] is -10000000 and should be -10000009");
  EXPECT_NE(reference.find_mismatch({-10000009.0F, -0.00901F, 0}), "");
  EXPECT_NE(reference.find_mismatch({-10000009.0F, -0.009F, 1e-30F}), "");
  EXPECT_NE(reference.find_mismatch({-10000009.0F, -0.009F, NAN}), "");
  EXPECT_NEAR(reference.l2_error({-5000004.5F, 0, 0}), 0.25, 1e-9);
}

TEST(ReferenceProduct, TellsRoundingFromZeroInALongRow) {
  // In the second row, every rounding error has the same sign.
  SparseEntries a{2, 300000};
  std::vector<float> y(2);
  std::mt19937 random(1);
  for (int column = 0; column < a.num_columns; ++column) {
    auto const x = static_cast<float>(column % 21 - 10);
    auto const value = static_cast<float>(random() % 2001) / 1000 - 1;
    a.add(0, column, value);
    y[0] += value * x;
    a.add(1, 11, 0.1);
    y[1] += 0.1F;
  }
  ReferenceProduct<float> const reference(a);
  EXPECT_EQ(reference.find_mismatch(y), "");
  EXPECT_NE(reference.find_mismatch({0, y[1]}), "");
  EXPECT_NE(reference.find_mismatch({y[0], 0.9F * y[1]}), "");
}

TEST(ReferenceProduct, RequiresOverflowToAppearInTheResult) {
  ReferenceProduct<float> const reference({2, 1, {0, 1}, {0, 0}, {1e300, 1e38}});
  EXPECT_EQ(reference.find_mismatch({-INFINITY, -INFINITY}), "");
  EXPECT_NE(reference.find_mismatch({0, -INFINITY}), "");
  EXPECT_NE(reference.find_mismatch({-INFINITY, 0}), "");
}

}  // namespace
}  // namespace bitkin::app
