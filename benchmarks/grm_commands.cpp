// Whole commands, from a cached .bed to their output files.

#include "grm_bench.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/core/host_tiles.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

namespace bitkin::bench {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// A folder with a cohort's PLINK files, for as long as this lives.
class Files {
 public:
  explicit Files(Cohort const& cohort) {
    std::string name = fs::temp_directory_path() / "bench_grm.XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw Error("cannot make a folder like " + name);
    folder_ = name;
    cohort.write_plink(path("in"));
    sync();  // Or writing the input back would compete with the runs.
  }
  ~Files() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }
  Files(Files const&) = delete;
  Files& operator=(Files const&) = delete;

  std::string path(char const* name) const { return folder_ / name; }

 private:
  fs::path folder_;
};

Index peak_resident_kib(pid_t process) {
  std::ifstream status(concat("/proc/", process, "/status"));
  Index kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kib;
  }
  return kib;
}

/// Returns the peak resident memory, sampled every millisecond: getrusage would count this process's own.
Index execute(Words words, std::string const& transcript) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, transcript.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  int status = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  Index peak_kib = 0;
  while (status == 0 && waitpid(child, &status, WNOHANG) == 0) {
    peak_kib = larger(peak_kib, peak_resident_kib(child));
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (status == 0) return peak_kib;
  std::string last;
  std::ifstream said(transcript);
  for (std::string line; std::getline(said, line);) last = line;
  throw Error(concat(words[0], " failed: ", last));
}

/// The command writes `result`, a float32 triangle, which times `scale` is VanRaden's matrix.
Trial command(Cohort& cohort, Words words, char const* result, double scale) {
  auto const files = std::make_shared<Files>(cohort);
  auto const peak_kib = std::make_shared<Index>(0);
  words.insert(words.end(), {"--bfile", files->path("in"), "--out", files->path("out")});
  auto const run = [=] { *peak_kib = larger(*peak_kib, execute(words, files->path("transcript"))); };
  auto const check = [=, &cohort] {
    std::vector<float> values(triangle_size(cohort.samples()));
    std::ifstream file(files->path(result), std::ios::binary);
    if (!file.read(reinterpret_cast<char*>(values.data()), 4 * triangle_size(cohort.samples()))) {
      throw Error(concat(result, " is too short"));
    }
    cohort.check(
        GrmMethod::vanraden,
        [&](Index i, Index j) { return scale * values[triangle_size(larger(i, j)) + smaller(i, j)]; }, 1e-7);
  };
  return {run, check, [=] { return concat("peak host memory ", *peak_kib >> 10, " MiB"); }};
}

}  // namespace

void add_commands(GrmBench& bench) {
  std::string const threads = concat(host_threads(bench.options.threads));
  auto const bitkin_on = [&](std::string const& device) {
    return Words{fs::read_symlink("/proc/self/exe").replace_filename("bitkin"),
                 "grm",
                 "--method",
                 "vanraden",
                 "--device",
                 device,
                 "--threads",
                 threads};
  };
  if (bench.plan.gpu >= 0) {
    auto const prepare = [&bench, words = bitkin_on(concat(bench.plan.gpu))] {
      return command(bench.cohort(0), words, "out.grm.bin", 1);
    };
    bench.cases.push_back({"command/gpu", prepare, "", "", bench.target(2500)});
  }

  auto const cohort =
      bench.quick ? std::make_shared<Cohort>(100, 2000, 0.01) : std::make_shared<Cohort>(3000, 40000, 0.01);
  std::string const size = concat(cohort->samples(), 'x', cohort->variants());
  bench.cases.push_back({"command/cpu/" + size,
                         [cohort, words = bitkin_on("cpu")] { return command(*cohort, words, "out.grm.bin", 1); }});

  Case peer{"command/plink2/" + size, [cohort, threads] {
              Trial trial = command(
                  *cohort, {"plink2", "--make-rel", "cov", "meanimpute", "triangle", "bin4", "--threads", threads},
                  "out.rel.bin", static_cast<double>(cohort->variants()) / cohort->variance_sum());
              trial.remark = nullptr;  // Debian's plink2 is a wrapper script, whose memory says nothing.
              return trial;
            }};
  try {
    execute({"plink2", "--version"}, "/dev/null");
  } catch (Error const&) {
    peer.skipped = "no working plink2 on PATH";
  }
  bench.cases.push_back(peer);
}

}  // namespace bitkin::bench
