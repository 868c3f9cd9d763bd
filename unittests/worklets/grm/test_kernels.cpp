#include "unittests/support/grm_reference.hpp"
#include "worklets/genotype/device_choice.hpp"

#include <bitkin/worklets/grm.hpp>

#include <algorithm>
#include <random>
#include <thread>

namespace bitkin::test {
namespace {

TEST_P(Kernel, MatchesAWorkedExample) {
  Cohort cohort(3, 2, 0, 0);
  int const calls[3][2] = {{2, 0}, {1, missing_call}, {0, 1}};
  for (int i = 0; i < 6; ++i) cohort.set(i / 2, i % 2, calls[i / 2][i % 2]);
  // The means are 1 and 1/2, so Z = (1, -1/2; 0, 0; -1, 1/2), and the variances sum to 1/2 + 3/8.
  using Square = std::vector<double>;
  EXPECT_EQ(square_of(cohort.in_memory(), options(GrmMethod::raw)), (Square{4, 2, 0, 2, 1, 0, 0, 0, 1}));
  EXPECT_EQ(square_of(cohort.in_memory(), options(GrmMethod::centered)),
            (Square{1.25, 0, -1.25, 0, 0, 0, -1.25, 0, 1.25}));
  EXPECT_EQ(square_of(cohort.in_memory(), options(GrmMethod::vanraden))[0], 10.0 / 7);
  // The weights are 2 and 8/3, and sample 1 has one call.
  Square const gcta = square_of(cohort.in_memory(), options(GrmMethod::gcta));
  EXPECT_NEAR(gcta[0], (2 + 2.0 / 3) / 2, 1e-6);
  EXPECT_NEAR(gcta[2], (-2 - 2.0 / 3) / 2, 1e-6);
  EXPECT_NEAR(gcta[1], 0, 1e-6);
}

TEST_P(Kernel, MatchesTheReferenceOnAwkwardSizes) {
  unsigned seed = 0;
  for (auto const& [samples, variants] : {std::pair{1, 1},
                                          {5, 0},
                                          {2, 63},
                                          {3, 64},
                                          {17, 65},
                                          {63, 1023},
                                          {64, 1024},
                                          {65, 1025},
                                          {127, 33},
                                          {129, 255},
                                          {255, 31},
                                          {256, 129},
                                          {257, 2049},
                                          {1025, 70}}) {
    expect_every_method(Cohort(samples, variants, 0, ++seed));
    expect_every_method(Cohort(samples, variants, 0.03, ++seed));
  }
}

TEST_P(Kernel, MatchesTheReferenceOnRandomSizes) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 8; ++trial) {
    auto const samples = static_cast<Index>(1 + random() % 400);
    auto const variants = static_cast<Index>(1 + random() % 3000);
    expect_every_method(Cohort(samples, variants, trial % 2 == 0 ? 0.01 : 0.45, random()));
  }
}

TEST_P(Kernel, SpansSeveralChunks) { expect_every_method(Cohort(21, 140001, 0.02, 5)); }

TEST_P(Kernel, TakesManyMissingCallsOnEitherSideOfTheDiagonal) {
  Cohort const cohort(259, 2700, 0.8, 15);
  EXPECT_TRUE(agrees(cohort, GrmMethod::vanraden, square_of(cohort.in_memory(), options(GrmMethod::vanraden))));
}

TEST_P(Kernel, HoldsItsAccuracyWithFewerFractionBits) {
  Cohort const cohort(5, (1 << 20) + 77, 0.02, 14);
  EXPECT_TRUE(agrees(cohort, GrmMethod::vanraden, square_of(cohort.in_memory(), options(GrmMethod::vanraden))));
}

TEST_P(Kernel, SpansManySamples) {
  Cohort const cohort(4200, 9, 0.1, 6);
  EXPECT_TRUE(agrees(cohort, GrmMethod::vanraden, square_of(cohort.in_memory(), options(GrmMethod::vanraden))));
}

