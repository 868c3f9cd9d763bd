#include "unittests/support/grm_reference.hpp"

#include <bitkin/core/genotype_matrix.hpp>
#include <bitkin/worklets/ld.hpp>
#include <bitkin/worklets/relatives.hpp>

#include <cmath>
#include <random>

namespace bitkin::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;

/// Most samples repeat their call of a variant just before.
Cohort linked(Index samples, Index variants, double missing_rate) {
  Cohort cohort(samples, variants, missing_rate, samples);
  std::mt19937 random(1);
  for (Index v = 3; v < variants; ++v) {
    for (Index s = 0; s < samples && v % 11 != 0; ++s) {
      if (int const earlier = cohort.call(s, v - 1 - v % 3);
          random() % 10 < 7 && earlier != missing_call && cohort.call(s, v) != missing_call)
        cohort.set(s, v, earlier);
    }
  }
  return cohort;
}

double plain_r(Cohort const& cohort, Index i, Index j) {
  std::array<double, 6> sums{};
  for (Index s = 0; s < cohort.samples(); ++s) {
    int const x = cohort.call(s, i);
    int const y = cohort.call(s, j);
    std::array const terms{1, x, y, x * x, y * y, x * y};
    for (std::size_t k = 0; k < sums.size() && x != missing_call && y != missing_call; ++k) sums[k] += terms[k];
  }
  auto const [n, x, y, xx, yy, xy] = sums;
  return (n * xy - x * y) / std::sqrt((n * xx - x * x) * (n * yy - y * y));
}

/// Three chromosomes, of which the second has one variant, with uneven gaps.
VariantPlaces places_for(Index variants) {
  VariantPlaces places;
  for (Index v = 0; v < variants; ++v) {
    places.chromosomes.push_back(v < variants / 3 ? 0 : v == variants / 3 ? 1 : 2);
    places.positions.push_back(v == 0 ? 5 : places.positions.back() + v * v % 17);
  }
  return places;
}

class LdKernel : public Kernel {
 protected:
  static LdOptions chosen() { return {options(GrmMethod::raw)}; }
  static LdOptions on_cpu() { return {options_for(GrmMethod::raw, GrmKernel::portable)}; }
};

TEST_P(LdKernel, TheSquareFollowsTheFormula) {
  for (auto const& [samples, variants] : {std::pair(1, 1), {2, 3}, {33, 257}, {513, 40}, {1025, 70}, {130, 600}}) {
    for (double const missing : {0.0, 0.2}) {
      Cohort const cohort = linked(samples, variants, missing);
      std::vector<double> square(Index{variants} * variants, 7);
      std::vector<double> portable = square;
      ld_matrix(Space(), cohort.streamed(), LdStatistic::r, square.data(), chosen());
      ld_matrix(Space(), cohort.in_memory(), LdStatistic::r, portable.data(), on_cpu());
      EXPECT_TRUE(same_bytes(square, portable));
      for (Index at = 0; at < static_cast<Index>(square.size()); at += 1 + at % 5) {
        double const expected = plain_r(cohort, at / variants, at % variants);
        ASSERT_TRUE(std::isnan(expected) ? std::isnan(square[at]) : std::abs(square[at] - expected) < 1e-14) << at;
      }
    }
  }
}

TEST_P(LdKernel, PairsAreThoseOfTheWindowInOrder) {
  Cohort const cohort = linked(45, 4500, 0.05);
  VariantPlaces const places = places_for(cohort.variants());
  for (LdWindow const window : {LdWindow{2, 1000, 0}, LdWindow{9, 30, 0.2}, LdWindow{max_variants, 2300, 0.3}}) {
    std::vector<std::pair<Index, Index>> expected;
    for (Index i = 0; i < cohort.variants(); ++i) {
      for (Index j = i + 1;
           j < min(cohort.variants(), i + window.variants) && places.chromosomes[j] == places.chromosomes[i] &&
           places.positions[j] - places.positions[i] <= window.base_pairs;
           ++j) {
        if (std::pow(plain_r(cohort, i, j), 2) >= window.min_r2 - 1e-14) expected.emplace_back(i, j);
      }
    }
    std::vector<std::pair<Index, Index>> found;
    auto const take = [&](std::vector<LdPair> const& pairs) {
      for (LdPair const& pair : pairs) found.emplace_back(pair.first, pair.second);
      LdPair const& last = pairs.back();
      EXPECT_NEAR(std::sqrt(last.r2) * (last.is_negative ? -1 : 1), plain_r(cohort, last.first, last.second), 1e-14);
    };
    ld_pairs(Space(), cohort.streamed(), places, window, take, chosen());
    EXPECT_TRUE(found == expected) << found.size() << " pairs, not " << expected.size();
  }
}

