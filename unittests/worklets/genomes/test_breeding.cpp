#include "unittests/support/default_spaces.hpp"
#include "unittests/support/refusals.hpp"

#include <bitkin/worklets/breeding.hpp>

#include <cmath>
#include <numeric>
#include <set>

namespace bitkin::test {
namespace {

struct Scheme {
  Selection selection;
  Index size;
  Index generations;
  double heritability = 0.4;
};

template <class Space>
BreedingHistory breed(Space const& space, Scheme const& scheme, std::uint64_t seed,
                      GrmDevice device = GrmDevice::automatic) {
  constexpr Index sites = 1000;
  Population herd(space, GeneticMap::uniform(sites, 30, 30), scheme.size,
                  draw_frequencies(sites, Spectrum::uniform, 0.1, seed), {0, 0, seed});
  AdditiveTrait const trait(herd, TraitOptions{scheme.heritability, sites});
  BreedingProgramme programme(herd, trait, scheme.selection, {device});
  BreedingHistory history;
  for (Generation current;; programme.advance(scheme.size, current)) {
    current = programme.evaluate();
    history.add(current, herd.parents(), programme.summarize(current));
    if (current.number == scheme.generations) return history;
  }
}

/// The mean of the upper share of a standard normal distribution.
double intensity(double share) {
  double low = -5;
  for (int power = 3; power > -30; --power) {
    double const step = std::ldexp(1, power);
    low += std::erfc((low + step) / std::sqrt(2)) / 2 > share ? step : 0;
  }
  return std::exp(-low * low / 2) / std::sqrt(2 * M_PI) / share;
}

class Breeding : public OnDefaultSpaces {
 protected:
  static BreedingHistory history_of(Scheme const& scheme, std::uint64_t seed = 1) {
    BreedingHistory history;
    on_space([&](auto const& space) { history = breed(space, scheme, seed); });
    return history;
  }
};

TEST_P(Breeding, ParentsAreTheBestOfEachSex) {
  BreedingHistory const history = history_of({{SelectOn::genetic_value, 1, 3, 7}, 401, 2});
  for (Index generation = 1; generation <= 2; ++generation) {
    auto const* const before = &history.individuals[401 * (generation - 1)];
    std::set<int> used[2];
    for (Index i = 0; i < 401; ++i) {
      used[0].insert(before[401 + i].parents.father);
      used[1].insert(before[401 + i].parents.mother);
    }
    for (int const sex : {1, 2}) {
      std::vector<int> ranked(401);
      std::iota(ranked.begin(), ranked.end(), 0);
      auto const rank = [&](int i) { return std::pair(before[i].sex == sex, before[i].genetic); };
      std::sort(ranked.begin(), ranked.end(), [&](int a, int b) { return rank(a) > rank(b); });
      EXPECT_EQ(used[sex - 1], std::set<int>(ranked.begin(), ranked.begin() + (sex == 1 ? 3 : 7)));
    }
  }
}

TEST_P(Breeding, TheResponseFollowsTheBreedersEquation) {
  // R = i r sigma_A, where the accuracy r of a phenotype is h.
  double const i = (intensity(200 / 2000.0) + intensity(1000 / 2000.0)) / 2;
  for (auto const& [on, accuracy] : {std::pair(SelectOn::phenotype, std::sqrt(0.4)), {SelectOn::genetic_value, 1}}) {
    double response = 0;
    for (std::uint64_t seed = 1; seed <= 10; ++seed) {
      auto const generations = history_of({{on, 1, 200, 1000}, 4000, 1}, seed).generations;
      EXPECT_NEAR(generations[0].accuracy, accuracy, 0.04);
      response += (generations[1].mean - generations[0].mean) / 10;
    }
    // The standard error is about 0.007.
    EXPECT_NEAR(response, i * accuracy * std::sqrt(0.4), 0.025);
  }
}

TEST_P(Breeding, InbreedingGrowsAtWrightsRate) {
  for (auto const& [sires, dams] : {std::pair(10, 100), {25, 25}}) {
    // Without heritability, the parents are a random sample.
    double rate = 0;
    for (std::uint64_t seed = 1; seed <= 8; ++seed) {
      auto const generations = history_of({{SelectOn::phenotype, 1, sires, dams}, 400, 22, 0}, seed).generations;
      rate += (1 - std::pow((1 - generations[22].inbreeding) / (1 - generations[2].inbreeding), 1.0 / 20)) / 8;
    }
    double const expected = 1 / (8.0 * sires) + 1 / (8.0 * dams);
    EXPECT_NEAR(rate, expected, 0.1 * expected) << sires << " sires";
  }
}

TEST_P(Breeding, GblupIsMoreAccurateThanPhenotypesAndTheSameEverywhere) {
  Scheme const scheme{{SelectOn::gblup, 1, 10, 100}, 600, 3};
  BreedingHistory const history = history_of(scheme);
  auto const by_phenotype = history_of({{SelectOn::phenotype, 1, 10, 100}, 600, 3}).generations;
  EXPECT_GT(history.generations[2].accuracy, by_phenotype[2].accuracy + 0.05);
  BreedingHistory const on_cpu = breed(Kokkos::DefaultHostExecutionSpace(), scheme, 1, GrmDevice::cpu);
  for (std::size_t i = 0; i < history.individuals.size(); ++i)
    ASSERT_EQ(history.individuals[i].estimate, on_cpu.individuals[i].estimate) << i;
}

TEST_P(Breeding, RefusesImpossibleSchemes) {
  EXPECT_TRUE(refuses("too few for 6 sires", [] { history_of({{SelectOn::phenotype, 1, 6, 1}, 10, 1}); }));
  EXPECT_TRUE(refuses("neither a selected share", [] { history_of({{SelectOn::phenotype, 0.5, 1, 1}, 10, 1}); }));
}

INSTANTIATE_TEST_SUITE_P(Spaces, Breeding, testing::ValuesIn(OnDefaultSpaces::names()), name_of_space);

}  // namespace
}  // namespace bitkin::test
