#include "unittests/support/refusals.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/genotype_array.hpp>
#include <bitkin/core/interrupt.hpp>

#include <random>

namespace bitkin::test {
namespace {

TEST(GenotypeArray, PacksEitherOrderOnAwkwardSizes) {
  std::mt19937 random(1);
  for (auto const& [samples, variants] : {std::pair<Index, Index>{1, 1}, {3, 1025}, {1027, 5}, {261, 259}}) {
    std::vector<std::int16_t> values(samples * variants);
    for (std::int16_t& value : values) value = static_cast<std::int16_t>(static_cast<int>(random() % 4) - 1);
    for (bool const by_sample : {false, true}) {
      GenotypeArray const array{
          values.data(),          NumberKind::signed_integer, 16, samples, variants, by_sample ? variants : 1,
          by_sample ? 1 : samples};
      std::vector<std::int8_t> calls(values.size());
      unpack_genotypes(pack_genotypes(array, GenotypeCoding::zero_to_two).source, calls.data());
      for (Index i = 0; i < samples * variants; ++i)
        ASSERT_EQ(calls[i], values[i % samples * array.sample_stride + i / samples * array.variant_stride]) << i;
    }
  }
}

TEST(GenotypeArray, ReadsBfloat16AsDosages) {
  std::uint16_t const halves[] = {0x3F00, 0x4000};
  std::vector<float> dosages(2);
  unpack_genotypes(pack_genotypes({halves, NumberKind::bfloat, 16, 2, 1}).source, dosages.data());
  EXPECT_EQ(dosages, std::vector({0.5F, 2.0F}));
}

TEST(Interrupt, StopsWorkOnAllThreadsUntilItIsCleared) {
  EXPECT_THROW(for_each_tile(Index{1} << 40, 0,
                             [](Index tile) {
                               if (tile == 9) set_interrupted(true);
                             }),
               Interrupted);
  set_interrupted(false);
  EXPECT_NO_THROW(throw_if_interrupted());
}

}  // namespace
}  // namespace bitkin::test
