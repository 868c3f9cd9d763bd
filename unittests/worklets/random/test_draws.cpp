#include "unittests/support/statistics.hpp"
#include "worklets/drift/matings.hpp"
#include "worklets/genomes/meiosis.hpp"
#include "worklets/random/binomial.hpp"

#include <bitkin/core/detail/bits.hpp>

#include <set>

namespace bitkin::test {
namespace {

using namespace drift_detail;

PhiloxStream stream_of(Index item) { return Draws{7, 1}.stream(Purpose::binomials, item); }

TEST(Philox, GivesItsAuthorsKnownAnswers) {
  using Words = std::array<std::uint32_t, 4>;
  auto const words = [](PhiloxWords counter, std::uint64_t key) {
    PhiloxWords const w = philox(counter, key);
    return Words{w.a, w.b, w.c, w.d};
  };
  EXPECT_EQ(words({0, 0, 0, 0}, 0), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(words({~0U, ~0U, ~0U, ~0U}, ~0ULL), (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(words({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Philox, BelowHasNoBias) {
  // Without rejection, every third number would come twice as often.
  std::map<int, double> seen;
  PhiloxStream stream = stream_of(0);
  for (int i = 0; i < 30000; ++i) ++seen[static_cast<int>(stream.below(3U << 30) % 3)];
  EXPECT_TRUE(follows(seen, {{0, 1.0 / 3}, {1, 1.0 / 3}, {2, 1.0 / 3}}));
}

TEST(Philox, EveryPartOfTheCounterChangesTheStream) {
  std::set<std::uint64_t> firsts;
  for (std::uint64_t const seed : {0ULL, 1ULL, 1ULL << 32})
    for (Index const generation : {Index{0}, Index{1}, Index{1} << 31})
      for (Purpose const purpose : {Purpose::mating, Purpose::mutation, Purpose::environment})
        for (Index const item : {Index{0}, Index{1}, Index{1} << 32, Index{1} << 39})
          for (Index const part : {Index{0}, Index{1}, Index{1} << 31})
            firsts.insert(Draws{seed, generation}.stream(purpose, item, part).next_64());
  EXPECT_EQ(firsts.size(), 3 * 3 * 3 * 4 * 3);
}

TEST(LazyUniforms, CompareExactlyWithFractions) {
  for (Index item = 0; item < 200; ++item) {
    LazyUniform const uniform{static_cast<std::uint32_t>(item * 82), 14, Purpose::cloning_digits};
    Uint128 const digits = Uint128{uniform.digits} << 64 | stream_of(item).next_64();
    Uint128 const one = Uint128{1} << 78;
    EXPECT_FALSE(is_below({digits, one}, uniform, stream_of(item)));
    EXPECT_TRUE(is_below({digits + 1, one}, uniform, stream_of(item)));
    EXPECT_FALSE(is_below({3 * digits - 1, 3 * one}, uniform, stream_of(item)));
    EXPECT_FALSE(is_below({0, 5}, uniform, stream_of(item)));
    EXPECT_TRUE(is_below({5, 5}, uniform, stream_of(item)));
  }
}

/// Returns P(k) / P(mode) from the ratios of neighbouring terms, for each k whose probability is not negligible.
std::map<Index, long double> binomial_ratios(double n, double p) {
  auto const mode = static_cast<Index>((n + 1) * p);
  auto const step = [&](Index k) { return (static_cast<long double>(n) - k) / (k + 1) * p / (1.0L - p); };
  std::map<Index, long double> ratios{{mode, 1}};
  for (Index k = mode; k < static_cast<Index>(n) && ratios[k] > 1e-12; ++k) ratios[k + 1] = ratios[k] * step(k);
  for (Index k = mode; k > 0 && ratios[k] > 1e-12; --k) ratios[k - 1] = ratios[k] / step(k - 1);
  return ratios;
}

constexpr std::pair<double, double> binomials[] = {{1, 0.5},      {7, 0.1},      {19, 0.5},   {20, 0.5},
                                                   {101, 0.1},    {1000, 0.3},   {1e4, 0.5},  {1e6, 0.01},
                                                   {1e12, 9e-12}, {1e12, 2e-11}, {1e12, 1e-6}};

TEST(Binomial, FollowsItsDistribution) {
  for (auto const& [n, p] : binomials) {
    std::map<Index, long double> const ratios = binomial_ratios(n, p);
    long double total = 0;
    for (auto const& one : ratios) total += one.second;
    std::map<Index, double> pmf;
    for (auto const& [k, ratio] : ratios) pmf[k] = static_cast<double>(ratio / total);
    std::map<Index, double> seen;
    for (Index item = 0; item < 300000; ++item) {
      PhiloxStream stream = stream_of(item);
      ++seen[static_cast<Index>(Binomial(n, p).draw(stream))];
    }
    EXPECT_TRUE(follows(seen, pmf)) << n << " trials at " << p;
  }
}

TEST(Binomial, RejectsByTheTrueRatio) {
  for (auto const& [n, p] : binomials) {
    if (n * p < 10) continue;
    Binomial const binomial(n, p);
    for (auto const& [k, ratio] : binomial_ratios(n, p)) {
      auto const exact = static_cast<double>(std::log(ratio));
      ASSERT_NEAR(binomial.log_ratio(static_cast<double>(k)), exact, 1e-10) << k << " of " << n;
      Binomial::Estimate const estimate = binomial.estimate_log_ratio(static_cast<double>(k));
      ASSERT_LE(std::fabs(estimate.value - exact), estimate.error + 1e-10) << k << " of " << n;
    }
  }
}

TEST(Binomial, IsNormalAtATrillionTrials) {
  std::map<int, double> pmf;
  for (int cell = -60; cell < 60; ++cell)
    pmf[cell] = (std::erf((cell + 1) * 0.1 * M_SQRT1_2) - std::erf(cell * 0.1 * M_SQRT1_2)) / 2;
  std::map<int, double> seen;
  double odd = 0;
  for (Index item = 0; item < 300000; ++item) {
    PhiloxStream stream = stream_of(item);
    Index const k = draw_binomial(1000000000000, 4, 1, stream);
    ++seen[static_cast<int>(std::floor((static_cast<double>(k) - 8e11) / 4e4))];
    odd += static_cast<double>(k % 2);
  }
  EXPECT_TRUE(follows(seen, pmf));
  EXPECT_TRUE(has_rate(odd, 300000, 0.5));
}

TEST(Crossovers, ArePoissonInAMorgan) {
  double below = 0;
  for (int count = 0; count < 10; ++count) {
    below += std::exp(-1) / std::tgamma(count + 1) * 0x1p32;
    EXPECT_EQ(genome_detail::crossovers_in_morgan(static_cast<std::uint32_t>(below - 8)), count);
    EXPECT_EQ(genome_detail::crossovers_in_morgan(static_cast<std::uint32_t>(below + 8)), count + 1);
  }
}

struct MarkHits {
  int& hits;

  BITKIN_INLINE void operator()(int trial) const { hits += 1 << trial; }
};

TEST(RareEvents, AreIndependentAndEquallyLikely) {
  for (double const rate : {0.02, 0.6}) {
    std::vector<std::uint64_t> const table = genome_detail::RareEvents::table(rate);
    std::map<int, double> seen;
    for (Index item = 0; item < 100000; ++item) {
      int hits = 0;
      genome_detail::RareEvents{table.data()}.draw(5, stream_of(item), MarkHits{hits});
      ++seen[hits];
    }
    std::map<int, double> pmf;
    for (int hits = 0; hits < 32; ++hits) {
      int const count = popcount(static_cast<std::uint32_t>(hits));
      pmf[hits] = std::pow(rate, count) * std::pow(1 - rate, 5 - count);
    }
    EXPECT_TRUE(follows(seen, pmf)) << rate;
  }
}

}  // namespace
}  // namespace bitkin::test