TEST_P(LdKernel, PruningLeavesNoConflictAndIsTheSameEverywhere) {
  Cohort const cohort = linked(150, 4700, 0.03);
  VariantPlaces const places = places_for(cohort.variants());
  for (Pruning const pruning :
       {Pruning{50, false, 5, 0.2, 1}, {2, false, 1, 0.1, 2}, {700, false, 90, 0.15, 2}, {400, true, 1, 0.3, 1}}) {
    std::vector<bool> const kept = prune(Space(), cohort.streamed(), places, pruning, chosen()).is_kept;
    EXPECT_EQ(kept, prune(Space(), cohort.in_memory(), places, pruning, on_cpu()).is_kept);
    EXPECT_GT(std::count(kept.begin(), kept.end(), true), 500);
    EXPECT_TRUE(kept[cohort.variants() / 3]);
    for (Index j = 1; j < cohort.variants(); ++j) {
      for (Index i = max(j - min(pruning.window - pruning.step, 9), 0); i < j && kept[j]; ++i)
        ASSERT_FALSE(kept[i] && places.chromosomes[i] == places.chromosomes[j] &&
                     std::pow(plain_r(cohort, i, j), 2) > pruning.max_r2 + 1e-12);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, LdKernel, testing::ValuesIn(grm_kernels()),
                         [](auto const& test) { return test.param.name; });

TEST(Ld, TakesViewsOfTheDefaultSpaceAndRefusesBadArguments) {
  Cohort const cohort = linked(70, 300, 0.1);
  GenotypeMatrix<Space::memory_space> const matrix(Space(), cohort.in_memory());
  Kokkos::View<double*> const square("test::square", 90000);
  ld_matrix(Space(), matrix.source(), LdStatistic::r2, square.data());
  auto const found = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), square);
  std::vector<double> expected(90000);
  ld_matrix(Space(), cohort.in_memory(), LdStatistic::r2, expected.data());
  EXPECT_TRUE(same_bytes({found.data(), found.data() + found.size()}, expected));

  VariantPlaces places = places_for(300);
  LdOptions tight;
  tight.host_memory = 1000;
  EXPECT_THROW(prune(Space(), cohort.in_memory(), places, {}, tight), MemoryError);
  EXPECT_TRUE(refuses("step", [&] { prune(Space(), cohort.in_memory(), places, {5, false, 6}); }));
  places.positions[7] = 0;
  EXPECT_TRUE(refuses("variant 7 is out of order", [&] { prune(Space(), cohort.in_memory(), places, {}); }));
}

TEST(Relatives, AreRemovedByThePlainRule) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    int const n = 1 + trial % 30;
    std::vector<GrmPair> pairs;
    for (int at = 0; at < n * n; ++at) {
      if (at % n < at / n && static_cast<int>(random() % 200) < trial) pairs.push_back({at / n, at % n, 1, 0, 0, 0});
    }
    std::vector<bool> expected(n, true);
    for (std::vector<GrmPair> left = pairs; !left.empty();) {
      std::vector<int> degrees(n);
      for (GrmPair const& pair : left) ++degrees[pair.row], ++degrees[pair.column];
      Index removed = std::max_element(degrees.begin(), degrees.end()) - degrees.begin();
      Index const single = std::find(degrees.begin(), degrees.end(), 1) - degrees.begin();
      for (GrmPair const& pair : left)
        removed = pair.row == single ? pair.column : pair.column == single ? pair.row : removed;
      expected[removed] = false;
      left.erase(std::remove_if(left.begin(), left.end(),
                                [&](GrmPair const& pair) { return pair.row == removed || pair.column == removed; }),
                 left.end());
    }
    EXPECT_EQ(without_relatives(n, pairs), expected) << trial;
  }
}

}  // namespace

}  // namespace bitkin::test
