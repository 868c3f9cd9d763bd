#include "unittests/support/dosages.hpp"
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

TEST(GenotypeSubsets, CarryDosagesAndFillThemInFromHardCalls) {
  Dosages const data(37, 20, 0.1, 1);
  Cohort const cohort(37, 10, 0.1, 2);
  std::vector<std::int32_t> order(37);
  for (std::int32_t s = 0; s < 37; ++s) order[s] = s * 5 % 37;
  std::vector<bool> kept(37, true);
  kept[0] = false;
  std::vector<std::int32_t> const variants{0, 3, 4, 19, 20, 27};
  GenotypeSource const source =
      with_samples(with_variants(reordered(joined({data.source(), cohort.streamed()}), order), variants), kept);
  std::vector<float> found(variants.size() * 36);
  read_dosage_rows(source, {0, 6}, found.data());
  std::vector<bool> is_marked(36);
  is_marked[4] = is_marked[35] = true;
  std::vector<VariantSums> const sums = sum_dosages_by_variant(source, is_marked);
  std::vector<VariantCounts> const counts = count_by_variant(source, is_marked);
  for (Index v = 0; v < 6; ++v) {
    VariantSums right;
    for (Index s = 0; s < 36; ++s) {
      double const x =
          variants[v] < 20 ? data.at(order[s + 1], variants[v]) : cohort.call(order[s + 1], variants[v] - 20);
      EXPECT_TRUE(x >= 0 ? found[v * 36 + s] == x : std::isnan(found[v * 36 + s]));
      if (x >= 0) right.all = {right.all.alleles + x, right.all.calls + 1};
      if (x >= 0 && is_marked[s]) right.marked = {right.marked.alleles + x, right.marked.calls + 1};
    }
    EXPECT_NEAR(sums[v].all.frequency(), right.all.frequency(), 1e-14);
    EXPECT_NEAR(sums[v].marked.frequency(), right.marked.frequency(), 1e-14);
    EXPECT_EQ(counts[v].marked.alleles, variants[v] < 20 ? 0 : right.marked.alleles);
  }
  order[1] = 0;
  EXPECT_THROW(reordered(data.source(), order), InputError);
}

}  // namespace
}  // namespace bitkin::test
