#include "io/text/blocks.hpp"
#include "unittests/support/refusals.hpp"
#include "unittests/support/sparse_samples.hpp"

#include <bitkin/io/matrix_market.hpp>

#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>

namespace bitkin::test {
namespace {

namespace fs = std::filesystem;
using io::MarketFormat;
using Layout = MarketFormat::Layout;
using Field = MarketFormat::Field;
using Symmetry = MarketFormat::Symmetry;

std::string const general = "%%MatrixMarket matrix coordinate real general\n";

class MatrixMarket : public testing::Test {
 protected:
  MatrixMarket() { fs::create_directory(folder_); }
  ~MatrixMarket() override { fs::remove_all(folder_); }

  std::string path(char const* name = "a.mtx") const { return folder_ / name; }
  Index files() const { return std::distance(fs::directory_iterator(folder_), {}); }

  std::string bytes_of(char const* name = "a.mtx") const {
    std::ifstream file(path(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  io::MarketFile read(std::string const& text, int threads = 0) const {
    std::ofstream(path(), std::ios::binary) << text;
    return io::read_matrix_market(path(), threads);
  }

  void expect_read(std::string const& text, Triples const& expected) const {
    EXPECT_EQ(triples_of(read(text).entries), expected) << text;
  }

  void expect_refused(std::string const& text, std::string const& message) const {
    EXPECT_TRUE(refuses(message, [&] { read(text); })) << text.substr(0, 200);
  }

 private:
  fs::path folder_ = fs::temp_directory_path() / fmt::format("bitkin-market-{}", getpid());
};

TEST_F(MatrixMarket, ReadsEveryLayoutFieldAndSymmetry) {
  for (auto const& [text, expected] : std::vector<std::pair<std::string, Triples>>{
           {"coordinate real general\n2 3 3\n2 3 .5\n1 1 0\n2 3 -2.8E2", {{1, 2, 0.5}, {0, 0, 0}, {1, 2, -280}}},
           {"coordinate integer symmetric\n2 2 2\n2 1 16777217\n2 2 -3",
            {{1, 0, 16777217}, {0, 1, 16777217}, {1, 1, -3}}},
           {"coordinate pattern Hermitian\n2 2 1\n1 2", {{0, 1, 1}, {1, 0, 1}}},
           {"coordinate real skew-symmetric\n2 2 2\n1 1 0\n2 1 4", {{0, 0, 0}, {1, 0, 4}, {0, 1, -4}}},
           {"coordinate real general\n0 0 0", {}},
           {"array real general\n2 2\n1\n2\n0\n4", {{0, 0, 1}, {1, 0, 2}, {1, 1, 4}}},
           {"array integer symmetric\n2 2\n1\n2\n3", {{0, 0, 1}, {1, 0, 2}, {0, 1, 2}, {1, 1, 3}}},
           {"array real skew-symmetric\n3 3\n1\n0\n3", {{1, 0, 1}, {0, 1, -1}, {2, 1, 3}, {1, 2, -3}}},
           {"array real skew-symmetric\n0 0", {}}}) {
    expect_read("%%MatrixMarket matrix " + text, expected);
  }
}

TEST_F(MatrixMarket, ReadsCommonVariationsOfTheFormat) {
  for (std::string const& text : std::vector<std::string>{
           "%%matrixmarket  MATRIX\tCoordinate REAL General \r\n%\r\n\r\n 2\t2  2\r\n\t1 2 150 \r\n%%x\r\n\r\n2 1 "
           "12.\r\n\r\n",
           "\xEF\xBB\xBF\n%MatrixMarket matrix coordinate double general\r2 2 2\r1 2 1.5D+02\r+2 01 +1.2d1",
           "%% MatrixMarket matrix coordinate unsigned-integer general\n2 2 2 % size\n1 2 1.5e2 % first\n2 1 12\n% "
           "end"}) {
    expect_read(text, {{0, 1, 150}, {1, 0, 12}});
  }
  std::vector<double> const values =
      read(general + "1 1 4\n1 1 inf\n1 1 -Infinity\n1 1 1e-400\n1 1 NaN\n").entries.values;
  EXPECT_TRUE(values[0] == INFINITY && values[1] == -INFINITY && values[2] == 0 && std::isnan(values[3]));
}

TEST_F(MatrixMarket, WarnsOfBothTrianglesInASymmetricFile) {
  std::string const banner = "%%MatrixMarket matrix coordinate pattern symmetric\n";
  EXPECT_EQ(read(banner + "3 3 2\n1 2\n2 1\n").warnings.size(), 1U);
  EXPECT_EQ(read(banner + "3 3 2\n1 2\n1 3\n").warnings.size(), 0U);
}

TEST_F(MatrixMarket, NamesTheLineAndTheCause) {
  std::string const matrix = "%%MatrixMarket matrix ";
  for (auto const& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "line 1: the file ends without a banner"},
           {"2 2 1\n1 1 1\n", "line 1: expected a banner"},
           {"<!DOCTYPE html>\n", "looks like a web page"},
           {std::string("\xFF\xFE%\0%\0", 6), "UTF-16"},
           {std::string(257, '\0') + "ustar\n", "if it is compressed or an archive, unpack it"},
           {"PK\3\4", "line 1: this is not plain text"},
           {matrix + "coordinate complex hermitian\n", "line 1: the matrix is complex"},
           {"%%MatrixMarket vector array real general\n", "line 1: the banner's object must be matrix"},
           {matrix + "coordinate real\n",
            "symmetry must be general, symmetric, skew-symmetric or hermitian, but is missing"},
           {matrix + "coordinate real general sorted\n", "line 1: the banner goes on with 'sorted'"},
           {matrix + "array pattern general\n1 1\n", "line 1: an array cannot"},
           {matrix + "array real symmetric\n%\n2 3\n", "line 3: a symmetric matrix is square, but this is 2 by 3"},
           {matrix + "array real general\n1 1 1\n", "line 2: the size line of an array has two"},
           {matrix + "array real general\n2000000000 2000000000\n1\n",
            "line 2: the size line promises 4000000000000000000"},
           {matrix + "coordinate integer general\n1 1 1\n1 1 0.5\n", "line 3: the banner says integer"},
           {matrix + "coordinate pattern general\n1 1 1\n1 1 2\n",
            "line 3: the line goes on with '2', more than an entry has"},
           {matrix + "coordinate real skew-symmetric\n1 1 1\n1 1 2\n",
            "line 3: a skew-symmetric matrix has a zero diagonal"},
           {general + "% only\n", "line 2: the file ends without the size line"},
           {general + "2 2\n", "line 2: the size line lacks the number of entries"},
           {general + "2 -2 0\n", "line 2: the number of columns must be a whole number"},
           {general + "2147483648 2 0\n", "line 2: the number of rows, '2147483648', is over the limit"},
           {general + "2 2 99999999999999999999\n", "line 2: the number of entries"},
           {general + "2 2 1000000000000\n1 1 1\n",
            "line 2: the size line promises 1000000000000 entries, more than a file"},
           {general + "2 2 2\n1 1 1\n", "line 2: the size line promises 2 entries, but the file ends after 1"},
           {general + "2 2 1\n1 1 1\n\n2 2 1\n", "line 5: the size line promises only 1"},
           {general + "2 2 1\n0 1 1\n", "line 3: the row must be a whole number from 1 to 2, but is '0'; add 1"},
           {general + "2 2 1\n1 3 1\n", "line 3: the column must be"},
           {general + "2 2 1\n1 18446744073709551617 1\n", "line 3: the column must be"},
           {general + "2 2 1\n1 1.5\n", "line 3: the column must be"},
           {general + "2 2 1\n1.0e+00 1 1\n", "write indices without a decimal point"},
           {general + "2 2 1\n1,1,1\n", "separate numbers by spaces"},
           {general + "2 2 1\n1 1\n2\n", "line 3: the entry lacks its value"},
           {general + "2 2 1\n1 1 1,5\n", "write a decimal point"},
           {general + "2 2 1\n1 1 1.5+100\n", "line 3: the value '1.5+100' is not a number"},
           {general + "2 2 1\n1 1 +-1\n", "is not a number"},
           {general + "2 2 1\n1 1 1e\n", "is not a number"},
           {general + "2 2 1\n1 1 1e999\n", "too large for a double"},
           {general + "2 2 1\n" + std::string(1 << 20, '1'),
            "line 3: this is not text, or the line is over the limit"}}) {
    expect_refused(text, message);
  }
}

TEST_F(MatrixMarket, CountsLinesAcrossBlocks) {
  constexpr int count = io::TextBlocks::block_bytes * 12 / 7;
  std::string lines;
  for (int i = 0; i < count; ++i) lines += std::string("1 2 ") + static_cast<char>('0' + i % 10) + "\r\n";
  // Shifting the 7-byte lines by 0 to 6 bytes puts each byte of a line at the end of the first block once.
  for (int shift = 0; shift < 7; ++shift) {
    std::string const head = general + '%' + std::string(shift, ' ') + fmt::format("\n2 2 {}\n", count);
    EXPECT_TRUE(refuses(fmt::format("line {}: the size line promises only", count + 4),
                        [&] { read(head + lines + "1 1 1\n", 1 + shift % 3); }));
  }
  std::string comments;
  while (comments.size() < 2 * io::TextBlocks::block_bytes) comments += "% a long preamble\n";
  std::vector<double> const values =
      read(general + comments + fmt::format("2 2 {}\n", count) + lines, 3).entries.values;
  std::vector<double> expected(count);
  for (int i = 0; i < count; ++i) expected[i] = i % 10;
  EXPECT_TRUE(values == expected);
}

TEST_F(MatrixMarket, WritesEveryLayoutFieldAndSymmetry) {
  SparseEntries const symmetric{2, 2, {0, 1, 0, 1}, {1, 0, 1, 1}, {-1, 1, 2, 1}};
  SparseEntries const skew{2, 2, {0, 1, 1}, {1, 0, 1}, {-3e18, 3e18, 0}};
  for (auto const& [matrix, format, text] : std::vector<std::tuple<SparseEntries, MarketFormat, std::string>>{
           {symmetric, {}, "coordinate real general\n2 2 4\n1 2 -1\n2 1 1\n1 2 2\n2 2 1\n"},
           {symmetric,
            {Layout::coordinate, Field::pattern, Symmetry::symmetric},
            "coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n"},
           {symmetric, {Layout::array, Field::real, Symmetry::hermitian}, "array real hermitian\n2 2\n0\n1\n1\n"},
           {skew, {Layout::array}, "array real general\n2 2\n0\n3e+18\n-3e+18\n0\n"},
           {skew,
            {Layout::array, Field::integer, Symmetry::skew_symmetric},
            "array integer skew-symmetric\n2 2\n3000000000000000000\n"}}) {
    io::write_matrix_market(path(), matrix, format);
    EXPECT_EQ(bytes_of(), "%%MatrixMarket matrix " + text);
  }
}

TEST_F(MatrixMarket, GzipRoundTripsExactlyAndDetectsDamage) {
  SparseEntries a = sparse_sample("stencil");
  for (Index e = 0; e < a.size(); ++e) a.values[e] = std::ldexp(std::sin(e), static_cast<int>(e % 2090) - 1070);
  io::write_matrix_market(path("a.mtx.gz"), a);
  std::string const packed = bytes_of("a.mtx.gz");
  EXPECT_EQ(packed.substr(0, 2), "\x1F\x8B");
  EXPECT_TRUE(triples_of(read(packed).entries) == triples_of(a));
  expect_refused(packed.substr(0, packed.size() / 2), "damaged or truncated");
}

TEST_F(MatrixMarket, WritesNothingThatWouldLoseData) {
  read(general + "0 0 0\n");
  SparseEntries const a{2, 2, {0, 1}, {1, 0}, {1, 1.5}};
  for (auto const& test : std::vector<std::tuple<SparseEntries, MarketFormat, std::string>>{
           {a, {Layout::coordinate, Field::integer}, "row 1, column 0 (from 0) is 1.5, not a whole number"},
           {a, {Layout::coordinate, Field::pattern}, "row 1, column 0 (from 0) is 1.5, and a pattern holds only ones"},
           {{2, 2, {1, 0}, {0, 1}, {1 + 0x1p-52, 1}},
            {Layout::array, Field::real, Symmetry::symmetric},
            "is 1.0000000000000002, but"},
           {a, {Layout::array, Field::real, Symmetry::symmetric}, "is 1.5, but its mirror image is 1"},
           {{1, 1, {0}, {0}, {2}}, {Layout::coordinate, Field::real, Symmetry::skew_symmetric}, "mirror image"},
           {{2, 2, {0}, {1}, {2}}, {Layout::coordinate, Field::real, Symmetry::symmetric}, "mirror image is 0"},
           {{2, 3}, {Layout::coordinate, Field::real, Symmetry::symmetric}, "is square"},
           {{2, 2, {2}, {0}, {1}}, {}, "outside the matrix"}}) {
    EXPECT_TRUE(
        refuses(std::get<2>(test), [&] { io::write_matrix_market(path(), std::get<0>(test), std::get<1>(test)); }));
  }
  EXPECT_EQ(bytes_of(), general + "0 0 0\n");
  EXPECT_EQ(files(), 1);
}

}  // namespace
}  // namespace bitkin::test
