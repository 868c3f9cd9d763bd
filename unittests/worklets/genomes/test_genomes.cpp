#include "unittests/support/default_spaces.hpp"
#include "unittests/support/refusals.hpp"
#include "unittests/support/statistics.hpp"
#include "worklets/genomes/meiosis.hpp"

#include <bitkin/worklets/genomes.hpp>
#include <bitkin/worklets/grm.hpp>

#include <random>

namespace bitkin::test {
namespace {

using namespace genome_detail;
using Rows = std::vector<std::vector<int>>;
using Chromosomes = std::vector<std::vector<double>>;

/// Returns one row of alleles per haplotype.
template <class Space>
Rows alleles_of(Space const& space, Population<Space> const& population) {
  Index const words = haplotype_words(population.num_sites());
  std::vector<std::uint32_t> packed(2 * population.size() * words);
  detail::download_values(space, packed.data(), population.haplotypes().data(), static_cast<Index>(packed.size()));
  Rows rows(2 * population.size());
  for (Index row = 0; row < 2 * population.size(); ++row) {
    for (Index site = 0; site < 32 * words; ++site)
      rows[row].push_back(static_cast<int>(packed[row * words + site / 32] >> site % 32 & 1));
    EXPECT_EQ(std::count(rows[row].begin() + population.num_sites(), rows[row].end(), 1), 0) << "padding is set";
    rows[row].resize(population.num_sites());
  }
  return rows;
}

/// Returns one row of calls per sample.
template <class Matrix>
Rows calls_of(AnySpace const& space, Matrix const& matrix) {
  std::vector<std::uint8_t> packed(matrix.packed().size());
  detail::download_values(space, packed.data(), matrix.packed().data(), static_cast<Index>(packed.size()));
  Rows rows(matrix.num_samples());
  for (Index sample = 0; sample < matrix.num_samples(); ++sample) {
    for (Index site = 0; site < matrix.num_variants(); ++site)
      rows[sample].push_back(
          call_of_code(code_at(packed[site * row_pitch(matrix.num_samples()) + sample / 4], sample)));
  }
  return rows;
}

Rows sums_of_pairs(Rows const& alleles) {
  Rows sums;
  for (std::size_t row = 0; row < alleles.size(); row += 2) {
    std::vector<int>& sum = sums.emplace_back(alleles[row]);
    std::transform(sum.begin(), sum.end(), alleles[row + 1].begin(), sum.begin(), std::plus<>());
  }
  return sums;
}

double count_of(Rows const& rows, int value) {
  double count = 0;
  for (std::vector<int> const& row : rows) count += static_cast<double>(std::count(row.begin(), row.end(), value));
  return count;
}

/// Returns the parental strand at each site of a gamete, found by a serial walk along the sites.
std::vector<int> reference_strands(GeneticMap const& map, Draws const& draws, Index gamete) {
  std::vector<Index> crossovers;
  for (Index morgan = 0; morgan <= static_cast<Index>(map.morgans()) + 1; ++morgan) {
    PhiloxStream random = draws.stream(Purpose::crossovers, gamete, morgan);
    for (int left = crossovers_in_morgan(random.next()); left > 0; --left)
      crossovers.push_back(morgan * one_morgan + random.next());
  }
  std::sort(crossovers.begin(), crossovers.end());
  std::vector<int> strands;
  std::size_t passed = 0;
  std::uint32_t strand = 0;
  Index position = 0;
  Index chromosome = 0;
  for (std::vector<double> const& sites : map.chromosomes()) {
    strand += draws.stream(Purpose::assortment, gamete, chromosome / 32).next() >> chromosome % 32;
    ++chromosome;
    Index const start = position;
    for (double const site : sites) {
      position = start + std::llround((site - sites.front()) * one_morgan);
      for (; passed < crossovers.size() && crossovers[passed] < position; ++passed) ++strand;
      strands.push_back(static_cast<int>(strand % 2));
    }
  }
  return strands;
}

Rows reference_offspring(Rows const& before, std::vector<Parents> const& pedigree, GeneticMap const& map,
                         Draws const& draws) {
  Rows rows;
  for (Parents const& parents : pedigree) {
    bool const is_clone = parents.mother == Parents::nobody;
    for (int side = 0; side < 2; ++side) {
      Index const parent = side == 0 || is_clone ? parents.father : parents.mother;
      std::vector<int> row = reference_strands(map, draws, static_cast<Index>(rows.size()));
      for (std::size_t site = 0; site < row.size(); ++site)
        row[site] = before.at(2 * parent + (is_clone ? side : row[site]))[site];
      rows.push_back(row);
    }
  }
  return rows;
}

/// A map with recombination hot spots, and with sites that share a position.
GeneticMap irregular_map(std::vector<int> const& lengths, double morgans_each) {
  std::mt19937 random(lengths.front());
  Chromosomes chromosomes;
  for (int const length : lengths) {
    std::vector<double>& sites = chromosomes.emplace_back(1, 0.25);
    while (static_cast<int>(sites.size()) < length)
      sites.push_back(sites.back() + (random() % 8 == 0 ? 8 * morgans_each / length : 0));
  }
  return GeneticMap(chromosomes);
}

template <class Space>
Population<Space> make_founders(Space const& space, GeneticMap const& map, Index size, Reproduction const& reproduction,
                                double frequency = 0.5) {
  return {space, map, size, std::vector<double>(map.num_sites(), frequency), reproduction};
}

using Genomes = OnDefaultSpaces;

TEST_P(Genomes, OffspringMatchTheReferenceOnAwkwardSizes) {
  std::vector<std::vector<int>> const shapes{{1},
                                             {63},
                                             {64},
                                             {65},
                                             {1, 63, 64, 65, 1},
                                             {128, 128},
                                             {2048},
                                             {2049},
                                             {4096, 4097, 1},
                                             std::vector<int>(70, 99),
                                             {131072, 1, 9000}};
  on_space([&](auto const& space) {
    for (std::vector<int> const& lengths : shapes) {
      for (double const morgans : {0.0, 1.3, 30.0}) {
        GeneticMap const map = irregular_map(lengths, morgans);
        Reproduction const reproduction{0.2, 0, 5, lengths.front() % 3};
        auto population = make_founders(space, map, 3, reproduction);
        for (Index const size : {7, 1, 4}) {
          Rows const before = alleles_of(space, population);
          population.advance(size);
          Rows const expected = reference_offspring(before, population.parents(), map, {5, population.generation()});
          ASSERT_TRUE(alleles_of(space, population) == expected)
              << map.num_sites() << " sites, " << morgans << " Morgans";
        }
      }
    }
  });
}

TEST_P(Genomes, ALargePopulationIsTheSameOnEverySpace) {
  if (GetParam() == Kokkos::DefaultHostExecutionSpace::name()) GTEST_SKIP() << "it compares a GPU with the host";
  // A GPU sorts these gametes by parent. With 300 Morgans, a team has too many switches to list.
  for (double const morgans : {20, 300}) {
    auto const words_on = [&](auto const& space) {
      Population herd(space, GeneticMap::uniform(140001, 20, morgans), 1001, std::vector(140001, 0.5), {0.2, 1e-4, 1});
      for (Index const size : {1203, 1203, 77}) herd.advance(size);
      std::vector<std::uint32_t> words(herd.haplotypes().size());
      detail::download_values(space, words.data(), herd.haplotypes().data(), static_cast<Index>(words.size()));
      return words;
    };
    EXPECT_TRUE(words_on(Kokkos::DefaultExecutionSpace()) == words_on(Kokkos::DefaultHostExecutionSpace()));
  }
}

TEST_P(Genomes, RecombinantsFollowHaldane) {
  on_space([&](auto const& space) {
    GeneticMap const map({{0, 0, 0.01, 0.1, 0.5, 1.2, 3}, {0, 0.7}});
    auto population = make_founders(space, map, 1, {0, 0, 3});
    std::uint32_t const strands[8] = {0, 0, 0, 0, 0x1FF};
    detail::upload_values(space, population.haplotypes().data(), strands, 8);
    population.advance(50000);
    Rows const gametes = alleles_of(space, population);
    auto const recombinants = [&](auto const& is_one) {
      return static_cast<double>(std::count_if(gametes.begin(), gametes.end(), is_one));
    };
    auto const haldane = [](double morgans) { return (1 - std::exp(-2 * morgans)) / 2; };
    std::vector<double> const positions{0, 0, 0.01, 0.1, 0.5, 1.2, 3, 1000, 1000.7};
    for (int a = 0; a < 9; ++a) {
      EXPECT_TRUE(has_rate(recombinants([&](auto const& g) { return g[a] == 1; }), 1e5, 0.5));
      for (int b = a + 1; b < 9; ++b)
        EXPECT_TRUE(has_rate(recombinants([&](auto const& g) { return g[a] != g[b]; }), 1e5,
                             haldane(positions[b] - positions[a])))
            << a << ", " << b;
    }
    EXPECT_TRUE(has_rate(recombinants([](auto const& g) { return g[0] != g[3] && g[3] != g[4]; }), 1e5,
                         haldane(0.1) * haldane(0.4)));
  });
}

TEST_P(Genomes, ParentsAreDrawnFairlyFromTheCandidates) {
  on_space([&](auto const& space) {
    GeneticMap const map = GeneticMap::uniform(40, 2, 1);
    auto population = make_founders(space, map, 9, {0.3, 0, 4});
    Rows const before = alleles_of(space, population);
    std::vector<int> const candidates{8, 2, 5};
    population.advance(20000, candidates);
    std::map<std::pair<int, int>, double> seen;
    for (Parents const& parents : population.parents()) ++seen[{parents.father, parents.mother}];
    std::map<std::pair<int, int>, double> pmf;
    for (int const father : candidates) {
      pmf[{father, Parents::nobody}] = 0.3 / 3;
      for (int const mother : candidates) pmf[{father, mother}] = 0.7 / 9;
    }
    EXPECT_TRUE(follows(seen, pmf));
    EXPECT_TRUE(alleles_of(space, population) == reference_offspring(before, population.parents(), map, {4, 1}));
  });
}

TEST_P(Genomes, MutationFlipsAllelesBothWaysAtItsRate) {
  on_space([&](auto const& space) {
    for (int const start : {0, 1}) {
      for (double const rate : {0.002, 0.3, 1.0}) {
        auto population = make_founders(space, GeneticMap::uniform(4999, 3, 3), 1, {0.5, rate, 6}, start);
        population.advance(100);
        EXPECT_TRUE(has_rate(count_of(alleles_of(space, population), 1 - start), 200 * 4999, rate));
      }
    }
  });
}

TEST_P(Genomes, FoundersHaveTheirFrequenciesInEquilibrium) {
  on_space([&](auto const& space) {
    std::vector<double> frequencies = draw_frequencies(130, Spectrum::uniform, 0.01, 1);
    frequencies[0] = 0;
    frequencies[129] = 1;
    Rows const rows = alleles_of(space, Population(space, GeneticMap::uniform(130, 1, 0), 10000, frequencies, {}));
    for (int site = 0; site < 130; ++site) {
      int const other = (site + 1) % 130;
      double ones = 0;
      double pairs = 0;
      for (std::size_t row = 0; row < rows.size(); row += 2) {
        ones += rows[row][site] + rows[row + 1][site];
        pairs += rows[row][site] * rows[row][other] * rows[row + 1][site];
      }
      EXPECT_TRUE(has_rate(ones, 20000, frequencies[site]));
      double const probability = frequencies[site] * frequencies[other] * frequencies[site];
      EXPECT_TRUE(probability < 0.01 || has_rate(pairs, 10000, probability));
    }
  });
}

TEST(Spectrum, HasItsDensity) {
  for (Spectrum const spectrum : {Spectrum::neutral, Spectrum::uniform}) {
    for (int const min_percent : {2, 40}) {
      std::map<int, double> seen;
      for (double const p : draw_frequencies(100000, spectrum, min_percent / 100.0, 2))
        ++seen[static_cast<int>(100 * p)];
      std::map<int, double> pmf;
      for (int cell = min_percent; cell < 100 - min_percent; ++cell) {
        pmf[cell] = spectrum == Spectrum::uniform
                        ? 1.0 / (100 - 2 * min_percent)
                        : std::log((cell + 1.0) / cell) / std::log((100.0 - min_percent) / min_percent);
      }
      EXPECT_TRUE(follows(seen, pmf));
    }
  }
}

TEST_P(Genomes, GenotypesAreSumsOfHaplotypes) {
  on_space([&](auto const& space) {
    for (auto const& [size, sites] : {std::pair{1, 1}, {15, 63}, {16, 64}, {17, 65}, {257, 515}}) {
      auto population = make_founders(space, GeneticMap::uniform(sites, 1, 1), size + 2, {0, 0, 8});
      Rows both = sums_of_pairs(alleles_of(space, population));
      population.advance(size);
      Rows const offspring = sums_of_pairs(alleles_of(space, population));
      both.insert(both.end(), offspring.begin(), offspring.end());
      EXPECT_TRUE(calls_of(space, population.genotypes()) == offspring);
      EXPECT_TRUE(calls_of(space, population.genotypes({0, true})) == both);

      Rows with_missing = calls_of(space, population.genotypes({0.1}));
      EXPECT_TRUE(has_rate(count_of(with_missing, missing_call), size * sites, 0.1));
      Rows const part = calls_of(space, population.genotypes({0.1, false, {sites / 3, sites - sites / 4}}));
      for (int one = 0; one < size; ++one) {
        EXPECT_TRUE(std::equal(part[one].begin(), part[one].end(), with_missing[one].begin() + sites / 3));
        for (int site = 0; site < sites; ++site)
          ASSERT_TRUE(with_missing[one][site] == missing_call || with_missing[one][site] == offspring[one][site]);
      }
    }
  });
}

TEST_P(Genomes, FoundersFromGenotypesKeepThemInRandomPhase) {
  on_space([&](auto const& space) {
    GeneticMap const map = GeneticMap::uniform(161, 2, 1);
    auto const given = make_founders(space, map, 1003, {}, 0.2).genotypes({0.25});
    Rows const calls = calls_of(space, given);
    Rows const alleles = alleles_of(space, Population(space, map, given.source(), {0, 0, 9}));
    double filled = 0;
    double from_father = 0;
    for (std::size_t one = 0; one < calls.size(); ++one) {
      for (int site = 0; site < 161; ++site) {
        int const sum = alleles[2 * one][site] + alleles[2 * one + 1][site];
        ASSERT_TRUE(calls[one][site] == missing_call || calls[one][site] == sum);
        filled += calls[one][site] == missing_call ? sum : 0;
        from_father += calls[one][site] == 1 ? alleles[2 * one][site] : 0;
      }
    }
    EXPECT_TRUE(has_rate(filled, 2 * count_of(calls, missing_call), 0.2));
    EXPECT_TRUE(has_rate(from_father, count_of(calls, 1), 0.5));

    std::vector<std::uint8_t> bytes(given.packed().size());
    detail::download_values(space, bytes.data(), given.packed().data(), static_cast<Index>(bytes.size()));
    GenotypeSource streamed{1003, 161};
    streamed.read = [&](Range sites, std::uint8_t* rows) {
      std::copy_n(bytes.data() + sites.begin * streamed.pitch(), sites.size() * streamed.pitch(), rows);
    };
    EXPECT_TRUE(alleles_of(space, Population(space, map, streamed, {0, 0, 9})) == alleles);
  });
}

TEST_P(Genomes, ParentAndChildHaveAKinshipOfAQuarter) {
  on_space([&](auto const& space) {
    auto population = make_founders(space, GeneticMap::uniform(30000, 20, 20), 20, {0.2, 0, 10}, 0.3);
    population.advance(20);
    Kokkos::View<double**, Kokkos::HostSpace> const kinship("test::view", 40, 40);
    grm(space, population.genotypes({0.01, true}), kinship, GrmOptions(GrmMethod::king));
    int child = 20;
    for (Parents const& parents : population.parents()) {
      for (int other = 0; other < 20; ++other) {
        bool const is_parent = other == parents.father || other == parents.mother;
        if (is_parent && parents.father == parents.mother) continue;
        EXPECT_NEAR(kinship(child, other), !is_parent ? 0 : parents.mother == Parents::nobody ? 0.5 : 0.25, 0.025);
      }
      ++child;
    }
  });
}

TEST_P(Genomes, SelectionResponseFollowsTheBreedersEquation) {
  on_space([&](auto const& space) {
    auto population = make_founders(space, GeneticMap::uniform(300, 20, 20), 20000, {0, 0, 11}, 0.4);
    AdditiveTrait const trait(population, {0.3, 200});
    TraitValues const values = trait.measure(population);
    ASSERT_EQ(trait.sites().size(), 200);
    EXPECT_NEAR(moments_of(values.genetic).mean, 0, 1e-9);
    EXPECT_NEAR(moments_of(values.genetic).variance, 0.3, 1e-9);
    EXPECT_NEAR(moments_of(values.phenotype).variance, 1, 0.045);
    Rows const calls = calls_of(space, population.genotypes());
    double difference = 0;
    for (int k = 0; k < 200; ++k)
      difference += trait.effect(k) * (calls[19999][trait.sites()[k]] - calls[0][trait.sites()[k]]);
    EXPECT_NEAR(values.genetic.back() - values.genetic.front(), difference, 1e-9);

    TraitValues const other = AdditiveTrait(population, {0.3, 200, 1}).measure(population);
    double covariance = 0;
    for (int one = 0; one < 20000; ++one) covariance += other.phenotype[one] * values.phenotype[one] / 20000;
    EXPECT_NEAR(covariance, 0, 0.1) << "a second trait is not independent";

    population.advance(20000, select_best(values.phenotype, 0.2));
    // The top 20% of a standard normal distribution has a mean of 1.3998.
    EXPECT_NEAR(moments_of(trait.measure(population).genetic).mean, 0.3 * 1.3998, 0.04);
  });
}

TEST(Selection, KeepsTheHighestAndAtLeastOne) {
  EXPECT_EQ(select_best({1, 5, 3, 5, -2, 3}, 0.5), (std::vector{1, 2, 3}));
  EXPECT_EQ(select_best({1, 5, 3}, 1e-9), std::vector{1});
  EXPECT_TRUE(refuses("selected is 0", [] { select_best({1}, 0); }));
  EXPECT_TRUE(refuses("not a number", [] { select_best({1, NAN}, 1); }));
}

TEST_P(Genomes, RefusesWrongArgumentsWithoutChangingState) {
  EXPECT_TRUE(refuses("site 1 before site 0", [] { GeneticMap(Chromosomes{{0.2, 0.1}}); }));
  EXPECT_TRUE(refuses("has no sites", [] { GeneticMap(Chromosomes{{0}, {}}); }));
  EXPECT_TRUE(refuses("chromosomes is 4", [] { GeneticMap::uniform(3, 4, 1); }));
  EXPECT_TRUE(refuses("-1 Morgans", [] { GeneticMap::uniform(3, 1, -1); }));
  on_space([&](auto const& space) {
    GeneticMap const map = GeneticMap::uniform(10, 1, 1);
    EXPECT_TRUE(refuses("individuals is 0", [&] { make_founders(space, map, 0, {}); }));
    EXPECT_TRUE(refuses("cloning rate is 2", [&] { make_founders(space, map, 1, {2}); }));
    EXPECT_TRUE(refuses("frequency is 1.5", [&] { make_founders(space, map, 1, {}, 1.5); }));
    EXPECT_TRUE(refuses("2 frequencies for 10", [&] { Population(space, map, 1, {0.5, 0.5}, {}); }));
    EXPECT_TRUE(
        refuses("need at least", [&] { make_founders(space, GeneticMap::uniform(1 << 20, 1, 1), 1 << 29, {}); }));
    auto population = make_founders(space, map, 4, {});
    Rows const before = alleles_of(space, population);
    EXPECT_TRUE(refuses("offspring is -3", [&] { population.advance(-3); }));
    EXPECT_TRUE(refuses("candidate is 4", [&] { population.advance(2, {0, 4}); }));
    EXPECT_TRUE(refuses("no parents", [&] { population.genotypes({0, true}); }));
    EXPECT_TRUE(refuses("site is 10", [&] { population.score({10}, {1}); }));
    EXPECT_EQ(population.generation(), 0);
    EXPECT_EQ(alleles_of(space, population), before);
  });
}

INSTANTIATE_TEST_SUITE_P(Spaces, Genomes, testing::ValuesIn(OnDefaultSpaces::names()), name_of_space);

}  // namespace
}  // namespace bitkin::test
