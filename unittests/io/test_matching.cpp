#include "io/genotypes/sample_table.hpp"
#include "unittests/support/in_folder.hpp"

#include <bitkin/io/variant_matching.hpp>

#include <fstream>

namespace bitkin::test {
namespace {

io::VariantTable table_of(std::vector<io::Variant> const& variants) {
  io::VariantTable table;
  for (io::Variant const& variant : variants) EXPECT_EQ(table.add(variant), "");
  return table;
}

TEST(VariantMatching, TakesAllelesInEitherOrderAndPositionsWhereIdsFail) {
  io::VariantTable const reference = table_of({{"1", "a", "A", "G", 1},
                                               {"1", "b", "A", "G", 2},
                                               {"1", "c", "A", "G", 3},
                                               {"1", "d", "A", "G", 4},
                                               {"1", "d", "A", "G", 5},
                                               {"1", ".", "A", "G", 6},
                                               {"1", "e", "A", "G", 7},
                                               {"1", "f", "A", "G", 8},
                                               {"1", "g", "A", "G", 9}});
  io::MatchedVariants const matched = io::match_to_reference(table_of({{"1", "b", "g", "a"},
                                                                       {"1", "a", "A", "G"},
                                                                       {"1", "a", "A", "G"},
                                                                       {"1", "c", "A", "T"},
                                                                       {"1", "d", "A", "G", 5},
                                                                       {"1", "d", "A", "G", 9},
                                                                       {"chr1", ".", "A", "G", 6},
                                                                       {"1", ".", "A", "G", 7},
                                                                       {"0", "e", "G", "."},
                                                                       {"0", "f", ".", "."},
                                                                       {"1", "g", "0", "A"}}),
                                                             reference);
  EXPECT_EQ(matched.variants, (io::Indices{0, 1, 4, 6, 8, 9, 10}));
  std::vector<Index> signed_matches;
  signed_matches.reserve(matched.matches.size());
  for (VariantMatch const& match : matched.matches)
    signed_matches.push_back(match.is_flipped ? -match.reference : match.reference);
  EXPECT_EQ(signed_matches, (std::vector<Index>{-1, 0, 4, 5, -6, 7, -8}));
  EXPECT_EQ(std::tuple(matched.with_other_alleles, matched.ambiguous, matched.by_id_alone), std::tuple(1, 2, 1));
}

class SampleTables : public InFolder {
 protected:
  /// The first heading, and then each sample's first value.
  std::string read(std::string const& text,
                   std::vector<io::SampleId> const& samples = {{"f", "a"}, {"f", "b"}, {"g", "c"}}) const {
    std::ofstream(folder + "/table") << text;
    io::SampleTable const table(folder + "/table", samples);
    std::string found(table.heading(0));
    for (Index s = 0; s < static_cast<Index>(samples.size()); ++s)
      found += fmt::format("|{}", table.has(s) ? table.cell(s, 0) : "absent");
    return found;
  }
};

TEST_F(SampleTables, TakeHeadersAndFamiliesOrDoWithout) {
  for (char const* const text :
       {"f b 2\nf a 1\nh c 3\n", "b 2\na 1\n", "a,1,7\nb,2,8\nz,3,9\n", "z z 5\nf a 1\nf a 1\nf b 2"})
    EXPECT_EQ(read(text), "|1|2|absent") << text;
  for (char const* const text :
       {"#FID\tIID\ty\nf\ta\t1\nf\tb\t2\n", "Weights\r\n\r\nAnimal ID;y\r\na;1\r\nb;2\r\n", "cow y\na 1\nb 2\n",
        "\"\",\"FID\",\"IID\",\"y\"\n\"1\",\"f\",\"a\",1\n\"2\",\"f\",\"b\",2\n", "IID y\n1 a 1\n2 b 2\n",
        "y\na 1\nb 2\n", ",y,\na,1,\nb,2,\n"})
    EXPECT_EQ(read(text), "y|1|2|absent") << text;
  EXPECT_EQ(read("f a 1,5\nf b 2,5\n"), "|1,5|2,5|absent");
  EXPECT_EQ(read("IID\ty\na\t\nb\t2\n"), "y||2|absent");
}

TEST_F(SampleTables, TellNumericIdsFromValuesOrRefuse) {
  std::vector<io::SampleId> const numbered{{"", "1"}, {"", "2"}, {"", "3"}};
  for (char const* const text : {"1 1 7\n2 2 8\n3 3 9\n", "0 1 7\n0 2 8\n0 3 9\n", "1 1 7\n1 2 8\n2 3 9\n"})
    EXPECT_EQ(read(text, numbered), "|7|8|9") << text;
  EXPECT_EQ(read("1 2 7\n2 2 8\n3 1 9\n", numbered), "|2|2|1");
  EXPECT_THROW(read("1 2 7\n2 3 8\n3 1 9\n", numbered), InputError);
  for (char const* const text : {"x 1\n", "a\nb\n", "a 1\na 2\n", "f a 1 2\nf b 1\n", "IID y\na 1\nb 1 2\n"})
    EXPECT_THROW(read(text), InputError) << text;
  EXPECT_THROW(read("a 1\n", {{"f", "a"}, {"g", "a"}}), InputError);
}

}  // namespace
}  // namespace bitkin::test
