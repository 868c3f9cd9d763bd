// The check behind the exit status of `bitkin spmv` and bench_spmv.

#include <bitkin/worklets/spmv/peers/reference_product.hpp>

#include <gtest/gtest.h>

#include <cmath>

namespace bitkin::spmv_detail {
namespace {

TEST(ReferenceProduct, AllowsRoundingAndNothingMore) {
  // x is -10, -9, ...
  ReferenceProduct<float> const reference({3, 2, {0, 0, 1}, {0, 1, 1}, {1e6, 1, 1e-3}});
  EXPECT_EQ(reference.fault_in({-10000008.0F, -0.009F, 0}), "");
  EXPECT_EQ(reference.fault_in({-10000000.0F, -0.009F, 0}), "y[0] is -10000000 and should be -10000009");
  EXPECT_NE(reference.fault_in({-10000009.0F, -0.00901F, 0}), "");
  EXPECT_NE(reference.fault_in({-10000009.0F, -0.009F, 1e-30F}), "");
  EXPECT_NE(reference.fault_in({-10000009.0F, -0.009F, NAN}), "");
  EXPECT_NEAR(reference.l2_error({-5000004.5F, 0, 0}), 0.25, 1e-9);
}

TEST(ReferenceProduct, ExpectsAnInfiniteValueToShow) {
  ReferenceProduct<float> const reference({2, 1, {0, 1}, {0, 0}, {1e300, 1e38}});
  EXPECT_EQ(reference.fault_in({-INFINITY, -INFINITY}), "");
  EXPECT_NE(reference.fault_in({0, -INFINITY}), "");
  EXPECT_NE(reference.fault_in({-INFINITY, 0}), "");
}

}  // namespace
}  // namespace bitkin::spmv_detail
