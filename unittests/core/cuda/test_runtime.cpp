#include "core/cuda/runtime.hpp"

#include <bitkin/core/devices.hpp>

#include <gtest/gtest.h>

namespace bitkin::test {
namespace {

TEST(ScopedDevice, CreatesNoContextOnTheGpuThatItLeaves) {
  auto const count = static_cast<int>(visible_gpus().gpus.size());
  if (count == 0) GTEST_SKIP() << visible_gpus().why_none;
  int const before = current_gpu();
  int const other = (before + 1) % count;
  bool const was_in_use = cuda::has_context(before);
  {
    cuda::ScopedDevice const device(other);
    EXPECT_TRUE(cuda::has_context(other));
  }
  EXPECT_EQ(current_gpu(), was_in_use ? before : other);
  EXPECT_EQ(cuda::has_context(before), was_in_use || other == before);
  EXPECT_FALSE(cuda::has_context(count));
}

}  // namespace
}  // namespace bitkin::test
