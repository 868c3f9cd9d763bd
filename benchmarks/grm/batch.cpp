// Batch jobs: whole commands at biobank sizes, the scaling of their time and memory, and MPI ranks.

#include "benchmarks/grm/bench.hpp"
#include "benchmarks/grm/command_files.hpp"
#include "core/system/limits.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/devices.hpp>

#include <fcntl.h>

#include <cmath>
#include <future>
#include <optional>
#include <sstream>

namespace bitkin::bench {
namespace {

namespace fs = std::filesystem;

constexpr double king_cutoff = 0.0442;
/// Few pairs reach this cutoff, but it is too low for screening, so every entry is computed.
constexpr double unscreened_cutoff = 0.019;

struct Size {
  Index samples;
  Index variants;

  std::string name() const { return fmt::format("{}x{}", samples, variants); }
};

struct Input {
  explicit Input(Size size)
      : cohort(size.samples, size.variants, {0.01}), relatives(cohort.plant_relatives()), files(cohort) {}

  Cohort cohort;
  std::vector<GrmPair> relatives;
  Files files;
};

/// Caches only the last input, because each takes gigabytes of memory and of disk.
class Inputs {
 public:
  Input& of(Size size) {
    if (!last_ || last_->cohort.samples() != size.samples || last_->cohort.variants() != size.variants)
      last_.emplace(size);
    return *last_;
  }