TEST_P(Kernel, DoesNotOverflowWhenEveryTermIsAtItsLargest) {
  Cohort cohort(6, 131072, 0, 7);
  for (Index v = 0; v < cohort.variants(); ++v) {
    for (Index s = 0; s < 6; ++s) cohort.set(s, v, s < 2 ? missing_call : s == 5 && v % 1000 == 0 ? 1 : 2);
  }
  expect_every_method(cohort);
}

TEST_P(Kernel, GivesASampleWithoutCallsExactZeros) {
  Cohort cohort(40, 500, 0.05, 8);
  for (Index v = 0; v < 500; ++v) cohort.set(13, v, missing_call);
  for (Index s = 0; s < 40; ++s) cohort.set(s, 99, missing_call);
  expect_every_method(cohort);
  std::vector<double> const square = square_of(cohort.in_memory(), options(GrmMethod::vanraden));
  for (Index j = 0; j < 40; ++j) EXPECT_EQ(square[Index{13} * 40 + j], 0);
}

TEST_P(Kernel, HoldsItsAccuracyOnSingletonsOfEitherAllele) {
  Cohort cohort(701, 900, 0, 9);
  for (Index v = 0; v < 900; ++v) {
    for (Index s = 0; s < 701; ++s)
      cohort.set(s, v, s == v % 3 ? 1 : (s + v) % 9 < 4 ? missing_call : v % 2 == 0 ? 0 : 2);
  }
  expect_every_method(cohort);
}

TEST_P(Kernel, CountsKinshipAtRareVariantsOfEitherAllele) {
  // Most variants have a few calls of each kind, all among the same samples, so that every combination occurs.
  Cohort cohort(530, 700, 0.01, 16);
  std::mt19937 random(17);
  for (Index v = 0; v < 600; ++v) {
    for (Index s = 0; s < 530; ++s)
      cohort.set(s, v, s % 44 == 1 ? static_cast<int>(random() % 4) - 1 : v % 2 == 0 ? 0 : 2);
  }
  expect_method(cohort, GrmMethod::king);
}

TEST_P(Kernel, RefusesToDivideWithoutAPolymorphicVariant) {
  Cohort cohort(4, 2, 0, 10);
  for (int i = 0; i < 8; ++i) cohort.set(i / 2, i % 2, 2 * (i % 2));
  for (GrmMethod const method : {GrmMethod::vanraden, GrmMethod::gcta}) {
    EXPECT_TRUE(refuses("polymorphic", [&] { square_of(cohort.in_memory(), options(method)); }));
  }
}

TEST_P(Kernel, GivesTheSameBytesForAnyTilesThreadsAndMemory) {
  Cohort const cohort(1100, 4500, 0.02, 11);
  for (GrmMethod const method : {GrmMethod::raw, GrmMethod::vanraden, GrmMethod::gcta, GrmMethod::king}) {
    GrmOptions on_cpu(method);
    on_cpu.device = GrmDevice::cpu;
    std::vector<double> const expected = square_of(cohort.in_memory(), on_cpu);
    bool const is_slow = GetParam().kernel == GrmKernel::portable && counts_pair_by_pair(method);
    for (int variation = 0; variation < (is_slow ? 1 : 3); ++variation) {
      SCOPED_TRACE(variation);
      GrmOptions cut = options(method);
      cut.tile = 256 + 256 * variation;
      cut.threads = 1 + variation;
      cut.streams = 1 + 3 * variation;
      GrmSummary summary;
      EXPECT_TRUE(square_of(cohort.streamed(), cut, &summary) == expected);

      Index& limit = summary.plan.on_device ? cut.device_memory : cut.host_memory;
      limit = summary.plan.working_bytes * 11 / 20;
      EXPECT_TRUE(square_of(cohort.streamed(), cut, &summary) == expected);
      EXPECT_EQ(summary.missing_calls, cohort.missing_calls());
      EXPECT_LE(summary.plan.working_bytes, limit);
      EXPECT_LT(summary.plan.panel_rows, cohort.samples());
      // These two can have planes so small beside their sums that the whole chunk still fits.
      if (method != GrmMethod::king && GetParam().kernel != GrmKernel::int8) {
        EXPECT_LT(summary.plan.chunk_variants, cohort.variants());
      }
    }
  }
}

