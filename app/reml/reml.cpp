#include "app/batch/analysis.hpp"
#include "app/cli/flag_group.hpp"
#include "app/cli/kokkos_runtime.hpp"
#include "io/text/lines.hpp"

#include <bitkin/io/reml_files.hpp>
#include <bitkin/io/stored_grm.hpp>
#include <bitkin/worklets/grm/options.hpp>

#include <filesystem>
#include <unordered_map>

namespace bitkin::app {
namespace {

constexpr int max_matrices = 64;

struct RemlFlags : AnalysisFlags {
  io::PhenotypeFiles files;
  std::string solver;
  std::optional<double> heritability;
  std::optional<double> prevalence;
  Index max_iterations = RemlOptions().max_iterations;
  bool writes_fixed_effects = false;
};

/// The samples that all matrices have, in the order of the first.
struct CommonSamples {
  std::vector<io::SampleId> ids;
  /// Their rows in each matrix.
  std::vector<io::Indices> rows;
};

CommonSamples common_samples(Reporter& reporter, InputFlags const& flags, std::vector<io::StoredGrm> const& matrices) {
  std::vector<std::unordered_map<std::string, std::int32_t>> row_of(matrices.size());
  for (std::size_t k = 0; k < matrices.size(); ++k) {
    for (io::SampleId const& id : matrices[k].samples()) {
      if (!row_of[k].emplace(id.name(), row_of[k].size()).second)
        throw InputError("{}.grm.id lists {} twice", flags.matrices[k], io::quoted_text(id.name()));
    }
    reporter.note("Read {} samples from {}.grm.id.", row_of[k].size(), flags.matrices[k]);
  }
  CommonSamples common{{}, std::vector<io::Indices>(matrices.size())};
  for (Index const s : filter_samples(reporter, flags.filters, matrices[0].samples())) {
    std::string const name = matrices[0].samples()[s].name();
    if (!std::all_of(row_of.begin(), row_of.end(), [&](auto const& rows) { return rows.count(name) > 0; })) continue;
    common.ids.push_back(matrices[0].samples()[s]);
    for (std::size_t k = 0; k < matrices.size(); ++k) common.rows[k].push_back(row_of[k][name]);
  }
  if (common.ids.empty()) throw InputError("the matrices have no ID in common");
  if (matrices.size() > 1) reporter.note("{} samples are in all matrices.", common.ids.size());
  return common;
}

class RemlCommand {
 public:
  RemlCommand(BatchJob& job, RemlFlags const& flags, CommonFlags const& common)
      : flags_(flags),
        threads_(common.threads),
        reporter_(common),
        analysis_(job, reporter_, flags, common, extensions(),
                  {flags.files.phenotypes, flags.files.factors, flags.files.covariates}) {
    options_.solver = flags.solver.empty()      ? RemlSolver::automatic
                      : flags.solver == "exact" ? RemlSolver::exact
                                                : RemlSolver::iterative;
    options_.heritability = flags.heritability;
    options_.max_iterations = static_cast<int>(flags.max_iterations);
    options_.progress = [this](double share) { reporter_.progress(share); };
  }

  void run() {
    analysis_.choose_device();
    flags_.input.matrices.empty() ? fit_genotypes() : fit_matrices();
    analysis_.commit({".snp.blp", ".snp.freq"});
  }

 private:
  std::vector<std::string> extensions() const {
    if (!flags_.input.matrices.empty()) return {".hsq", ".indi.blp", ".ebv.tsv"};
    return {".hsq", ".indi.blp", ".ebv.tsv", ".snp.blp", ".snp.freq"};
  }

  io::Phenotypes read_phenotypes(std::vector<io::SampleId> const& samples) {
    io::Phenotypes data = io::read_phenotypes(flags_.files, samples);
    for (std::string const& note : data.notes) reporter_.note(note);
    for (std::string const& warning : data.warnings) reporter_.warn(warning);
    if (flags_.prevalence) liability_factor_ = liability_factor(data, *flags_.prevalence);
    reporter_.end_stage("reading the phenotypes");
    return data;
  }

  void fit_genotypes() {
    io::FilteredData const data = analysis_.read(frequency_rules(GrmMethod::gcta));
    io::Phenotypes const phenotypes = read_phenotypes(data.samples);
    auto const count = static_cast<Index>(phenotypes.phenotyped().size());
    bool const is_exact = solver_for(options_, count) == RemlSolver::exact;
    reporter_.note("Fitting {} phenotyped samples with the {} solver{}.", count, is_exact ? "exact" : "iterative",
                   flags_.solver.empty()
                       ? fmt::format(", the default {} {}", is_exact ? "up to" : "above", max_exact_by_default)
                       : "");
    if (is_exact && analysis_.share().sum) reporter_.note("It runs on rank 0 alone.");
    if (!is_exact) options_.share = analysis_.share();
    RemlResult result;
    analysis_.within_memory(
        [&](DeviceOptions const& limits) {
          if (is_exact && !analysis_.is_first()) return;
          static_cast<DeviceOptions&>(options_) = limits;
          result = reml(default_space(), is_exact ? data.genotypes : analysis_.own_part(data.genotypes), phenotypes,
                        options_);
        },
        is_exact ? "; --solver iterative needs far less" : "");
    if (!is_exact) {
      result.frequencies = analysis_.joined_parts(std::move(result.frequencies), data.variants.size(), 1);
      result.effects = analysis_.joined_parts(std::move(result.effects), data.variants.size(), 1);
    }
    reporter_.end_stage("computing");
    if (!analysis_.is_first()) return;
    write_samples(result, data.samples);
    io::write_effects(analysis_.file(".snp.blp"), analysis_.file(".snp.freq"), data.variants, result, threads_);
  }

