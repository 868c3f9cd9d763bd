#include "io/files/checkpoint.hpp"
#include "io/files/checksum.hpp"
#include "io/genotypes/row_store.hpp"
#include "unittests/support/in_folder.hpp"
#include "unittests/support/refusals.hpp"

#include <bitkin/core/genotype_codes.hpp>
#include <bitkin/io/write_queue.hpp>

#include <filesystem>
#include <random>

namespace bitkin::test {
namespace {

std::string random_bytes(Index count, std::mt19937& random) {
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

TEST(Checksum, IsAdditiveOverAnySplitAndDependsOnEveryByte) {
  std::mt19937 random(1);
  for (Index const size : {1, 3, 4, 61, 4099}) {
    std::string bytes = random_bytes(size, random);
    std::uint64_t const whole = io::checksum_of(bytes);
    for (Index cut = 0; cut < size; ++cut) {
      ASSERT_EQ(io::checksum_at(0, bytes.data(), cut) + io::checksum_at(cut, bytes.data() + cut, size - cut), whole);
      std::string changed = bytes;
      changed[cut] = static_cast<char>(changed[cut] ^ 1 << cut % 8);
      ASSERT_NE(io::checksum_of(changed), whole);
    }
    EXPECT_NE(io::checksum_at(Index{1} << 34, bytes.data(), size), whole);
  }
}

TEST_F(InFolder, ACheckpointSurvivesARoundTrip) {
  std::string const path = folder + "/run.checkpoint";
  io::CheckpointWriter writer(path, {"tag", {{"--seed", "1"}}, io::packed(std::vector{3, 4})}, {});
  writer.append("state", 5);
  writer.seal();
  EXPECT_FALSE(fs::exists(path));
  writer.commit();

  io::CheckpointReader reader(path);
  std::vector<int> progress;
  io::Unpacker{reader.head().progress}(progress);
  std::string state(5, ' ');
  reader.read(state.data(), 5);
  EXPECT_EQ(progress, (std::vector{3, 4}));
  EXPECT_EQ(state + reader.head().tag, "statetag");
  EXPECT_EQ(io::first_difference(reader.head().settings, {{"--seed", "2"}}), "--seed (1 there, 2 here)");
  EXPECT_EQ(io::first_difference({{"--sires", "9"}}, {{"--dams", "9"}}), "--dams (not given there, 9 here)");
  EXPECT_TRUE(refuses("ends too soon", [&] { io::Unpacker{io::packed(Index{1} << 60)}(progress); }));
}

TEST_F(InFolder, AQueueWritesInOrderThroughASmallRing) {
  std::mt19937 random(2);
  io::OutputFile file(folder + "/text");
  io::WriteQueue queue(1000);
  std::string expected;
  for (int piece = 0; piece < 300; ++piece) {
    std::string const text = random_bytes(static_cast<Index>(random() % 2500), random);
    queue.append(file, text);
    expected += text;
  }
  queue.finish();
  std::string found(file.written().appended, ' ');
  file.read_at(0, found.data(), file.written().appended);
  EXPECT_TRUE(found == expected);
  EXPECT_EQ(file.written().checksum, io::checksum_of(expected));

  bool ran_after_failure = false;
  EXPECT_TRUE(refuses<Error>("full", [&] {
    queue.submit([] { throw Error("full"); });
    queue.submit([&] { ran_after_failure = true; });
    queue.finish();
  }));
  EXPECT_FALSE(ran_after_failure);
}

TEST_F(InFolder, RowStoreReadsFromMemoryAndDisk) {
  std::mt19937 random(3);
  Index const samples = 40003;
  Index const length = bed_bytes(samples);
  std::string const rows = random_bytes(700 * length, random);
  for (Index const memory : {Index{0}, 3 * mebibyte, 100 * mebibyte}) {
    io::RowStore store(length, {folder + "/out", memory});
    for (Index v = 0; v < 700; ++v) store.append(reinterpret_cast<std::uint8_t const*>(rows.data()) + v * length);
    std::string found(699 * row_pitch(samples), ' ');
    store.read({1, 700}, found.data(), row_pitch(samples));
    for (Index v = 1; v < 700; ++v) {
      ASSERT_EQ(found.compare((v - 1) * row_pitch(samples), length, rows, v * length, length), 0) << v;
    }
    EXPECT_TRUE(fs::is_empty(folder));
  }
}

}  // namespace
}  // namespace bitkin::test
