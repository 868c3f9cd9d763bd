#include "unittests/support/default_spaces.hpp"
#include "unittests/support/refusals.hpp"
#include "unittests/support/statistics.hpp"
#include "unittests/worklets/drift/reference.hpp"
#include "worklets/random/draws.hpp"

#include <bitkin/worklets/drift.hpp>

namespace bitkin::test {
namespace {

constexpr DriftEngine engines[] = {DriftEngine::individuals, DriftEngine::counts};

DriftOptions from(GenotypeCounts const& start, Index generations, Index replicates = 1,
                  DriftEngine engine = DriftEngine::individuals) {
  DriftOptions options{engine, start.total(), generations, replicates};
  options.start = start;
  options.seed = 0x123456789;
  return options;
}

DriftOptions with_all_forces(DriftOptions options) {
  options.cloning = 0.3;
  options.fitness = {1, 1.3, 0.7};
  options.a_to_b = 0.03;
  options.b_to_a = 0.11;
  return options;
}

double heterozygosity_of(DriftPmf const& pmf) {
  double sum = 0;
  for (auto const& [c, probability] : pmf)
    sum += probability * static_cast<double>((2 * c[0] + c[1]) * (2 * c[2] + c[1])) /
           (2 * std::pow(c[0] + c[1] + c[2], 2));
  return sum;
}

class Drift : public OnDefaultSpaces {
 protected:
  /// The counts, keyed by replicate and generation.
  using Table = std::map<std::pair<Index, Index>, Triple>;

  static DriftSummary run(DriftOptions const& options, DriftCallback const& on_rows = {}) {
    return drift(AnySpace::named(GetParam()), options, on_rows);
  }

  static Table table_of(DriftOptions const& options) {
    Table table;
    run(options, [&](DriftRows const& rows) {
      EXPECT_LE(rows.size(), options.buffered_rows);
      for (Index i = 0; i < rows.size(); ++i) {
        DriftRow const row = rows[i];
        std::pair const key{row.replicate, row.generation};
        EXPECT_TRUE(table.empty() || table.rbegin()->first < key) << "the rows are out of order";
        table[key] = {row.counts.aa, row.counts.ab, row.counts.bb};
      }
    });
    return table;
  }

  static DriftPmf outcomes_of(DriftOptions options) {
    options.every = options.generations;
    DriftPmf seen;
    run(options, [&](DriftRows const& rows) {
      for (Index i = 1; i < rows.size(); i += 2) ++seen[{rows.counts[i].aa, rows.counts[i].ab, rows.counts[i].bb}];
    });
    return seen;
  }

