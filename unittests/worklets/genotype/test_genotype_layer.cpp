#include "unittests/support/grm_reference.hpp"
#include "worklets/genotype/chunk_loader.hpp"
#include "worklets/genotype/memory_budget.hpp"
#include "worklets/genotype/split_planes.hpp"
#include "worklets/genotype/variant_counts.hpp"

#include <bitkin/worklets/grm.hpp>

namespace bitkin::test {
namespace {

using namespace genotype_detail;
using Space = Kokkos::DefaultExecutionSpace;

TEST(VariantCounts, IgnoreThePadding) {
  for (Index const samples : {1, 31, 32, 33, 128, 1001}) {
    Cohort const cohort(samples, 20, 0.2, 1);
    GenotypeSource const source = cohort.in_memory();
    for (Index v = 0; v < cohort.variants(); ++v) {
      AlleleCounts expected;
      for (Index s = 0; s < samples; ++s)
        cohort.call(s, v) == missing_call ? ++expected.missing : expected.alleles += cohort.call(s, v);
      AlleleCounts const found = count_variant(source.rows + v * source.pitch(), samples);
      ASSERT_EQ(std::pair(found.alleles, found.missing), std::pair(expected.alleles, expected.missing)) << samples;
    }
  }
}

TEST(Planes, HoldEachLoadedCallAndZeroPadding) {
  Cohort const cohort(261, 1500, 0.1, 2);
  Range const variants{300, 1399};
  Space const space;
  for (GenotypeSource const& source : {cohort.in_memory(), cohort.streamed()}) {
    Kokkos::View<std::uint8_t*> const rows("bitkin::test::rows", variants.size() * source.pitch());
    Planes planes{nullptr, 2 * block_side, 2, {missing_plane, max_planes}};
    Kokkos::View<std::uint32_t*> const words("bitkin::test::planes", max_planes * planes.words_per_plane());
    Kokkos::deep_copy(words, ~0U);
    planes.words = words.data();
    ChunkLoader loader(space, source, rows.data(), 0);
    SplitIntoPlanes const split{{loader.load(variants), source.pitch(), cohort.samples(), variants.size(), planes},
                                nullptr};
    Kokkos::parallel_for(SplitIntoPlanes::label, range_policy(space, split.size()), split);

    auto const on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), words);
    planes.words = on_host.data();
    for (Index s = 0; s < planes.samples; ++s) {
      for (Index v = 0; v < 2 * step_variants; ++v) {
        int const call = s < cohort.samples() && v < variants.size() ? cohort.call(s, variants.begin + v) : 0;
        auto const bit = [&](int plane) {
          return (planes.at(plane, s, v / slice_variants)[v / 32 % slice_words] >> v % 32 & 1) != 0;
        };
        ASSERT_EQ((std::array{bit(missing_plane), bit(carrier_plane), bit(homozygous_plane), bit(heterozygous_plane)}),
                  (std::array{call == missing_call, call >= 1, call == 2, call == 1}))
            << s << ' ' << v;
      }
    }
  }
}

TEST(MemoryBudget, ChunksShrinkToOneStep) {
  Chunking chunking{100 * step_variants, 4};
  for (Index before = chunking.chunk_variants * chunking.chunks_in_flight; shrink(chunking);) {
    ASSERT_EQ(chunking.chunk_variants % step_variants, 0);
    ASSERT_LT(chunking.chunk_variants * chunking.chunks_in_flight, before);
    before = chunking.chunk_variants * chunking.chunks_in_flight;
  }
  EXPECT_EQ(chunking.chunk_variants * chunking.chunks_in_flight, step_variants);
}

TEST(DeviceChoice, AgreesWithTheGrmPlan) {
  for (GrmDevice const device : {GrmDevice::automatic, GrmDevice::cpu}) {
    GrmOptions options;
    options.device = device;
    DeviceChoice const choice = choose_device(Space(), options);
    GrmPlan const plan = plan_grm(Space(), {}, {}, options);
    EXPECT_EQ(std::tie(choice.kernel, choice.gpu, choice.device_name),
              std::tie(plan.kernel, plan.gpu, plan.device_name));
    EXPECT_TRUE(device != GrmDevice::cpu || !choice.on_device);
  }
}

}  // namespace
}  // namespace bitkin::test
