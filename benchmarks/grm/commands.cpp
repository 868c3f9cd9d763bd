// Whole commands, from a cached .bed to their output files.

#include "benchmarks/grm/bench.hpp"
#include "benchmarks/grm/command_files.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

namespace bitkin::bench {
namespace {

void check_plink2_covariances(Cohort& cohort, std::string const& prefix) {
  double const scale = static_cast<double>(cohort.variants()) / cohort.variance_sum();
  cohort.check(GrmMethod::vanraden, float_triangle(cohort, prefix + ".rel.bin", scale), 1e-7);
}

void check_kinship_npy(Cohort& cohort, std::string const& prefix) {
  Index const side = cohort.samples();
  std::vector<double> const values = read_values<double>(prefix + ".npy", side * side, 128);
  cohort.check(GrmMethod::king, [&](Index i, Index j) { return values[i * side + j]; });
}

void check_plink2_kinship(Cohort& cohort, std::string const& prefix) {
  std::vector<float> const values = read_values<float>(prefix + ".king.bin", triangle_size(cohort.samples() - 1));
  cohort.check(
      GrmMethod::king, [&](Index i, Index j) { return values[triangle_size(i - 1) + j]; }, 1e-7);
}

Trial command(Cohort& cohort, Words words, FileCheck const& check) {
  auto const files = std::make_shared<Files>(cohort);
  auto const peak_kib = std::make_shared<Index>(0);
  words.insert(words.end(), {"--bfile", files->path("in"), "--out", files->path("out")});
  Trial trial{[=] { *peak_kib = max(*peak_kib, execute(words, files->path("transcript"))); },
              [=, &cohort] { check(cohort, files->path("out")); }};
  // Debian's plink2 is a wrapper script, so the memory of that process is meaningless.
  if (words[0] != "plink2") trial.remark = [=] { return fmt::format("peak host memory {} MiB", *peak_kib >> 10); };
  return trial;
}

}  // namespace

void add_commands(GrmBench& bench) {
  std::string const threads = std::to_string(host_threads(bench.options.threads));
  auto const bitkin = [&](std::string const& device, char const* method, char const* format = "grm-bin") {
    return Words{bitkin_command(), "grm",      "--method", method,      "--format",
                 format,           "--device", device,     "--threads", threads};
  };
  auto const on_gpu = [&](char const* name, GrmMethod method, double missing_rate, double target_ms) {
    auto const prepare = [&bench, words = bitkin(std::to_string(bench.plan.gpu), name), method, missing_rate] {
      return command(bench.cohort(missing_rate), words, grm_bin_of(method));
    };
    if (bench.plan.gpu >= 0)
      bench.cases.push_back({fmt::format("command/gpu/{}", name), prepare, "", "", bench.target(target_ms)});
  };
  on_gpu("vanraden", GrmMethod::vanraden, 0, 2500);
  on_gpu("gcta", GrmMethod::gcta, 0.01, 3000);

  auto const cohort =
      bench.quick ? std::make_shared<Cohort>(100, 2000, 0.01) : std::make_shared<Cohort>(3000, 40000, 0.01);
  auto const compare = [&](char const* name, char const* format, FileCheck const& check_ours, Words peer,
                           FileCheck const& check_peer) {
    std::string const job = fmt::format("{}/{}x{}", name, cohort->samples(), cohort->variants());
    peer.insert(peer.begin(), {"plink2", "--threads", threads});
    bench.cases.push_back({"command/cpu/" + job, [cohort, ours = bitkin("cpu", name, format), check_ours] {
                             return command(*cohort, ours, check_ours);
                           }});
    bench.cases.push_back(
        {"command/plink2/" + job, [=] { return command(*cohort, peer, check_peer); }, why_no_plink2()});
  };
  compare("vanraden", "grm-bin", grm_bin_of(GrmMethod::vanraden),
          {"--make-rel", "cov", "meanimpute", "triangle", "bin4"}, check_plink2_covariances);
  compare("gcta", "grm-bin", grm_bin_of(GrmMethod::gcta), {"--make-grm-bin"}, grm_bin_of(GrmMethod::plink));
  compare("king", "npy", check_kinship_npy, {"--make-king", "triangle", "bin4"}, check_plink2_kinship);
}

}  // namespace bitkin::bench
