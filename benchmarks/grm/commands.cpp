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

/// The last number of each line of a table, or all numbers of a matrix.
std::vector<float> read_text(std::string const& path, bool is_table, Index count) {
  std::ifstream file(path);
  std::vector<float> values;
  for (std::string word; is_table ? std::getline(file, word) : file >> word;) {
    if (word[0] != '#') values.push_back(std::stof(word.substr(word.rfind('\t') + 1)));
  }
  if (static_cast<Index>(values.size()) != count) throw Error("{} has {} values, not {}", path, values.size(), count);
  return values;
}

/// Text has six digits.
constexpr double text_rounding = 5.1e-6;

FileCheck kinship_text_in(std::string const& extension) {
  return [extension](Cohort& cohort, std::string const& prefix) {
    std::vector<float> const values =
        read_text(prefix + extension, extension == ".kin0", triangle_size(cohort.samples() - 1));
    cohort.check(
        GrmMethod::king, [&](Index i, Index j) { return values[triangle_size(i - 1) + j]; }, text_rounding);
  };
}

/// plink2 divides by the number of variants, and not by the sum of their variances.
FileCheck covariance_text_of(bool is_plink2) {
  return [is_plink2](Cohort& cohort, std::string const& prefix) {
    std::vector<float> const values = read_text(prefix + ".rel", false, triangle_size(cohort.samples()));
    double const scale = is_plink2 ? static_cast<double>(cohort.variants()) / cohort.variance_sum() : 1;
    cohort.check(
        GrmMethod::vanraden, [&](Index i, Index j) { return scale * values[triangle_size(max(i, j)) + min(i, j)]; },
        text_rounding);
  };
}

void check_binary_kinship(Cohort& cohort, std::string const& prefix) {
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
  auto const bitkin = [&](std::string const& device, char const* method, Words format = {"grm-bin"}) {
    format.insert(format.begin(),
                  {bitkin_command(), "grm", "--method", method, "--device", device, "--threads", threads, "--format"});
    return format;
  };
  auto const on_gpu = [&](char const* name, GrmMethod method, double missing_rate, double target_ms) {
    auto const prepare = [&bench, words = bitkin(std::to_string(bench.plan.gpu), name), method, missing_rate] {
      return command(bench.cohort({missing_rate}), words, grm_bin_of(method));
    };
    if (bench.plan.gpu >= 0)
      bench.cases.push_back({fmt::format("command/gpu/{}", name), prepare, "", "", bench.target(target_ms)});
  };
  on_gpu("vanraden", GrmMethod::vanraden, 0, 2500);
  on_gpu("gcta", GrmMethod::gcta, 0.01, 3000);

  struct Job {
    Words format;
    FileCheck check_ours;
    Words peer;
    FileCheck check_peer;
  };
  Index const samples = bench.quick ? 100 : 3000;
  Index const variants = bench.quick ? 2000 : 40000;
  auto const compare = [&](char const* method, char const* kind, CohortShape const& shape, Job job) {
    auto const cohort = std::make_shared<Cohort>(samples, variants, shape);
    std::string const name = fmt::format("{}{}/{}x{}", method, kind, samples, variants);
    job.peer.insert(job.peer.begin(), {"plink2", "--threads", threads});
    bench.cases.push_back({"command/cpu/" + name, [cohort, job, ours = bitkin("cpu", method, job.format)] {
                             return command(*cohort, ours, job.check_ours);
                           }});
    bench.cases.push_back(
        {"command/plink2/" + name, [=] { return command(*cohort, job.peer, job.check_peer); }, why_no_plink2()});
  };
  for (auto const& [kind, rate] : {std::pair{"", 0.01}, {"/missing_15", 0.15}, {"/missing_45", 0.45}}) {
    compare("vanraden", kind, {rate},
            {{"grm-bin"},
             grm_bin_of(GrmMethod::vanraden),
             {"--make-rel", "cov", "meanimpute", "triangle", "bin4"},
             check_plink2_covariances});
    compare("gcta", kind, {rate},
            {{"grm-bin"}, grm_bin_of(GrmMethod::gcta), {"--make-grm-bin"}, grm_bin_of(GrmMethod::plink)});
  }
  compare("vanraden", "/text", {0.01},
          {{"rel", "triangle", "text"},
           covariance_text_of(false),
           {"--make-rel", "cov", "meanimpute", "triangle"},
           covariance_text_of(true)});
  Job const king{
      {"king", "triangle", "bin4"}, check_binary_kinship, {"--make-king", "triangle", "bin4"}, check_binary_kinship};
  CohortShape const singletons{0, CohortShape::singletons};
  compare("king", "", {0.01}, king);
  compare("king", "/sequence", {0.001, CohortShape::sequence}, king);
  compare("king", "/singletons", singletons, king);
  // With singletons there is hardly anything to compute, so these two measure the text.
  compare(
      "king", "/singletons/text", singletons,
      {{"king", "triangle", "text"}, kinship_text_in(".king"), {"--make-king", "triangle"}, kinship_text_in(".king")});
  compare("king", "/singletons/table", singletons,
          {{"kin0"}, kinship_text_in(".kin0"), {"--make-king-table"}, kinship_text_in(".kin0")});
}

}  // namespace bitkin::bench
