// Whole gcta commands from PGEN and BGEN files, which plink2 writes.

#include "benchmarks/grm/bench.hpp"
#include "benchmarks/grm/command_files.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <cmath>

namespace bitkin::bench {
namespace {

/// Runs a program on the files of a folder.
struct Runner {
  std::shared_ptr<ScratchFolder> folder;
  std::string threads;

  void operator()(Words words, Words const& input, char const* out) const {
    words.insert(words.end(), input.begin(), input.end());
    words.insert(words.end(), {"--threads", threads, "--out", folder->path(out)});
    execute(words, folder->path("transcript"));
  }
};

/// The baseline is the same command on the .bed that the .pgen was made from.
Trial hard_call_trial(Cohort& cohort, Words const& bitkin, std::string const& threads) {
  Runner const run{std::make_shared<Files>(cohort), threads};
  std::string const in = run.folder->path("in");
  run({"plink2", "--make-pgen"}, {"--bfile", in}, "in");
  sync();
  auto const trial = [&](char const* flag, char const* out) {
    return Trial{[=] {
                   run(bitkin, {flag, in}, out);
                 },
                 [=, &cohort] { grm_bin_of(GrmMethod::gcta)(cohort, run.folder->path(out)); }};
  };
  return in_turn_with(trial("--bfile", "bed"), trial("--pfile", "out"));
}

/// Every call has a dosage, but for the 1% that are missing. The first rows are checked against plink2's.
Trial dosage_trial(Index samples, Index variants, bool is_bgen, Words const& command, std::string const& threads) {
  Runner const run{std::make_shared<ScratchFolder>(), threads};
  std::string const in = run.folder->path("in");
  run({"plink2", "--seed", "1", "--dummy", std::to_string(samples), std::to_string(variants), "0.01", "dosage-freq=1"},
      {}, "in");
  if (is_bgen) run({"plink2", "--export", "bgen-1.2", "bits=8", "ref-first"}, {"--pfile", in}, "in");
  Words const input =
      is_bgen ? Words{"--bgen", in + ".bgen", "ref-first", "--sample", in + ".sample"} : Words{"--pfile", in};
  run({"plink2", "--make-grm-bin", "--parallel", "1", "100"}, input, "right");
  sync();
  auto const check = [run] {
    for (std::string const file : {".grm.bin", ".grm.N.bin"}) {
      std::string const path = run.folder->path("right") + file + ".1";
      auto const size = static_cast<Index>(std::filesystem::file_size(path) / sizeof(float));
      std::vector<float> const right = read_values<float>(path, size);
      std::vector<float> const found = read_values<float>(run.folder->path("out") + file, size);
      if (size == 0 || !std::equal(found.begin(), found.end(), right.begin(),
                                   [](float a, float b) { return std::abs(a - b) < 1e-6; }))
        throw Error("{} differs from plink2's", file);
    }
  };
  return {[=] { run(command, input, "out"); }, check};
}

}  // namespace

void add_formats(GrmBench& bench) {
  std::string const threads = std::to_string(host_threads(bench.options.threads));
  auto const add = [&](std::string const& who, char const* kind, Index samples, Index variants,
                       std::function<Trial()> prepare) {
    bench.cases.push_back(
        {fmt::format("input/{}/{}/{}x{}", who, kind, samples, variants), std::move(prepare), why_no_plink2()});
  };
  Index const samples = bench.quick ? 100 : 3000;
  Index const variants = bench.quick ? 2000 : 40000;
  Words const on_cpu{bitkin_command(), "grm", "--device", "cpu"};
  auto const cohort = std::make_shared<Cohort>(samples, variants, CohortShape{0.01});
  add("cpu", "pgen", samples, variants, [=] { return hard_call_trial(*cohort, on_cpu, threads); });
  for (bool const is_bgen : {false, true}) {
    for (auto const& [who, command] : {std::pair{"cpu", on_cpu}, {"plink2", {"plink2", "--make-grm-bin"}}}) {
      add(who, is_bgen ? "bgen_dosages" : "pgen_dosages", samples, variants,
          [=, words = command] { return dosage_trial(samples, variants, is_bgen, words, threads); });
    }
  }
  if (bench.plan.gpu < 0) return;
  Words const on_gpu{bitkin_command(), "grm", "--device", std::to_string(bench.plan.gpu)};
  add("gpu", "pgen", bench.samples, bench.variants,
      [=, &bench] { return hard_call_trial(bench.cohort({0.01}), on_gpu, threads); });
  add("gpu", "pgen_dosages", bench.samples, bench.variants / 10,
      [=, &bench] { return dosage_trial(bench.samples, bench.variants / 10, false, on_gpu, threads); });
  bench.cases.back().target_ms = bench.target(3000);
}

}  // namespace bitkin::bench
