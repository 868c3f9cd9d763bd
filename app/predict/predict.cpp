#include "app/batch/analysis.hpp"
#include "app/cli/flag_group.hpp"
#include "app/cli/kokkos_runtime.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/reml_files.hpp>

#include <filesystem>

namespace bitkin::app {
namespace {

struct PredictFlags : AnalysisFlags {
  std::string effects;
};

void run_predict(BatchJob& job, PredictFlags const& flags, CommonFlags const& common) {
  Reporter reporter(common);
  // The training run's .ebv.tsv has reliabilities, which no prediction can give again.
  std::string const training = std::filesystem::path(flags.effects).replace_extension().replace_extension(".ebv.tsv");
  Analysis analysis(job, reporter, flags, common, {".ebv.tsv"},
                    {flags.effects, io::frequency_path_of(flags.effects), training});
  analysis.choose_device();
  io::StoredEffects const stored = io::read_effects(flags.effects);
  io::FilteredData const data = analysis.read({false, false});
  io::MatchedVariants const matched =
      io::match_and_report(reporter, data, stored.variants, stored.model.frequencies, flags.effects,
                           io::MatchesNeeded::to_predict(stored.variants.size()), common.threads);
  GenotypeSource const genotypes = with_variants(data.genotypes, matched.variants);
  Range const own = analysis.own_part(genotypes.num_variants);
  RemlResult result;
  analysis.within_memory([&](DeviceOptions const& limits) {
    RemlOptions options;
    static_cast<DeviceOptions&>(options) = limits;
    options.share = analysis.share();
    result.breeding_values = predict(default_space(), analysis.own_part(genotypes), stored.model,
                                     {matched.matches.begin() + own.begin, matched.matches.begin() + own.end}, options);
  });
  reporter.end_stage("computing");
  if (analysis.is_first()) {
    io::report_prediction(reporter, genotypes, data.samples, common.threads);
    io::write_breeding_values(analysis.file(".ebv.tsv"), data.samples, result, common.threads);
  }
  analysis.commit({".hsq", ".indi.blp", ".snp.blp", ".snp.freq"});
}

}  // namespace

Subcommand add_predict(CLI::App& app, BatchJob& job) {
  auto const flags = std::make_shared<PredictFlags>();
  CLI::App* const parser = app.add_subcommand("predict", "Compute breeding values of new samples from stored effects");
  add_input_flags(*parser, flags->input);
  FlagGroup const group{*parser, "Result"};
  group.add("--effects", "FILE", flags->effects, "The .snp.blp of bitkin reml, with its .snp.freq beside it")
      ->check(check_file_name)
      ->required();
  group.add_output_prefix(flags->out, "Write PREFIX.ebv.tsv and .log");
  add_resource_flags(*parser, *flags);
  parser->footer("Example:\n  bitkin predict --vcf calves.vcf.gz --effects milk.snp.blp --out calves");
  return {parser, Subcommand::Kind::batch_job_with_mpi,
          [&job, flags](CommonFlags const& common) { run_predict(job, *flags, common); }};
}

}  // namespace bitkin::app