 private:
  std::optional<Input> last_;
};

void remove_outputs(Files const& files) {
  for (char const* const name : {"out.grm.bin", "out.grm.N.bin"}) fs::remove(files.path(name));
  sync();
}

/// Parses the lines of a .kin0 or .grm.sp file.
std::vector<GrmPair> read_pairs(std::string const& path, bool is_kin0) {
  std::ifstream file(path);
  std::string line;
  if (!file) throw Error("cannot read " + path);
  std::vector<GrmPair> pairs;
  while (std::getline(file, line)) {
    if (line[0] == '#') continue;
    GrmPair& pair = pairs.emplace_back();
    // A sample's FID is 0, and its IID is "s" followed by its number.
    std::replace(line.begin(), line.end(), 's', ' ');
    std::istringstream fields(line);
    double other = 0;
    if (is_kin0) fields >> other >> pair.row >> other >> pair.column >> other >> other >> other;
    if (!is_kin0) fields >> pair.row >> pair.column;
    if (!(fields >> pair.value)) throw Error("cannot read this line of {}: {}", path, line);
  }
  return pairs;
}

using Check = std::function<void(Input&)>;

/// Checks the whole output or, if `parts` is not 0, the last of that many parts.
void check_relatives(Input& input, GrmMethod method, int parts = 0) {
  bool const is_king = method == GrmMethod::king;
  std::string const path =
      input.files.path(is_king ? "out.kin0" : "out.grm.sp") + (parts > 0 ? fmt::format(".{}", parts) : "");
  double const first_row = parts > 0 ? static_cast<double>(input.cohort.samples()) * std::sqrt(1 - 1.0 / parts) + 1 : 0;
  std::vector<GrmPair> relatives;
  std::copy_if(input.relatives.begin(), input.relatives.end(), std::back_inserter(relatives),
               [&](GrmPair const& pair) { return pair.row >= first_row; });
  input.cohort.check_pairs(method, read_pairs(path, is_king), relatives, is_king ? king_cutoff : 0.05);
}

void check_kinship(Input& input) { check_relatives(input, GrmMethod::king); }
void check_sparse(Input& input) { check_relatives(input, GrmMethod::gcta); }
void check_dense(Input& input) { grm_bin_of(GrmMethod::gcta)(input.cohort, input.files.path("out")); }

void check_unscreened(Input& input) {
  input.cohort.check_pairs(GrmMethod::gcta, read_pairs(input.files.path("out.grm.sp"), false), input.relatives,
                           unscreened_cutoff);
}

struct Peaks {
  Index host = 0;
  Index device = 0;
};

/// The drop in the GPU's free memory while the command runs is attributed to the command.
void run_and_watch(Words const& words, Files const& files, int gpu, Peaks& peaks) {
  Index const before = gpu < 0 ? 0 : free_gpu_memory(gpu);
  std::future<Index> kib = std::async(std::launch::async, execute, words, files.path("transcript"));
  while (gpu >= 0 && kib.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
    peaks.device = max(peaks.device, before - free_gpu_memory(gpu));
  peaks.host = max(peaks.host, kib.get() << 10);
}

/// Only writes the bytes of the two dense files, each on its own thread. With `syncs`, writeback starts as they grow.
Trial writing_alone(Input& input, bool syncs) {
  Index const bytes = 4 * triangle_size(input.cohort.samples());
  Index const piece = min(16 * mebibyte, input.cohort.bytes());
  auto const write_file = [=, &input](char const* name) {
    int const file = open(input.files.path(name).c_str(), O_WRONLY | O_CREAT, 0600);
    if (file < 0) throw Error("cannot create {}", name);
    bool ok = fallocate(file, 0, 0, bytes) == 0 || errno == EOPNOTSUPP;
    for (Index done = 0; ok && done < bytes; done += piece) {
      Index const count = min(piece, bytes - done);
      ok = pwrite(file, input.cohort.source().rows, count, done) == count;
      if (syncs) sync_file_range(file, done, count, SYNC_FILE_RANGE_WRITE);
    }
    if (!ok || (syncs && fdatasync(file) != 0) || close(file) != 0) throw Error("cannot write {}", name);
  };
  auto const run = [=] {
    std::future<void> other = std::async(std::launch::async, write_file, "out.grm.N.bin");
    write_file("out.grm.bin");
    other.get();
  };
  auto const check = [=, &input] {
    if (static_cast<Index>(fs::file_size(input.files.path("out.grm.bin"))) != bytes)
      throw Error("the file is too short");
  };
  return {run, check, {}, [&input] { remove_outputs(input.files); }};
}

class BatchCases {
 public:
  explicit BatchCases(GrmBench& bench) : bench_(bench), gpu_(bench.plan.gpu), is_full_(gpu_ >= 0 && !bench.quick) {}

  void add_targets() {
    add("sparse", is_full_ ? Size{100'000, 100'000} : small(), "--format sparse", check_sparse, 0, 8000);
    if (is_full_) add("sparse", {500'000, 100'000}, "--format sparse", check_sparse, 0, 25000);
    Size const size = is_full_ ? Size{50'000, 100'000} : small();
    std::string const limits = "--device-memory 4096 ";
    add("dense/computing_alone", size, fmt::format("{}--format sparse --cutoff {}", limits, unscreened_cutoff),
        check_unscreened, 4096);
    for (bool const syncs : {true, false}) {
      std::string const kind = syncs ? "" : "/no_sync";
      bench_.cases.push_back({fmt::format("batch/dense/writing_alone{}/{}", kind, size.name()),
                              [inputs = inputs_, size, syncs] { return writing_alone(inputs->of(size), syncs); }});
      add("dense/both" + kind, size, limits + (syncs ? "" : "--no-sync"), check_dense, 4096);
    }
  }

  /// The largest case of the series over samples has the biobank target.
  void add_series() {
    std::string const flags = fmt::format("--method king --cutoff {:g}", king_cutoff);
    Index const memory = gpu_ >= 0 ? 1024 : 256;
    Size const base = is_full_ ? Size{50'000, 100'000} : bench_.quick ? Size{60, 100'000} : Size{1000, 100'000};
    Size const wide = is_full_ ? Size{150'000, 40'000} : bench_.quick ? Size{200, 40'000} : Size{4000, 40'000};
    for (Index const tenths : {10, 32, 100})
      add("variants", {wide.samples, wide.variants * tenths / 10}, flags, check_kinship, memory);
    for (Index const tenths : {10, 32, 100}) {
      add("samples", {base.samples * tenths / 10, base.variants}, flags, check_kinship, memory,
          tenths == 100 ? 10000 : 0);
    }
  }

  /// The work of one GPU out of `parts`. This times the last part, which reads the most.
  void add_parts() {
    Size const size = is_full_ ? Size{500'000, 100'000} : small();
    for (int const parts : {8, 64, 512}) {
      for (GrmMethod const method : {GrmMethod::king, GrmMethod::gcta}) {
        bool const is_king = method == GrmMethod::king;
        add(
            fmt::format("part_of_{}{}", parts, is_king ? "/king" : "/gcta"), size,
            fmt::format("--force --parallel {} {}{}", parts, parts,
                        is_king ? fmt::format(" --method king --cutoff {:g}", king_cutoff) : " --format sparse"),
            [=](Input& input) { check_relatives(input, method, parts); }, 0);
      }
    }
  }

  void add_ranks() {
    Size const size = bench_.quick ? small() : Size{8000, 40'000};
    for (int const ranks : {1, 2}) {
      Words words{bitkin_command(), "grm", "--device", "cpu", "--threads", "1"};
      if (ranks > 1) words.insert(words.begin(), {BITKIN_MPIEXEC, "-n", std::to_string(ranks)});
      auto const prepare = [inputs = inputs_, size, words] {
        Trial trial = command(inputs->of(size), words, check_dense, -1, 0);
        // Omit the peak memory, which would be that of the MPI launcher.
        trial.remark = {};
        return trial;
      };
      bench_.cases.push_back({fmt::format("batch/ranks/{}/{}", ranks, size.name()), prepare,
                              words[0].empty() ? "this build has no MPI" : ""});
    }
  }

 private:
  Size small() const { return bench_.quick ? Size{600, 40'000} : Size{6000, 40'000}; }

  static Trial command(Input& input, Words words, Check const& check, int gpu, Index memory_mib) {
    words.insert(words.end(), {"--bfile", input.files.path("in"), "--out", input.files.path("out")});
    auto const peaks = std::make_shared<Peaks>();
    bool const limits_device = std::count(words.begin(), words.end(), "--device-memory") > 0;
    auto const check_all = [=, &input] {
      check(input);
      if (memory_mib > 0 && max(peaks->host, limits_device ? peaks->device : 0) > memory_mib * mebibyte)
        throw Error("it took {} MiB, and {} on the GPU", peaks->host / mebibyte, peaks->device / mebibyte);
    };
    auto const remark = [=] {
      return fmt::format("peak {} MiB{}", peaks->host / mebibyte,
                         gpu < 0 ? "" : fmt::format(", and {} MiB on the GPU", peaks->device / mebibyte));
    };
    return {[=, &input] { run_and_watch(words, input.files, gpu, *peaks); }, check_all, remark,
            [&input] { remove_outputs(input.files); }};
  }

  void add(std::string const& name, Size size, std::string const& flags, Check const& check, Index memory_mib,
           double target_ms = 0) {
    Words words{bitkin_command(), "grm",
                "--device",       gpu_ < 0 ? "cpu" : std::to_string(gpu_),
                "--threads",      std::to_string(host_threads(bench_.options.threads))};
    std::istringstream more(flags + (memory_mib > 0 ? fmt::format(" --memory {}", memory_mib) : ""));
    for (std::string word; more >> word;) words.push_back(word);
    auto const prepare = [=, inputs = inputs_, gpu = gpu_] {
      return command(inputs->of(size), words, check, gpu, memory_mib);
    };
    bench_.cases.push_back({fmt::format("batch/{}/{}", name, size.name()), prepare, "", "", is_full_ ? target_ms : 0});
  }

  GrmBench& bench_;
  int gpu_;
  bool is_full_;
  std::shared_ptr<Inputs> inputs_ = std::make_shared<Inputs>();
};

}  // namespace

void add_batch(GrmBench& bench) {
  BatchCases cases(bench);
  cases.add_targets();
  cases.add_series();
  cases.add_parts();
  cases.add_ranks();
}

void conclude_batch(Cases const& cases) {
  auto const ms_of = [&](std::string const& name) {
    for (Case const& one : cases) {
      if (one.name.substr(0, one.name.rfind('/')) == "batch/" + name) return median_ms_of(cases, one.name);
    }
    return 0.0;
  };
  for (std::string const kind : {"", "/no_sync"}) {
    double const computing = ms_of("dense/computing_alone");
    double const writing = ms_of("dense/writing_alone" + kind);
    double const both = ms_of("dense/both" + kind);
    if (computing == 0 || writing == 0 || both == 0) continue;
    double const ratio = both / std::max(computing, writing);
    fmt::print("batch/dense/both{} takes {:.3g} times the slower of its halves  target 1.2: {}\n", kind, ratio,
               ratio <= 1.2 ? "met" : "missed");
  }
  if (ms_of("ranks/1") > 0 && ms_of("ranks/2") > 0) {
    double const ratio = ms_of("ranks/1") / ms_of("ranks/2");
    fmt::print("Two ranks are {:.3g} times as fast as one{}\n", ratio, verdict(ratio, 1.8));
  }
}

}  // namespace bitkin::bench