TEST_P(Kernel, DeliversEachTileOnceOnTheCallingThread) {
  Cohort const cohort(600, 200, 0.02, 12);
  std::vector<double> const expected = square_of(cohort.in_memory(), options(GrmMethod::centered));
  for (GrmLayout const layout : {GrmLayout::triangle, GrmLayout::square}) {
    std::vector<std::pair<Index, Index>> corners;
    std::vector<double> shares;
    Index agreeing = 0;
    auto const caller = std::this_thread::get_id();
    auto const take = [&](GrmTile const& tile) {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      corners.emplace_back(tile.rows.begin, tile.columns.begin);
      for (Index i = tile.rows.begin; i < tile.rows.end; ++i) {
        for (Index j = tile.columns.begin; j < tile.columns.end; ++j)
          agreeing += tile(i, j) == expected[i * 600 + j] ? 1 : 0;
      }
    };
    GrmOptions tiled = options(GrmMethod::centered);
    tiled.tile = 512;
    tiled.progress = [&](double share) { shares.push_back(share); };
    grm(Kokkos::DefaultExecutionSpace(), cohort.in_memory(), grm_tiles(layout, take), tiled);

    using Corners = decltype(corners);
    bool const square = layout == GrmLayout::square;
    EXPECT_EQ(corners,
              square ? (Corners{{0, 0}, {512, 0}, {0, 512}, {512, 512}}) : (Corners{{0, 0}, {512, 0}, {512, 512}}));
    EXPECT_EQ(agreeing, 600 * 600 - (square ? 0 : 512 * 88));
    ASSERT_FALSE(shares.empty());
    EXPECT_TRUE(std::is_sorted(shares.begin(), shares.end()));
    EXPECT_NEAR(shares.back(), 1, 1e-9);
  }
}

TEST_P(Kernel, PropagatesTheCallersExceptionsAndRecovers) {
  Cohort const cohort(600, 3000, 0.02, 13);
  GrmOptions reusing = options(GrmMethod::vanraden);
  reusing.workspace.emplace();
  reusing.tile = 256;
  GrmOutput const failing = grm_tiles(GrmLayout::square, [](GrmTile const&) { throw InputError("disk full"); });
  EXPECT_TRUE(
      refuses("disk full", [&] { grm(Kokkos::DefaultExecutionSpace(), cohort.in_memory(), failing, reusing); }));
  GenotypeSource unreadable = cohort.streamed();
  unreadable.read = [](Range, std::uint8_t*) { throw InputError("unreadable"); };
  EXPECT_TRUE(refuses("unreadable", [&] { square_of(unreadable, reusing); }));
  EXPECT_TRUE(agrees(cohort, GrmMethod::vanraden, square_of(cohort.streamed(), reusing)));
}

}  // namespace

TEST(Kernels, BlackwellDefaultsToEightBits) {
  EXPECT_EQ(genotype_detail::fastest_gpu_kernel(89), GrmKernel::mma);
  EXPECT_EQ(genotype_detail::fastest_gpu_kernel(90), GrmKernel::wgmma);
  EXPECT_EQ(genotype_detail::fastest_gpu_kernel(100), GrmKernel::int8);
  EXPECT_EQ(genotype_detail::fastest_gpu_kernel(120), GrmKernel::int8);
}

INSTANTIATE_TEST_SUITE_P(Grm, Kernel, testing::ValuesIn(grm_kernels()),
                         [](auto const& kernel) { return kernel.param.name; });

}  // namespace bitkin::test
