#include "unittests/support/grm_reference.hpp"

#include <bitkin/core/genotype_matrix.hpp>

#include <algorithm>
#include <random>

namespace bitkin::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Matrix = GenotypeMatrix<>;

template <class Value, class ValueAt>
Kokkos::View<Value**> block_of(Index rows, Index columns, ValueAt const& value_at) {
  Kokkos::View<Value**> block("test::block", rows, columns);
  auto const host = Kokkos::create_mirror_view(block);
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < columns; ++c) host(r, c) = static_cast<Value>(value_at(r, c));
  }
  Kokkos::deep_copy(block, host);
  return block;
}

/// Reads the whole matrix back, both by variant and by sample.
template <class CallAt>
testing::AssertionResult holds(Matrix const& matrix, CallAt const& call_at) {
  Kokkos::View<int**> const variants("test::variants", matrix.num_variants(), matrix.num_samples());
  Kokkos::View<std::int8_t**> const samples("test::samples", matrix.num_samples(), matrix.num_variants());
  matrix.get_variants(Space(), 0, variants);
  matrix.get_samples(Space(), 0, samples);
  auto const by_variant = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), variants);
  auto const by_sample = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), samples);
  for (Index s = 0; s < matrix.num_samples(); ++s) {
    for (Index v = 0; v < matrix.num_variants(); ++v) {
      if (by_variant(v, s) == call_at(s, v) && by_sample(s, v) == call_at(s, v)) continue;
      return testing::AssertionFailure() << "sample " << s << ", variant " << v << " is " << by_variant(v, s);
    }
  }
  return testing::AssertionSuccess();
}

int all_missing(Index /*sample*/, Index /*variant*/) { return missing_call; }

/// Writes rows [first, first + rows) of the cohort in one of the four ways.
void fill(Matrix const& matrix, Cohort const& cohort, bool by_variant, bool packed, Index first, Index rows) {
  Index const length = by_variant ? cohort.samples() : cohort.variants();
  auto const call = [&](Index r, Index c) {
    return by_variant ? cohort.call(c, first + r) : cohort.call(first + r, c);
  };
  if (!packed) {
    auto const calls = block_of<int>(rows, length, call);
    return by_variant ? matrix.set_variants(Space(), first, calls) : matrix.set_samples(Space(), first, calls);
  }
  auto const bytes = block_of<std::uint8_t>(rows, (length + 3) / 4, [&](Index r, Index byte) {
    unsigned const bed_code[] = {1, 3, 2, 0};
    unsigned bits = 0;
    for (Index c = 4 * byte; c < std::min(4 * byte + 4, length); ++c) bits |= bed_code[call(r, c) + 1] << 2 * (c % 4);
    return bits;
  });
  by_variant ? matrix.set_packed_variants(Space(), first, bytes) : matrix.set_packed_samples(Space(), first, bytes);
}

TEST(GenotypeMatrix, StartsOutMissing) { EXPECT_TRUE(holds(Matrix(Space(), 7, 5), all_missing)); }

TEST(GenotypeMatrix, TakesBlocksOfAnyKindInAnyOrder) {
  std::mt19937 random(2);
  for (auto const& [samples, variants] : {std::pair{1, 1}, {3, 65}, {4, 4}, {63, 2}, {129, 31}, {0, 3}, {3, 0}}) {
    Matrix const matrix(Space(), samples, variants);
    for (bool const by_variant : {true, false}) {
      Cohort const cohort(samples, variants, 0.2, random());
      std::vector<Range> blocks;
      for (Index first = 0, end = by_variant ? variants : samples; first < end; first = blocks.back().end) {
        blocks.push_back({first, std::min<Index>(first + static_cast<Index>(random() % 7), end)});
      }
      std::shuffle(blocks.begin(), blocks.end(), random);
      for (Range const block : blocks) fill(matrix, cohort, by_variant, random() % 2 == 0, block.begin, block.size());
      EXPECT_TRUE(holds(matrix, [&](Index s, Index v) { return cohort.call(s, v); }));
    }
  }
}

TEST(GenotypeMatrix, ReadsBackABlockFromTheMiddle) {
  Cohort const cohort(11, 3, 0.2, 3);
  Matrix const matrix(Space(), 11, 3);
  fill(matrix, cohort, true, false, 0, 3);
  Kokkos::View<int**> const samples("test::samples", 2, 3);
  matrix.get_samples(Space(), 7, samples);
  auto const host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), samples);
  for (Index i = 0; i < 6; ++i) EXPECT_EQ(host(i / 3, i % 3), cohort.call(7 + i / 3, i % 3));
}

TEST(GenotypeMatrix, NamesABadValueAndKeepsItsContents) {
  Matrix const matrix(Space(), 9, 6);
  auto const with = [](long long bad) { return [bad](Index r, Index c) { return r == 1 && c == 4 ? bad : 1; }; };
  EXPECT_TRUE(refuses("sample 4, variant 3 (counted from 0) has the value 3",
                      [&] { matrix.set_variants(Space(), 2, block_of<int>(3, 9, with(3))); }));
  EXPECT_TRUE(refuses("sample 6, variant 4 (counted from 0) has the value -9",
                      [&] { matrix.set_samples(Space(), 5, block_of<int>(2, 6, with(-9))); }));
  EXPECT_TRUE(refuses("value 255", [&] { matrix.set_samples(Space(), 0, block_of<std::uint8_t>(2, 6, with(255))); }));
  EXPECT_TRUE(refuses("value 4294967296",
                      [&] { matrix.set_samples(Space(), 0, block_of<std::int64_t>(2, 6, with(1LL << 32))); }));
  EXPECT_TRUE(holds(matrix, all_missing));
}

TEST(GenotypeMatrix, RefusesBlocksThatDoNotFit) {
  Matrix const matrix(Space(), 9, 6);
  Kokkos::View<int**> const block("test::block", 2, 9);
  EXPECT_TRUE(refuses("has 9 columns; expected 6", [&] { matrix.set_samples(Space(), 0, block); }));
  EXPECT_TRUE(refuses("2 rows from 5 on do not fit the 6 variants", [&] { matrix.set_variants(Space(), 5, block); }));
  EXPECT_TRUE(refuses("from -1 on", [&] { matrix.get_variants(Space(), -1, block); }));
  EXPECT_TRUE(refuses("cannot hold", [] { return Matrix(Space(), -1, 6); }));
  EXPECT_TRUE(refuses("cannot hold", [] { return Matrix(Space(), Index{1} << 40, Index{1} << 40); }));
}

}  // namespace
}  // namespace bitkin::test
