#include "benchmarks/product/reml_trials.hpp"

#include "benchmarks/grm/command_files.hpp"

#include <bitkin/worklets/product.hpp>

#include <cmath>
#include <numeric>
#include <random>

namespace bitkin::bench {
namespace {

constexpr double heritability = 0.5;

/// PLINK files, in.phen, and for GEMMA in.values and the first variant's ID.
struct TraitFiles : Files {
  explicit TraitFiles(Cohort const& cohort) : Files(cohort), genetic(cohort.samples()) {
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;
    std::vector<double> effects(cohort.variants());
    for (double& effect : effects) effect = normal(random);
    ProductOptions options;
    options.device = GrmDevice::cpu;
    GenotypeOperator const z(Kokkos::DefaultHostExecutionSpace(), cohort.source(), options);
    z.multiply(std::sqrt(heritability / z.summary().divisor), DenseBlock{effects.data(), false, cohort.variants()}, 0,
               DenseBlock{genetic.data(), false, cohort.samples()});
    std::ifstream samples(path("in.fam"));
    std::ofstream table(path("in.phen"));
    std::ofstream values(path("in.values"));
    std::string first;
    std::string second;
    for (double const own : genetic) {
      double const value = own + std::sqrt(1 - heritability) * normal(random);
      (samples >> first >> second).ignore(1000, '\n');
      table << first << ' ' << second << ' ' << value << '\n';
      values << value << '\n';
    }
    std::ifstream(path("in.bim")) >> first >> second;
    std::ofstream(path("in.first")) << second << '\n';
  }

  std::vector<double> genetic;
};

/// Returns the file, just after this word.
std::ifstream after(std::string const& path, std::string const& wanted) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (word == wanted) return file;
  }
  throw Error("{} has no {}", path, wanted);
}

std::string checked(double estimate, double error) {
  std::string text = fmt::format("h2 {:.4f} (SE {:.4f})", estimate, error);
  if (!(std::abs(estimate - heritability) < 4 * error && error < 0.2)) throw Error("it found {}", text);
  return text;
}

/// The regression of the true values on a best linear prediction has a slope of 1.
std::string check_breeding_values(TraitFiles const& files) {
  std::ifstream table = after(files.path("out.ebv.tsv"), "PHENOTYPED");
  double squares = 0;
  double products = 0;
  for (double const truth : files.genetic) {
    std::string word;
    double value = 0;
    table >> word >> word >> value >> word >> word;
    squares += value * value;
    products += value * truth;
  }
  if (!table || !(std::abs(products / squares - 1) < 0.25))
    throw Error("the true values have a slope of {:.3g} on the breeding values", products / squares);
  double const total = std::inner_product(files.genetic.begin(), files.genetic.end(), files.genetic.begin(), 0.0);
  return fmt::format("accuracy {:.3f}", products / std::sqrt(squares * total));
}

}  // namespace

Trial reml_trial(Cohort const& cohort, Words words) {
  auto const files = std::make_shared<TraitFiles>(cohort);
  words.insert(words.end(),
               {"--bfile", files->path("in"), "--pheno", files->path("in.phen"), "--out", files->path("out")});
  auto const describe = [files] {
    double estimate = 0;
    double error = 0;
    after(files->path("out.hsq"), "V(G)/Vp") >> estimate >> error;
    return checked(estimate, error) + ", " + check_breeding_values(*files);
  };
  return {[=] { execute(words, files->path("transcript")); }, describe, describe};
}

Trial gemma_trial(Cohort const& cohort, int threads) {
  auto const files = std::make_shared<TraitFiles>(cohort);
  auto const gemma = [=](Words const& more) {
    Words words{"env",
                fmt::format("OPENBLAS_NUM_THREADS={}", threads),
                "gemma",
                "-bfile",
                files->path("in"),
                "-p",
                files->path("in.values"),
                "-maf",
                "0",
                "-outdir",
                files->path("."),
                "-o",
                "out"};
    words.insert(words.end(), more.begin(), more.end());
    execute(words, files->path("transcript"));
  };
  auto const run = [=] {
    gemma({"-gk", "2"});
    gemma({"-k", files->path("out.sXX.txt"), "-lmm", "1", "-snps", files->path("in.first")});
  };
  auto const describe = [files] {
    auto const number = [&](char const* name) {
      double value = 0;
      after(files->path("out.log.txt"), name).ignore(100, '=') >> value;
      return value;
    };
    return checked(number("pve"), number("se(pve)"));
  };
  return {run, describe, describe};
}

std::string why_no_gemma() {
  try {
    execute({"gemma", "-h"}, "/dev/null");
  } catch (Error const&) {
    return "no working gemma on PATH";
  }
  return "";
}

}  // namespace bitkin::bench
