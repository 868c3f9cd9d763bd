#include "unittests/support/grm_reference.hpp"
#include "worklets/grm/engine.hpp"
#include "worklets/grm/plan.hpp"

#include <map>
#include <random>

namespace bitkin::test {
namespace {

using namespace grm_detail;

TEST(ProductJob, UnitsCoverEachStepOfEachBlockOnce) {
  std::mt19937 random(1);
  auto const below = [&](Index limit) { return static_cast<Index>(random() % limit); };
  for (int trial = 0; trial < 300; ++trial) {
    ProductJob job;
    job.planes.steps = 1 + below(70);
    job.rows.begin = below(12) * block_side;
    job.rows.end = job.rows.begin + 1 + below(5000);
    job.band = (1 + below(16)) * block_side;
    job.balance(1 + below(70));

    std::map<std::pair<Index, Index>, Index> covered;
    for (Index number = 0; number < job.num_units(); ++number) {
      WorkUnit const unit = job.unit(number);
      Index& steps_done = covered[{unit.row, unit.column}];
      ASSERT_EQ(unit.steps.begin, steps_done);
      ASSERT_GT(unit.steps.size(), 0);
      steps_done = unit.steps.end;
    }
    std::map<std::pair<Index, Index>, Index> expected;
    for (Index row = job.rows.begin; row < job.rows.end; row += block_side) {
      for (Index column = 0; column <= row; column += block_side) expected[{row, column}] = job.planes.steps;
    }
    ASSERT_EQ(covered, expected);
  }
}

TEST(MemoryPlan, KeepsGenotypesOnASmallGpuForLongChunks) {
  GenotypeSource const source{50000, 100000};
  GrmOutput const output;
  GrmOptions options(GrmMethod::gcta);
  options.device_memory = Index{3400} << 20;
  GrmPlan choice;
  choice.kernel = GrmKernel::wgmma;
  choice.on_device = true;
  GrmPlan const plan = fitted_into_memory({source, output, options, choice});
  EXPECT_TRUE(plan.keeps_genotypes);
  EXPECT_GE(plan.chunk_variants, 25000);
  EXPECT_LE(plan.working_bytes, options.device_memory);
}

TEST(Arithmetic, TheLargestResultFitsItsFixedPoint) {
  for (Index const variants : {Index{1}, (Index{1} << 20) - 1, Index{1} << 20, max_variants}) {
    EXPECT_LT(std::ldexp(4.0 * static_cast<double>(variants), fraction_bits_for(variants)), std::ldexp(1.0, 63));
  }
  EXPECT_EQ(fraction_bits_for(1000000), 41);
  EXPECT_EQ(fraction_bits_for(max_variants), 32);
}

TEST(Arithmetic, RefusesDataTooRareForItsFixedPoint) {
  GenotypeSource const source{1000000, 100000000};
  GrmOutput const output;
  GrmOptions const options(GrmMethod::vanraden);
  Task const task{source, output, options, {}};
  auto const with_frequency = [&](Index alleles) {
    VariantStatistics const each = task.weighting(nullptr).of(0, {static_cast<int>(alleles), 0});
    auto const count = static_cast<Fixed>(source.num_variants);
    Totals all = each.totals;
    all.add(each.totals, [&](Fixed& total, Fixed own) { total = own * count; });
    return scaling_for(task, all);
  };
  EXPECT_TRUE(refuses("too rare", [&] { with_frequency(200); }));
  EXPECT_NEAR(std::ldexp(with_frequency(2000).divisor, -task.fraction_bits()), 1e8 * 2 * 0.001 * 0.999, 0.01);
}

TEST(Arithmetic, TrianglePositionsExceedTwoToThe31) { EXPECT_EQ(Destination{}.position(500000, 7), 125000250007); }

}  // namespace
}  // namespace bitkin::test
