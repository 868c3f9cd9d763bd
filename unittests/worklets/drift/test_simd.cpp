#include "worklets/drift/simd/batch.hpp"

#include <gtest/gtest.h>

#include <random>

namespace bitkin::test {
namespace {

using namespace drift_detail;

void expect_the_plain_counts(CountBatch* kernel) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    DriftOptions options;
    options.seed = random();
    options.cloning = trial % 3 == 0 ? 0.5 : 0.3;
    options.fitness = {1, 1.3, 0.7};
    options.a_to_b = trial % 2 == 0 ? 0 : 0.03;
    Model const model = model_of(options);
    // Some ranges cross pair 2^32, and some end with a single offspring.
    Index const first = (trial % 4 == 1 ? (Index{1} << 32) - 700 : 0) + static_cast<Index>(random() % 600);
    Range const pairs{first, first + 1 + static_cast<Index>(random() % (trial < 50 ? 70 : 5000))};
    Cohort cohort{};
    cohort.parents = {7, 11, 5};
    cohort.size = 2 * pairs.end - (trial % 5 == 0 ? 1 : 0);
    cohort.generation = trial;
    cohort.replicate = trial / 7;
    Matings const matings(model, cohort);
    ASSERT_EQ(count_in_batches(matings, pairs, kernel), matings.count_offspring<true>(pairs, 1)) << trial;
  }
}

TEST(DriftSimd, Avx2) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this CPU has no AVX2";
  expect_the_plain_counts(count_batch_avx2);
}

TEST(DriftSimd, Avx512) {
  if (!__builtin_cpu_supports("avx512f")) GTEST_SKIP() << "this CPU has no AVX-512";
  expect_the_plain_counts(count_batch_avx512);
}

}  // namespace
}  // namespace bitkin::test
