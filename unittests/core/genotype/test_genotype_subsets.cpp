#include "unittests/support/grm_reference.hpp"

#include <bitkin/core/genotype_subsets.hpp>

#include <random>

namespace bitkin::test {
namespace {

TEST(GenotypeSubsets, HoldAndCountTheChosenCalls) {
  std::mt19937 random(3);
  for (Index const n : {1, 3, 4, 31, 32, 33, 129, 1000}) {
    Cohort const first(n, 1 + static_cast<Index>(random() % 1500), 0.1, random());
    Cohort const second(n, 1 + static_cast<Index>(random() % 1500), 0.1, random());
    std::vector<Index> samples{n - 1};
    std::vector<bool> kept(n);
    kept[n - 1] = true;
    for (Index s = n - 2, rate = 1 + static_cast<Index>(random() % 4); s >= 0; --s) {
      kept[s] = static_cast<Index>(random() % 5) < rate;
      if (kept[s]) samples.insert(samples.begin(), s);
    }
    std::vector<std::int32_t> variants;
    for (std::int32_t v = 0; v < first.variants() + second.variants(); ++v) {
      if (random() % 4 != 0) variants.push_back(v);
    }
    GenotypeSource const subset =
        with_samples(with_variants(joined({first.in_memory(), second.streamed()}), variants), kept);
    ASSERT_EQ(subset.num_samples, samples.size());
    ASSERT_EQ(subset.num_variants, variants.size());

    std::vector<std::uint8_t> rows(subset.num_variants * subset.pitch());
    fetch_rows(subset, {0, subset.num_variants}, rows.data(), 0);
    std::vector<bool> marked(samples.size());
    for (auto&& mark : marked) mark = random() % 2 == 0;
    std::vector<VariantCounts> const counts = count_by_variant(subset, marked);
    std::vector<Index> missing(samples.size());
    for (Index v = 0; v < subset.num_variants; ++v) {
      VariantCounts expected;
      for (Index s = 0; s < subset.num_samples; ++s) {
        int const call = variants[v] < first.variants() ? first.call(samples[s], variants[v])
                                                        : second.call(samples[s], variants[v] - first.variants());
        ASSERT_EQ(call_of_code(code_at(rows[v * subset.pitch() + s / 4], s)), call);
        missing[s] += call == missing_call ? 1 : 0;
        if (call == missing_call) continue;
        expected.all = {expected.all.alleles + call, expected.all.calls + 1};
        if (marked[s]) expected.marked = {expected.marked.alleles + call, expected.marked.calls + 1};
      }
      ASSERT_TRUE(counts[v].all.alleles == expected.all.alleles && counts[v].all.calls == expected.all.calls &&
                  counts[v].marked.alleles == expected.marked.alleles &&
                  counts[v].marked.calls == expected.marked.calls);
    }
    EXPECT_EQ(count_missing_by_sample(subset), missing);
  }
}

TEST(GenotypeSubsets, RefuseWhatDoesNotFit) {
  Cohort const cohort(4, 5, 0, 1);
  EXPECT_TRUE(refuses("must rise", [&] { with_variants(cohort.in_memory(), {2, 2}); }));
  EXPECT_TRUE(refuses("below 5", [&] { with_variants(cohort.in_memory(), {5}); }));
  EXPECT_TRUE(refuses("1 flags for 4", [&] { with_samples(cohort.in_memory(), {true}); }));
  EXPECT_TRUE(refuses("another 3", [&] { joined({cohort.in_memory(), Cohort(3, 1, 0, 1).in_memory()}); }));
}

TEST(Subsets, KeepOnlyGivenFrequenciesWhenSamplesAreLeftOut) {
  Cohort const cohort(3, 2, 0, 9);
  GenotypeSource source = cohort.in_memory();
  source.frequencies = std::make_shared<AlleleFrequencies>(AlleleFrequencies{{0.1, 0.2}, {0.3, 0.4}});
  GenotypeSource const subset = with_samples(source, {true, false, true});
  EXPECT_EQ(subset.frequencies->given, source.frequencies->given);
  EXPECT_TRUE(subset.frequencies->of_founders.empty());
}

}  // namespace
}  // namespace bitkin::test
