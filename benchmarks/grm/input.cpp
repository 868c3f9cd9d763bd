// Whole commands whose time is dominated by reading a VCF or a long .bim. plink2 writes their input.

#include "benchmarks/grm/bench.hpp"
#include "benchmarks/grm/command_files.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <cmath>

namespace bitkin::bench {
namespace {

/// A cohort's files, and the commands that are run on them.
class Inputs {
 public:
  Inputs(Index samples, Index variants, int threads)
      : files_(Cohort(samples, variants, {0.01})), threads_(std::to_string(threads)) {}

  std::string path(char const* name) const { return files_.path(name); }

  void plink2(Words const& flags, char const* out) const { run({"plink2"}, flags, out); }
  void bitkin(Words const& flags, char const* out) const {
    run({bitkin_command(), "grm", "--device", "cpu", "--method", "plink"}, flags, out);
  }

  /// Lists every `step`-th ID of the .fam or .bim, and returns the list's path.
  std::string list(char const* table, Index step) const {
    std::ifstream from(path(table));
    std::ofstream to(path("list"));
    std::string first;
    std::string id;
    std::string rest;
    for (Index line = 0; from >> first >> id && std::getline(from, rest); ++line) {
      if (line % step == 0) to << id << '\n';
    }
    return path("list");
  }

  /// Throws unless the matrices with the prefixes `out` and `right` agree.
  void require_same_matrix() const {
    auto const size = static_cast<Index>(std::filesystem::file_size(path("right.grm.bin")) / sizeof(float));
    std::vector<float> const found = read_values<float>(path("out.grm.bin"), size);
    std::vector<float> const right = read_values<float>(path("right.grm.bin"), size);
    if (!std::equal(found.begin(), found.end(), right.begin(), [](float a, float b) { return std::abs(a - b) < 1e-5; }))
      throw Error("the matrix differs from that of the same calls in a .bed");
  }

 private:
  void run(Words words, Words const& flags, char const* out) const {
    words.insert(words.end(), flags.begin(), flags.end());
    words.insert(words.end(), {"--threads", threads_, "--out", path(out)});
    execute(words, path("transcript"));
  }

  Files files_;
  std::string threads_;
};

/// bitkin reads every call, and then computes the matrix of 50 samples so that the calls can be checked.
Trial vcf_trial(std::shared_ptr<Inputs> const& inputs, Index samples, bool is_gzipped, bool is_plink2) {
  Words make{"--bfile", inputs->path("in"), "--export", "vcf", "id-paste=iid"};
  if (is_gzipped) make.emplace_back("bgz");
  inputs->plink2(make, "in");
  std::string const vcf = inputs->path(is_gzipped ? "in.vcf.gz" : "in.vcf");
  std::string const list = inputs->list("in.fam", samples / 50);
  inputs->bitkin({"--bfile", inputs->path("in"), "--keep", list}, "right");
  if (!is_plink2)
    return {[=] { inputs->bitkin({"--vcf", vcf, "--keep", list}, "out"); }, [=] { inputs->require_same_matrix(); }};
  return {[=] {
            inputs->plink2({"--vcf", vcf, "--make-pgen"}, "made");
          },
          [=] {
            inputs->plink2({"--pfile", inputs->path("made"), "--keep", list, "--make-grm-bin"}, "out");
            inputs->require_same_matrix();
          }};
}

Trial extract_trial(std::shared_ptr<Inputs> const& inputs, bool is_plink2) {
  Words flags{"--bfile", inputs->path("in"), "--extract", inputs->list("in.bim", 100)};
  Words make = flags;
  make.emplace_back("--make-bed");
  inputs->plink2(make, "some");
  inputs->bitkin({"--bfile", inputs->path("some")}, "right");
  if (is_plink2) flags.emplace_back("--make-grm-bin");
  return {[=] { is_plink2 ? inputs->plink2(flags, "out") : inputs->bitkin(flags, "out"); },
          [=] { inputs->require_same_matrix(); }};
}

}  // namespace

void add_inputs(GrmBench& bench) {
  int const threads = host_threads(bench.options.threads);
  Index const samples = bench.quick ? 100 : 2000;
  Index const variants = bench.quick ? 2000 : 100000;
  for (bool const is_plink2 : {false, true}) {
    std::string const prefix = is_plink2 ? "input/plink2/" : "input/cpu/";
    for (bool const is_gzipped : {false, true}) {
      auto const prepare = [=] {
        return vcf_trial(std::make_shared<Inputs>(samples, variants, threads), samples, is_gzipped, is_plink2);
      };
      bench.cases.push_back({fmt::format("{}{}{}x{}", prefix, is_gzipped ? "vcf.gz/" : "vcf/", samples, variants),
                             prepare, why_no_plink2()});
    }
    auto const prepare = [=] {
      return extract_trial(std::make_shared<Inputs>(samples / 2, 10 * variants, threads), is_plink2);
    };
    bench.cases.push_back(
        {fmt::format("{}extract/{}x{}", prefix, samples / 2, 10 * variants), prepare, why_no_plink2()});
  }
}

}  // namespace bitkin::bench
