#include "unittests/support/plink_files.hpp"

#include <bitkin/io/grm_files.hpp>
#include <bitkin/worklets/grm.hpp>

#include <cstring>
#include <iterator>
#include <sstream>

namespace bitkin::test {
namespace {

class GrmToFiles : public WithPlinkFiles {
 protected:
  /// Also sets `after_panel`, which must not prevent the files from being completed.
  void write_matrix(io::GrmFileFormat const& format, bool commits = true) const {
    write_plink(70);
    io::PlinkData const data = io::read_plink(prefix());
    io::OutputFiles files;
    GrmOutput output = io::grm_to_files(files, folder + "/out", format, data.samples, data.genotypes.num_variants, {});
    Index rows = 0;
    output.after_panel = [&](GrmSummary const& summary) { rows = summary.rows.end; };
    grm(Kokkos::DefaultExecutionSpace(), data.genotypes, output);
    EXPECT_EQ(rows, cohort.samples());
    if (commits) files.commit();
  }

  std::string read(char const* extension) const {
    std::ifstream file(folder + "/out" + extension, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::vector<float> floats(char const* extension) const {
    std::string const bytes = read(extension);
    std::vector<float> values(bytes.size() / sizeof(float));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  std::vector<double> const square = square_of(cohort.in_memory(), {});
};

TEST_F(GrmToFiles, WritesTheFilesOfGcta) {
  write_matrix(io::GrmFormat::grm_bin);
  std::vector<std::int32_t> const all_counts = cohort.counts(GrmMethod::gcta);
  std::vector<float> values;
  std::vector<float> counts;
  std::string ids;
  for (Index i = 0; i < cohort.samples(); ++i) {
    ids += fmt::format("f\ts{}\n", i);
    for (Index j = 0; j <= i; ++j) {
      values.push_back(static_cast<float>(square[i * cohort.samples() + j]));
      counts.push_back(static_cast<float>(all_counts[i * cohort.samples() + j]));
    }
  }
  EXPECT_EQ(floats(".grm.bin"), values);
  EXPECT_EQ(floats(".grm.N.bin"), counts);
  EXPECT_EQ(read(".grm.id"), ids);
}

TEST_F(GrmToFiles, WritesATextSquareAfterTheLastPanel) {
  io::GrmFileFormat format(io::GrmFormat::rel);
  format.layout = GrmLayout::square;
  write_matrix(format);
  std::istringstream text(read(".rel"));
  std::vector<double> const found(std::istream_iterator<double>(text), {});
  ASSERT_EQ(found.size(), square.size());
  for (std::size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i], square[i], 1e-5 * std::abs(square[i]));
}

TEST_F(GrmToFiles, LeavesNothingWithoutACommit) {
  write_matrix(io::GrmFormat::sparse, false);
  for (fs::path const& path : fs::directory_iterator(folder)) EXPECT_EQ(path.stem(), "in");
}

}  // namespace
}  // namespace bitkin::test