  static void expect_reference(DriftOptions const& options) {
    Table expected;
    for (Index replicate = options.first_replicate; replicate < options.first_replicate + options.replicates;
         ++replicate) {
      Index generation = 0;
      for (Triple const& counts : reference_trajectory(options, replicate))
        expected[{replicate, generation++}] = counts;
    }
    EXPECT_TRUE(table_of(options) == expected) << options.replicates << " of " << options.organisms << " organisms";
  }
};

TEST_P(Drift, IndividualsMatchTheReferenceOnAwkwardSizes) {
  for (Index const size : {1, 2, 3, 31, 32, 33, 255, 257, 1023, 1025, 8192, 8193, 50001}) {
    DriftOptions options = from({size / 3, size - size / 3 - size / 5, size / 5}, 3, size < 2000 ? 19 : 2);
    expect_reference(options);
    options.first_replicate = drift_max_replicates - options.replicates;
    expect_reference(with_all_forces(options));
  }
  DriftOptions changing = with_all_forces(from({5, 0, 2}, 12, 3));
  changing.schedule = {{1, 9001}, {3, 1}, {4, 700}, {9, 20}, {12, 10000}, {13, 5}};
  expect_reference(changing);
  expect_reference(from({20, 20, 9}, 2, 3000));
}

TEST_P(Drift, IndividualsMatchTheReferenceOnTheSlowPath) {
  // At this size a few choices of parent are ambiguous, and a few threads see two ambiguous cloning draws in one batch.
  expect_reference(with_all_forces(from({3000001, 5000000, 4000000}, 1)));
}

TEST_P(Drift, ParentChoiceIsExactAmongATrillion) {
  using namespace random_detail;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    // The index of the first offspring's father among 2^40 parents.
    Draws const draws{seed, 1};
    Index const father = Index{draws.stream(Purpose::mating, 0).next() >> 8} << 16 |
                         draws.stream(Purpose::father_digits, 0).next() >> 16;
    for (Index const size : {1, 9000}) {
      auto const offspring_aa = [&](Index parents_aa) {
        DriftOptions options = from({parents_aa, 0, drift_max_organisms - parents_aa}, 1);
        options.seed = seed;
        options.cloning = 1;
        options.schedule = {{1, size}};
        return run(options).mean_counts[0];
      };
      EXPECT_EQ(offspring_aa(father + 1), offspring_aa(father) + 1);
    }
  }
}

TEST_P(Drift, OffspringHaveTheExactProbabilities) {
  for (DriftEngine const engine : engines) {
    DriftOptions options = from({1, 2, 5}, 1, 400000, engine);
    EXPECT_EQ(offspring_pmf(options, {1, 2, 5}), (std::array{3.0 / 32, 10.0 / 32, 19.0 / 32}));
    EXPECT_TRUE(follows(outcomes_of(options), exact_pmf(options)));
    options.replicates = 1;
    options.schedule = {{1, 20000000}};
    std::array<double, 3> const counts = run(options).mean_counts;
    EXPECT_TRUE(has_rate(counts[0], 2e7, 3.0 / 32));
    EXPECT_TRUE(has_rate(counts[1], 2e7, 10.0 / 32));
  }
}

TEST_P(Drift, HeterozygosityDecaysExactly) {
  struct Known {
    GenotypeCounts start;
    Index generations;
    double cloning, value, rounding;
  };
  for (Known const& known : {Known{{1, 2, 1}, 3, 0.5, 1407.0 / 4096, 1e-14}, Known{{4, 8, 4}, 32, 0.5, 0.186754, 5e-7},
                             Known{{4, 8, 4}, 32, 0, 0.181028, 5e-7}}) {
    for (DriftEngine const engine : engines) {
      DriftOptions options = from(known.start, known.generations, 200000, engine);
      options.cloning = known.cloning;
      EXPECT_NEAR(neutral_heterozygosity(options), known.value, known.rounding);
      DriftSummary const summary = run(options);
      EXPECT_LT(summary.standard_error, 0.0005);
      EXPECT_NEAR(summary.heterozygosity, known.value, max_deviations * summary.standard_error);
    }
  }
}

TEST_P(Drift, FixationProbabilityIsTheInitialFrequency) {
  for (DriftEngine const engine : engines) {
    DriftSummary const summary = run(from({0, 1, 7}, 300, 60000, engine));
    EXPECT_EQ(summary.fixed + summary.lost, 60000);
    EXPECT_TRUE(has_rate(static_cast<double>(summary.fixed), 60000, 1.0 / 16));
  }
}

TEST_P(Drift, AFixedPopulationNeverChanges) {
  for (DriftEngine const engine : engines) {
    for (Index const size : {1, 77, 1 << 22}) {
      for (Triple const& fixed : {Triple{0, 0, size}, Triple{size, 0, 0}}) {
        for (auto const& row : table_of(from({fixed[0], 0, fixed[2]}, 8, 2, engine))) EXPECT_EQ(row.second, fixed);
      }
    }
  }
}

TEST_P(Drift, BothEnginesFollowTheExactDistribution) {
  for (DriftEngine const engine : engines) {
    DriftOptions options = with_all_forces(from({1, 3, 2}, 5, 300000, engine));
    options.schedule = {{2, 3}, {4, 45}, {5, 9}};
    EXPECT_TRUE(follows(outcomes_of(options), exact_pmf(options)));
    options.fitness = {2, 2, 2};
    EXPECT_NEAR(neutral_heterozygosity(options), heterozygosity_of(exact_pmf(options)), 1e-12);
  }
}

TEST_P(Drift, APopulationWithoutFitParentsDiesOut) {
  for (DriftEngine const engine : engines) {
    DriftOptions options = from({1, 2, 0}, 4, 50000, engine);
    options.fitness = {0, 1, 0};
    DriftPmf const pmf = exact_pmf(options);
    EXPECT_TRUE(follows(outcomes_of(options), pmf));
    EXPECT_TRUE(has_rate(static_cast<double>(run(options).extinct), 50000, pmf.at({})));
    options.start = {2, 0, 1};
    options.replicates = 2;
    options.schedule = {{1, 100000}};
    EXPECT_EQ(run(options).extinct, 2);
  }
}

TEST_P(Drift, LargePopulationsHaveTheExpectedVariance) {
  for (DriftEngine const engine : engines) {
    DriftOptions options = from({}, 4, 3000, engine);
    options.organisms = engine == DriftEngine::counts ? 1000000000000 : 10000;
    options.start.reset();
    // 1/2 - 2pq is a scaled chi-square variable with one degree of freedom.
    double const loss = 0.5 - neutral_heterozygosity(options);
    EXPECT_NEAR((0.5 - run(options).heterozygosity) / loss, 1, max_deviations * std::sqrt(2.0 / 3000));
  }
}

TEST_P(Drift, IndividualsCountPastFourBillion) {
  Index const size = (Index{1} << 32) + 1000001;
  DriftOptions options = from({size - 100000, 100000, 0}, 1);
  options.cloning = 1;
  auto const [aa, ab, bb] = run(options).mean_counts;
  EXPECT_TRUE(has_rate(ab, static_cast<double>(size), 100000.0 / static_cast<double>(size)));
  EXPECT_EQ(aa + ab, static_cast<double>(size));
  EXPECT_EQ(bb, 0);
}

TEST_P(Drift, RowsDoNotDependOnBatchesOrThreads) {
  for (DriftEngine const engine : engines) {
    for (Index const size : {10, 9000}) {
      DriftOptions const whole = with_all_forces(from({0, size, 0}, 23, 21, engine));
      Table const all = table_of(whole);
      for (auto const& [every, buffered_rows] : {std::pair{1, 7}, {5, 1}, {5, 13}, {23, 100}, {1000, 3}}) {
        DriftOptions part = whole;
        part.every = every;
        part.buffered_rows = buffered_rows;
        part.threads = every % 4;
        part.first_replicate = 17;
        part.replicates = 4;
        Table expected;
        for (auto const& [key, counts] : all) {
          if (key.first >= 17 && (key.second % every == 0 || key.second == 23)) expected[key] = counts;
        }
        EXPECT_EQ(table_of(part), expected) << "every " << every;
      }
    }
  }
}

TEST_P(Drift, ReplicatesResumeTogetherOrSeparately) {
  for (DriftEngine const engine : engines) {
    DriftOptions options = with_all_forces(from({3, 4, 5}, 70000, 3, engine));
    options.every = 9000;
    options.schedule = {{50000, 20}};
    std::vector<DriftState> states;
    DriftOptions saving = options;
    saving.wants_state = [] { return true; };
    saving.on_state = [&](DriftState const& state) { states.push_back(state); };
    Table const whole = table_of(saving);
    ASSERT_GE(states.size(), 2);
    for (DriftState const& state : states) {
      Table joined;
      for (Range const replicates : {Range{0, 2}, Range{2, 3}}) {
        options.first_replicate = replicates.begin;
        options.replicates = replicates.size();
        options.resumed = state.within(replicates);
        joined.merge(table_of(options));
      }
      EXPECT_EQ(joined, whole) << "from generation " << state.generation;
    }
    options.replicates = 2;
    EXPECT_TRUE(refuses("state to resume", [&] { run(options); }));
  }
}

TEST_P(Drift, LongRunsReportProgress) {
  DriftOptions options = with_all_forces(from({10, 20, 11}, 70000));
  std::vector<double> shares;
  options.progress = [&](double share) { shares.push_back(share); };
  EXPECT_EQ(run(options).mean_counts[1], reference_trajectory(options, 0).back()[1]);
  ASSERT_GE(shares.size(), 3);
  EXPECT_TRUE(std::is_sorted(shares.begin(), shares.end()));
  EXPECT_EQ(shares.back(), 1);
}

TEST_P(Drift, GenerationZeroIsTheStart) {
  DriftOptions options{DriftEngine::individuals, 1000, 0};
  EXPECT_EQ(table_of(options), (Table{{{0, 0}, {250, 500, 250}}}));
  EXPECT_EQ(run(options).heterozygosity, 0.5);
}

TEST_P(Drift, RefusesWrongOptions) {
  auto const expect_refused = [](char const* text, std::function<void(DriftOptions&)> const& change) {
    DriftOptions options{DriftEngine::individuals, 8, 2};
    change(options);
    EXPECT_TRUE(refuses(text, [&] { run(options); })) << text;
  };
  expect_refused("organisms is 0", [](DriftOptions& o) { o.organisms = 0; });
  expect_refused("organisms is 1099511627777", [](DriftOptions& o) { o.organisms = drift_max_organisms + 1; });
  expect_refused("generations is -1", [](DriftOptions& o) { o.generations = -1; });
  expect_refused("replicates is 0", [](DriftOptions& o) { o.replicates = 0; });
  expect_refused("every is 0", [](DriftOptions& o) { o.every = 0; });
  expect_refused("add up to 7, but there are 8", [](DriftOptions& o) { o.start = {1, 2, 4}; });
  expect_refused("count is -1", [](DriftOptions& o) { o.start = {-1, 5, 4}; });
  expect_refused("cloning is 1.5", [](DriftOptions& o) { o.cloning = 1.5; });
  expect_refused("A to B is nan", [](DriftOptions& o) { o.a_to_b = NAN; });
  expect_refused("B to A is -0.1", [](DriftOptions& o) { o.b_to_a = -0.1; });
  expect_refused("fitness is -1", [](DriftOptions& o) { o.fitness[1] = -1; });
  expect_refused("all three fitnesses", [](DriftOptions& o) { o.fitness = {}; });
  expect_refused("generation 2 after 2", [](DriftOptions& o) { o.schedule = {{2, 5}, {2, 6}}; });
  expect_refused("size in the schedule is 0", [](DriftOptions& o) { o.schedule = {{2, 0}}; });
}

INSTANTIATE_TEST_SUITE_P(Spaces, Drift, testing::ValuesIn(OnDefaultSpaces::names()), name_of_space);

}  // namespace
}  // namespace bitkin::test