  void fit_matrices() {
    std::vector<io::StoredGrm> const stored(flags_.input.matrices.begin(), flags_.input.matrices.end());
    CommonSamples const samples = common_samples(reporter_, flags_.input, stored);
    io::Phenotypes const phenotypes = read_phenotypes(samples.ids);
    reporter_.note("Fitting {} phenotyped samples with the exact solver.", phenotypes.phenotyped().size());
    analysis_.begin();
    analysis_.within_memory([&](DeviceOptions const& limits) {
      if (!analysis_.is_first()) return;
      static_cast<DeviceOptions&>(options_) = limits;
      Index const bytes =
          static_cast<Index>(stored.size() * sizeof(float)) * triangle_size(static_cast<Index>(samples.ids.size()));
      // If the matrices do not fit they stay unread, and the solver says how much more it needs.
      options_.host_memory = max(limits.host_memory - bytes, 1);
      std::vector<std::vector<float>> triangles(stored.size());
      std::vector<float const*> pointers(stored.size());
      for (std::size_t k = 0; k < stored.size() && bytes < limits.host_memory; ++k)
        pointers[k] = (triangles[k] = stored[k].read(samples.rows[k], threads_)).data();
      try {
        RemlResult const result = reml_of_matrices(default_space(), pointers, phenotypes, options_);
        reporter_.end_stage("computing");
        write_samples(result, samples.ids);
      } catch (MemoryError const& cause) {
        if (cause.on_device) throw;
        throw MemoryError("the matrices and their solver", false, static_cast<double>(bytes) + cause.needed,
                          limits.host_memory);
      }
    });
  }

  void write_samples(RemlResult const& result, std::vector<io::SampleId> const& samples) {
    io::report_fit(reporter_, result, samples);
    analysis_.file(".hsq").append(io::hsq_text(result, flags_.writes_fixed_effects, liability_factor_));
    io::write_individual_blup(analysis_.file(".indi.blp"), samples, result, threads_);
    io::write_breeding_values(analysis_.file(".ebv.tsv"), samples, result, threads_);
  }

  RemlFlags const& flags_;
  int threads_;
  Reporter reporter_;
  Analysis analysis_;
  RemlOptions options_;
  std::optional<double> liability_factor_;
};

void check(RemlFlags const& flags) {
  for (auto const& [name, value] :
       {std::pair("--h2", flags.heritability), std::pair("--prevalence", flags.prevalence)}) {
    if (value && !(*value > 0 && *value < 1)) throw InputError("{} must be above 0 and below 1", name);
  }
  if (flags.heritability && flags.input.matrices.size() > 1) throw InputError("--h2 needs a single matrix");
  for (std::string const& prefix : flags.input.matrices) {
    if (std::filesystem::path(prefix).extension() == ".inv")
      throw InputError("{} is named like an inverse, and --grm takes the matrix itself", prefix);
  }
  if (flags.solver == "iterative" && !flags.input.matrices.empty())
    throw InputError("--solver iterative needs genotypes, not --grm");
}

void declare_model(FlagGroup const& group, RemlFlags& flags) {
  group.add("--pheno", "FILE", flags.files.phenotypes, "The phenotypes, with a row for each sample")
      ->check(check_file_name)
      ->required();
  CLI::Option* const number = group.add_count("--mpheno", "J", flags.files.trait_number, 1, 1 << 30,
                                              "The trait is the J-th column after the IDs [1]");
  group.add("--pheno-name", "NAME", flags.files.trait_name, "The trait is the column with this heading")
      ->excludes(number);
  group.add("--covar", "FILE", flags.files.factors, "Categorical covariates, such as sex or herd")
      ->check(check_file_name);
  group.add("--qcovar", "FILE", flags.files.covariates, "Numeric covariates, such as age or an .eigenvec")
      ->check(check_file_name);
  group.add_number("--h2", "X", flags.heritability, "Use this heritability instead of estimating it");
  group.add("--solver", "", flags.solver, "[exact up to 30000 phenotyped samples]")
      ->transform(CLI::IsMember({"exact", "iterative"}, CLI::ignore_case));
  group.add_count("--reml-maxit", "N", flags.max_iterations, 1, 10000, "Fail after N iterations [100]");
}

}  // namespace

Subcommand add_reml(CLI::App& app, BatchJob& job) {
  auto const flags = std::make_shared<RemlFlags>();
  CLI::App* const parser = app.add_subcommand("reml", "Estimate heritability and breeding values");
  add_input_flags(*parser, flags->input, max_matrices);
  declare_model({*parser, "Model"}, *flags);
  FlagGroup const group{*parser, "Result"};
  group.add_output_prefix(flags->out, "Write PREFIX.hsq, .ebv.tsv, .indi.blp, .snp.blp, .snp.freq and .log");
  group.add_flag("--reml-est-fix", flags->writes_fixed_effects, "Add the fixed effects to PREFIX.hsq");
  group.add_number("--prevalence", "K", flags->prevalence, "Add the heritability of a disease's liability");
  add_resource_flags(*parser, *flags);
  parser->footer(
      "Examples:\n  bitkin reml --bfile herd --pheno records.csv --pheno-name milk --covar herds.csv --out milk\n"
      "  bitkin reml --grm coding other --pheno height.txt --qcovar cohort.eigenvec --out height\n"
      "  mpirun -n 4 --bind-to none bitkin reml --pfile biobank --pheno traits.tsv --mpheno 2 --out bmi");
  return {parser, Subcommand::Kind::batch_job_with_mpi, [&job, flags](CommonFlags const& common) {
            check(*flags);
            RemlCommand(job, *flags, common).run();
          }};
}

}  // namespace bitkin::app
