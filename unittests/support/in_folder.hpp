#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace bitkin::test {

namespace fs = std::filesystem;

/// A fixture with a temporary folder.
class InFolder : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder.data()), nullptr); }
  void TearDown() override { fs::remove_all(folder); }

  void write(std::string const& name, std::string const& text) const {
    fs::create_directories(fs::path(folder + name).parent_path());
    std::ofstream(folder + name) << text;
  }

  std::string folder = fs::temp_directory_path() / "bitkin-test.XXXXXX";
};

}  // namespace bitkin::test
