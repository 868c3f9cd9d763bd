// Tests the detection of X, Y, Z, W and MT from the calls, in simulated populations with linkage.

#include "io/genotypes/chromosomes/classify.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <map>
#include <random>

namespace bitkin::io {
namespace {

using Haplotype = std::vector<std::uint8_t>;
using Diploid = std::array<Haplotype, 2>;
/// A row for each sample.
using Calls = std::vector<std::vector<int>>;

class Simulator {
 public:
  Simulator(unsigned seed, int samples) : random_(seed), samples_(samples) {}

  bool chance(double p) { return std::bernoulli_distribution(p)(random_); }
  int below(int count) { return std::uniform_int_distribution(0, count - 1)(random_); }

  /// Allele frequencies have a density proportional to 1/p from `min_frequency` to 0.5.
  std::vector<Haplotype> founders(int count, int variants, double min_frequency = 0.1) {
    std::vector<Haplotype> all(count, Haplotype(variants));
    for (int v = 0; v < variants; ++v) {
      double const p = min_frequency * std::pow(0.5 / min_frequency, std::uniform_real_distribution()(random_));
      for (Haplotype& haplotype : all) haplotype[v] = chance(p) ? 1 : 0;
    }
    return all;
  }

  /// Copies from the haplotypes, switching to a random one about `switches` times.
  template <class Haplotypes>
  Haplotype mosaic(Haplotypes const& from, double switches) {
    Haplotype result(from[0].size());
    std::geometric_distribution<std::size_t> length(
        std::clamp(switches / static_cast<double>(result.size()), 1e-9, 0.5));
    for (std::size_t v = 0; v < result.size();) {
      Haplotype const& source = from[below(static_cast<int>(from.size()))];
      for (std::size_t const end = std::min(v + 1 + length(random_), result.size()); v < end; ++v)
        result[v] = source[v];
    }
    return result;
  }

  template <class Make>
  Calls each(Make const& make) {
    Calls calls;
    for (int s = 0; s < samples_; ++s) {
      Diploid const own = make(s);
      std::vector<int>& row = calls.emplace_back();
      for (std::size_t v = 0; v < own[0].size(); ++v)
        row.push_back(chance(0.02) ? missing_call : chance(0.001) ? 1 : own[0][v] + own[1][v]);
    }
    return calls;
  }

  /// Sample s has copies(s) copies.
  template <class Copies>
  Calls outbred(int variants, Copies const& copies, double min_frequency = 0.1) {
    std::vector<Haplotype> const pool = founders(min_frequency < 0.1 ? 200 : 30, variants, min_frequency);
    Calls calls = each([&](int s) {
      Haplotype const first = mosaic(pool, 10);
      return Diploid{first, copies(s) == 2 ? mosaic(pool, 10) : first};
    });
    for (int s = 0; s < samples_; ++s) {
      if (copies(s) == 0) calls[s].assign(variants, missing_call);
    }
    return calls;
  }

  Calls autosome(int variants, double min_frequency = 0.1) {
    return outbred(
        variants, [](int /*sample*/) { return 2; }, min_frequency);
  }

  /// The offspring of one pair of lines, after a backcross or after some generations of selfing.
  Calls cross(int variants, double morgans, int selfings) {
    Diploid const hybrid{Haplotype(variants, 0), Haplotype(variants, 1)};
    return each([&](int /*sample*/) {
      Diploid own = selfings == 0 ? Diploid{hybrid[0], mosaic(hybrid, 2 * morgans)} : hybrid;
      for (int g = 0; g < selfings; ++g) own = {mosaic(own, 2 * morgans), mosaic(own, 2 * morgans)};
      return own;
    });
  }

  void add(std::string const& code, Calls const& calls) {
    for (std::size_t v = 0; v < calls[0].size(); ++v) {
      ASSERT_EQ(data_.variants.add({code, ".", "A", "G", 1}), "");
      std::size_t const start = rows_.size();
      rows_.resize(start + row_pitch(samples_));
      for (int s = 0; s < samples_; ++s) rows_[start + s / 4] |= code_of_call(calls[s][v]) << 2 * (s % 4);
    }
  }

  void add_autosomes(int first, int last, int variants = 200, double min_frequency = 0.1) {
    for (int number = first; number <= last; ++number) add(std::to_string(number), autosome(variants, min_frequency));
  }

