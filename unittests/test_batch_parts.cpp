// What batch jobs are built from: limits, checksums, queues and shares of work.

#include "../app/spans.hpp"
#include "refusals.hpp"

#include <bitkin/core/genotype_codes.hpp>
#include <bitkin/core/limits.hpp>
#include <bitkin/io/checkpoint.hpp>
#include <bitkin/io/checksum.hpp>
#include <bitkin/io/row_store.hpp>
#include <bitkin/io/write_queue.hpp>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <random>

namespace bitkin::test {
namespace {

namespace fs = std::filesystem;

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

std::string random_bytes(Index count, std::mt19937& random) {
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

TEST_F(InFolder, LimitsAreTheLowestOfAGroupAndItsAncestors) {
  EXPECT_FALSE(group_limits(folder).memory_bytes);
  write("/proc/self/cgroup", "0::/slurm/job/step\n");
  write("/sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  write("/sys/fs/cgroup/slurm/job/step/cpu.max", "max 100000\n");
  EXPECT_FALSE(group_limits(folder).memory_bytes || group_limits(folder).cores);
  write("/sys/fs/cgroup/slurm/memory.max", "9000000000\n");
  write("/sys/fs/cgroup/slurm/job/memory.max", "5000000000\n");
  write("/sys/fs/cgroup/slurm/other/memory.max", "1\n");
  write("/sys/fs/cgroup/slurm/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(group_limits(folder).memory_bytes, 5000000000);
  EXPECT_EQ(group_limits(folder).cores, 3);
}

TEST_F(InFolder, LimitsAreFoundInVersionOne) {
  write("/proc/self/cgroup", "4:memory:/job\n3:cpu,cpuacct:/job\n");
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  write("/sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1048576\n");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("/sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "400000\n");
  write("/sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(group_limits(folder).memory_bytes, 1048576);
  EXPECT_EQ(group_limits(folder).cores, 4);
}

TEST(Checksum, AddsUpOverAnyCutAndSeesEveryByte) {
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

TEST_F(InFolder, ACheckpointComesBackWhole) {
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

TEST_F(InFolder, StoredRowsComeBackFromMemoryAndDisk) {
  std::mt19937 random(3);
  Index const samples = 40003;
  Index const length = bed_bytes(samples);
  std::string const rows = random_bytes(700 * length, random);
  for (Index const memory : {Index{0}, 3 * mebibyte, 100 * mebibyte}) {
    io::RowStore store(samples, {folder + "/out", memory});
    for (Index v = 0; v < 700; ++v) store.append(reinterpret_cast<std::uint8_t const*>(rows.data()) + v * length);
    std::string found(699 * row_pitch(samples), ' ');
    store.read({1, 700}, reinterpret_cast<std::uint8_t*>(found.data()));
    for (Index v = 1; v < 700; ++v) {
      ASSERT_EQ(found.compare((v - 1) * row_pitch(samples), length, rows, v * length, length), 0) << v;
    }
    EXPECT_TRUE(fs::is_empty(folder));
  }
}

TEST(Shares, AreBalancedAndCoverWhatIsLeftOnce) {
  std::mt19937 random(4);
  app::Workload const work{{1000, 500'000}, [](Index row) { return static_cast<double>(triangle_size(row)); }, 256};
  std::vector<app::Span> spans{{{1000, 1000}}};
  for (int const ranks : {7, 1, 64, 3, 512, 2}) {
    spans = app::share_out(work, spans, ranks);
    std::vector<double> costs(ranks);
    Index next = work.items.begin;
    for (app::Span& span : spans) {
      ASSERT_EQ(span.done.begin, std::exchange(next, span.end));
      ASSERT_GE(span.left().size(), 0);
      costs.at(span.rank) += work.cost(span.left());
      span.done.end += static_cast<Index>(random() % 3) * span.left().size() / 5;
    }
    EXPECT_EQ(next, work.items.end);
    double const mean = std::accumulate(costs.begin(), costs.end(), 0.0) / ranks;
    EXPECT_LE(*std::max_element(costs.begin(), costs.end()), mean + 256 * 500'000.0) << ranks << " ranks";
  }
}

}  // namespace
}  // namespace bitkin::test
