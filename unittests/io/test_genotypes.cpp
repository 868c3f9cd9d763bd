// Tests reading and filtering a genotype file, and computing a matrix from it.

#include "unittests/support/plink_files.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/genotypes.hpp>
#include <bitkin/worklets/grm.hpp>

#include <numeric>

namespace bitkin::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;

class Genotypes : public WithPlinkFiles {
 protected:
  std::vector<double> frequencies_among(Index samples) const {
    std::vector<double> frequencies;
    for (Index v = 0; v < cohort.variants(); ++v) {
      CallCounts counts;
      for (Index s = 0; s < samples; ++s) {
        if (cohort.call(s, v) != missing_call) counts = {counts.alleles + cohort.call(s, v), counts.calls + 1};
      }
      frequencies.push_back(counts.frequency());
    }
    return frequencies;
  }

  template <class Input>
  static std::vector<double> matrix_of(Input const& genotypes, GrmMethod method) {
    auto const square =
        Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), dense_grm(Space(), genotypes, GrmOptions(method)));
    return {square.data(), square.data() + square.size()};
  }
};

TEST_F(Genotypes, ReadPlinkLeavesOutOnlyTheSexChromosomes) {
  write_plink(20);
  io::PlinkData const data = io::read_plink(prefix());
  EXPECT_EQ(std::tuple(data.variants_in_file, data.on_x_y_or_mt, data.samples[69].name()), std::tuple(51, 1, "f s69"));
  for (GrmMethod const method : all_methods) EXPECT_TRUE(agrees(cohort, method, matrix_of(data.genotypes, method)));
  EXPECT_TRUE(refuses("absent.fam", [&] { io::read_plink(folder + "/absent"); }));
}

TEST_F(Genotypes, CarryTheFrequenciesThatEachMethodNeeds) {
  write_plink(20);
  io::FilteredData const data = io::read_genotypes(prefix());
  GenotypeMatrix const copy(Space(), data.genotypes);
  std::vector<std::int32_t> all(50);
  std::iota(all.begin(), all.end(), 0);
  GenotypeSource const rejoined = joined({with_variants(data.genotypes, {all.begin(), all.begin() + 7}),
                                          with_variants(data.genotypes, {all.begin() + 7, all.end()})});
  for (GrmMethod const method : all_methods) {
    std::vector<double> const frequencies = method == GrmMethod::plink ? frequencies_among(20) : std::vector<double>();
    std::vector<double> const square = matrix_of(data.genotypes, method);
    EXPECT_TRUE(agrees(cohort, method, square, frequencies));
    EXPECT_TRUE(same_bytes(matrix_of(copy, method), square));
    EXPECT_TRUE(same_bytes(matrix_of(rejoined, method), square));
    EXPECT_TRUE(
        same_bytes(matrix_of(io::apply_filters(io::open_plink({prefix()}), {}, method).genotypes, method), square));
  }
  EXPECT_EQ(io::apply_filters(io::open_plink({prefix()}), {}, GrmMethod::plink).frequencies, frequencies_among(20));

  GrmOptions options(GrmMethod::plink);
  options.frequencies = frequencies_among(40);
  EXPECT_TRUE(agrees(cohort, GrmMethod::plink, square_of(data.genotypes, options), options.frequencies));
}

TEST_F(Genotypes, CarryTheFrequenciesOfAFile) {
  write_plink(20);
  write("/some.afreq", "#CHROM ID REF ALT ALT_FREQS OBS_CT\n1 v3 G A 0.125 200\n");
  io::Filters filters;
  filters.read_freq = folder + "/some.afreq";
  GenotypeSource const source = io::read_genotypes(prefix(), filters).genotypes;
  for (GrmMethod const method : {GrmMethod::gcta, GrmMethod::plink}) {
    std::vector<double> frequencies = frequencies_among(method == GrmMethod::plink ? 20 : 70);
    frequencies[3] = 0.125;
    EXPECT_TRUE(agrees(cohort, method, matrix_of(source, method), frequencies));
  }
}

TEST_F(Genotypes, WithoutFoundersServeEveryMethodButPlink) {
  write_plink(0);
  GenotypeSource const source = io::read_genotypes(prefix() + ".bed").genotypes;
  EXPECT_TRUE(agrees(cohort, GrmMethod::gcta, matrix_of(source, GrmMethod::gcta)));
  EXPECT_TRUE(refuses("nonfounders", [&] { matrix_of(source, GrmMethod::plink); }));
  io::Filters filters;
  filters.nonfounders = true;
  EXPECT_TRUE(
      agrees(cohort, GrmMethod::plink, matrix_of(io::read_genotypes(prefix(), filters).genotypes, GrmMethod::plink)));
}

TEST_F(Genotypes, ComeWithTheKeptVariantsAndSamples) {
  write_plink(20);
  write("/variants", "v0 v1 v9 v10 v49 v50\n");
  write("/samples", "f s1\nf s20\nf s21\n");
  io::Filters filters;
  filters.extract = {folder + "/variants"};
  filters.keep = {folder + "/samples"};
  io::FilteredData const data = io::read_genotypes(prefix(), filters);
  std::string found;
  for (Index v = 0; v < data.variants.size(); ++v) {
    io::Variant const one = data.variants[v];
    found += fmt::format("{}={}:{}:{}/{} ", one.id, one.chromosome, one.position, one.counted_allele, one.other_allele);
  }
  EXPECT_EQ(found, "v0=1:100:A/G v1=1:101:A/G v9=1:109:A/G v10=1:110:A/G v49=1:149:A/G ");
  found.clear();
  for (io::Sample const& one : data.pedigree)
    found += fmt::format("{}({},{}){} ", one.id.individual, one.father, one.mother, static_cast<int>(one.sex));
  EXPECT_EQ(found, "s1(,)1 s20(dad,)2 s21(dad,)0 ");
}

TEST_F(Genotypes, AreReadFromAVcfByItsName) {
  write("/in.VCF",
        "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\tb\n1\t5\tv\tG\tA\t.\t.\t."
        "\tGT\t0/1\t1/1\n");
  EXPECT_EQ(matrix_of(io::read_genotypes(folder + "/in.VCF").genotypes, GrmMethod::raw),
            (std::vector<double>{1, 2, 2, 4}));
}

}  // namespace
}  // namespace bitkin::test