  /// Lists the codes that are left out, and undecided ones followed by ?. If sex is recorded, even samples are male.
  std::string left_out(bool records_sex, int threads = 1) {
    data_.samples.assign(samples_, {});
    for (int s = 0; s < samples_ && records_sex; ++s) data_.samples[s].sex = s % 2 == 0 ? Sex::male : Sex::female;
    data_.genotypes = {samples_, data_.variants.size(), nullptr, false, [this](Range some, std::uint8_t* to) {
                         variants_read += some.size();
                         std::copy_n(&rows_[some.begin * row_pitch(samples_)], some.size() * row_pitch(samples_), to);
                       }};
    data_.chromosomes = {};
    classify_chromosomes(data_, {}, threads);
    std::string codes;
    for (std::size_t c = 0; c < data_.chromosomes.kinds.size(); ++c) {
      ChromosomeKind const kind = data_.chromosomes.kinds[c];
      if (is_sex_or_mt(kind) || kind == ChromosomeKind::undecided)
        codes += (codes.empty() ? "" : " ") + data_.variants.chromosomes()[c] + (is_sex_or_mt(kind) ? "" : "?");
    }
    return codes;
  }

  std::atomic<Index> variants_read{0};

 private:
  std::mt19937 random_;
  int samples_;
  Dataset data_;
  std::vector<std::uint8_t> rows_;
};

int x_copies(int sample) { return sample % 2 == 0 ? 1 : 2; }
int z_copies(int sample) { return 3 - x_copies(sample); }
int y_copies(int sample) { return 2 - x_copies(sample); }
int w_copies(int sample) { return x_copies(sample) - 1; }
int one_copy(int /*sample*/) { return 1; }

constexpr unsigned seeds = 2;

/// Runs `fill` for several seeds and sizes, and expects the same result with and without recorded sex.
template <class Fill>
void expect_left_out(std::string const& expected, std::initializer_list<int> sizes, Fill const& fill) {
  for (int const samples : sizes) {
    for (unsigned seed = 0; seed < seeds; ++seed) {
      Simulator simulator(seed, samples);
      fill(simulator);
      EXPECT_EQ(simulator.left_out(true), expected) << samples << " samples, seed " << seed << ", with sex";
      EXPECT_EQ(simulator.left_out(false, 2), expected) << samples << " samples, seed " << seed << ", without sex";
    }
  }
}

TEST(Chromosomes, HumanCodesAreRecognizedEvenInATrio) {
  expect_left_out("23 24 26", {3, 10, 201}, [](Simulator& human) {
    human.add_autosomes(1, 22);
    human.add("23", human.outbred(200, x_copies));
    human.add("24", human.outbred(2, y_copies));
    human.add("25", human.autosome(10));
    human.add("26", human.outbred(1, one_copy));
  });
}

TEST(Chromosomes, SexChromosomesAndMtAreFoundUnderAnyCode) {
  expect_left_out("27 28 NC_001941.1", {30, 201}, [](Simulator& sheep) {
    sheep.add_autosomes(20, 26);
    sheep.add("27", sheep.outbred(200, x_copies));
    sheep.add("28", sheep.outbred(40, y_copies));
    sheep.add("NC_001941.1", sheep.outbred(40, one_copy));
  });
  expect_left_out("NC_052571.1 NC_052572.1", {30, 201}, [](Simulator& bird) {
    bird.add_autosomes(1, 3);
    bird.add("NC_052571.1", bird.outbred(40, w_copies));
    bird.add("NC_052572.1", bird.outbred(200, z_copies));
  });
  expect_left_out("24", {30, 201}, [](Simulator& with_23_autosomes) {
    with_23_autosomes.add_autosomes(18, 23);
    with_23_autosomes.add("24", with_23_autosomes.outbred(200, x_copies));
  });
}

TEST(Chromosomes, XIsFoundDespiteRareVariantsWrongRecordsAndAPseudoAutosomalRegion) {
  expect_left_out("30", {100}, [](Simulator& cattle) {
    cattle.add_autosomes(27, 29, 2000, 0.002);
    cattle.add("30", cattle.outbred(
                         1900, [](int s) { return s < 2 ? z_copies(s) : x_copies(s); }, 0.002));
    cattle.add("30", cattle.autosome(100, 0.002));
  });
}

TEST(Chromosomes, HumanCodesStayUndecidedForFemalesInbredLinesOrFewVariants) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Simulator females(seed, 80);
    females.add_autosomes(18, 23);
    EXPECT_EQ(females.left_out(false), "23?");
    EXPECT_EQ(females.left_out(true), "") << "Recorded males are heterozygous.";

    Simulator lines(seed, 200);
    for (int number = 20; number <= 26; ++number) lines.add(std::to_string(number), lines.outbred(200, one_copy));
    EXPECT_EQ(lines.left_out(true), "23? 24? 26?");

    Simulator few(seed, 12);
    few.add_autosomes(1, 26, 1);
    EXPECT_EQ(few.left_out(false), "23? 24? 26?");
  }
}

TEST(Chromosomes, ACrossLosesNoAutosome) {
  for (int const selfings : {0, 1, 2, 3, 6}) {
    SCOPED_TRACE(selfings);
    expect_left_out("", {8, 30, 300}, [&](Simulator& cross) {
      for (int number = 1; number <= 12; ++number)
        cross.add(std::to_string(number), cross.cross(100, number <= 6 ? 1.5 : 0.05 * (12 - number), selfings));
    });
  }
}

TEST(Chromosomes, InbreedingLosesNoAutosome) {
  for (double const inbreeding : {0.03, 0.25, 0.5, 0.7, 0.95}) {
    SCOPED_TRACE(inbreeding);
    expect_left_out("", {8, 30, 200}, [&](Simulator& herd) {
      // Each run of homozygosity is a whole chromosome.
      for (int number = 1; number <= 15; ++number)
        herd.add(std::to_string(number), herd.outbred(100, [&](int /*s*/) { return herd.chance(inbreeding) ? 1 : 2; }));
    });
  }
  expect_left_out("", {30, 200}, [](Simulator& with_inbred_males) {
    for (int number = 1; number <= 5; ++number)
      with_inbred_males.add(std::to_string(number), with_inbred_males.outbred(200, x_copies));
  });
}

TEST(Chromosomes, ShortContigsOfFamiliesAndDivergedPopulationsAreKept) {
  for (int const groups : {1, 2, 5}) {
    SCOPED_TRACE(groups);
    expect_left_out("", {12, 120}, [&](Simulator& rad) {
      rad.add_autosomes(1, 3);
      for (int contig = 100; contig < 700; ++contig) {
        std::vector<Haplotype> const pool = rad.founders(2 + rad.below(6), 1 + rad.below(40));
        std::vector<Diploid> own(groups);
        for (Diploid& two : own) two = {rad.mosaic(pool, 0), rad.mosaic(pool, 0)};
        rad.add(std::to_string(contig), rad.each([&](int s) {
          return Diploid{rad.mosaic(own[s / 2 % groups], 0), rad.mosaic(own[s / 2 % groups], 0)};
        }));
      }
    });
  }
}

TEST(Chromosomes, FixedDifferencesBetweenSpeciesAreKept) {
  expect_left_out("", {40, 200}, [](Simulator& pooled) {
    std::array<Haplotype, 2> const fixed{Haplotype(30, 0), Haplotype(30, 1)};
    Calls const differences = pooled.each([&](int s) { return Diploid{fixed[s / 2 % 2], fixed[s / 2 % 2]}; });
    for (int number = 1; number <= 5; ++number) {
      pooled.add_autosomes(number, number);
      pooled.add(std::to_string(number), differences);
    }
    pooled.add("scaffold", differences);
  });
}

TEST(Chromosomes, OnlyASampleOfALargeFileIsRead) {
  Simulator cohort(1, 40);
  cohort.add_autosomes(21, 22, 20000);
  cohort.add("23", cohort.outbred(20000, x_copies));
  EXPECT_EQ(cohort.left_out(false), "23");
  EXPECT_LT(cohort.variants_read, 3000);
}

TEST(Chromosomes, NamesAndNumerals) {
  Numbering numbering;
  for (char const* const code : {"X", "chrx", "Y", "Z", "chrW", "MT", "M", "chrM", "0X"})
    EXPECT_TRUE(is_sex_or_mt(numbering.kind_of(code))) << code;
  for (char const* const code : {"0", "XY", "PAR1", "2L", "1.5", "1e5", "ChrC", "XXXX", "chr"})
    EXPECT_EQ(numbering.kind_of(code), ChromosomeKind::other_diploid) << code;
  numbering.observe("chrIX");
  for (auto const& [code, number] :
       std::map<std::string, Index>{{"chrX", 10}, {"iv", 4}, {"XXI", 21}, {"Chr07.0", 7}}) {
    EXPECT_EQ(numbering.kind_of(code), ChromosomeKind::autosome) << code;
    EXPECT_EQ(numbering.number_of(code), number);
  }
}

}  // namespace
}  // namespace bitkin::io
