#include "app/batch/analysis.hpp"
#include "app/cli/flag_group.hpp"
#include "app/cli/kokkos_runtime.hpp"

#include <bitkin/io/ld_files.hpp>

namespace bitkin::app {
namespace {

struct UnrelatedFlags : AnalysisFlags {
  double king_cutoff = UnrelatedOptions().cutoff;
  std::optional<double> grm_cutoff;
};

void run_unrelated(BatchJob& job, UnrelatedFlags const& flags, CommonFlags const& common) {
  Reporter reporter(common);
  Analysis analysis(job, reporter, flags, common, {".king.cutoff.in.id", ".king.cutoff.out.id", ".related.tsv"}, {});
  analysis.choose_device();
  UnrelatedOptions options;
  if (flags.grm_cutoff) options.method = GrmMethod::gcta;
  options.cutoff = flags.grm_cutoff.value_or(flags.king_cutoff);
  options.progress = [&](double share) { reporter.progress(share); };
  io::FilteredData data = analysis.read(frequency_rules(options.method));
  if (!flags.grm_cutoff) {
    io::use_hard_calls(reporter, data.genotypes, "KING");
    io::require_defined_kinship(data.genotypes, common.threads, "use --grm-cutoff");
  }
  analysis.within_memory([&](DeviceOptions const& limits) {
    if (!analysis.is_first()) return;
    static_cast<DeviceOptions&>(options) = limits;
    UnrelatedResult const result = unrelated(default_space(), data.genotypes, options);
    reporter.end_stage("computing");
    io::report_relatives(reporter, options, result, data.samples);
    analysis.file(".king.cutoff.in.id").append(io::sample_list(data.samples, result.is_kept, true));
    analysis.file(".king.cutoff.out.id").append(io::sample_list(data.samples, result.is_kept, false));
    io::write_related(analysis.file(".related.tsv"), data.samples, result.related, common.threads);
  });
  analysis.commit();
}

}  // namespace

Subcommand add_unrelated(CLI::App& app, BatchJob& job) {
  auto const flags = std::make_shared<UnrelatedFlags>();
  CLI::App* const parser =
      app.add_subcommand("unrelated", "List the relatives, and choose a set of samples without any");
  add_input_flags(*parser, flags->input);
  FlagGroup const group{*parser, "Result"};
  group.add_output_prefix(flags->out, "Write PREFIX.king.cutoff.in.id, .king.cutoff.out.id, .related.tsv and .log");
  CLI::Option* const king = group.add_between("--king-cutoff", "T", flags->king_cutoff, 0, 0.5,
                                              "The highest kinship that may remain [0.0884]");
  group.add_number("--grm-cutoff", "T", flags->grm_cutoff, "The highest entry of the gcta matrix instead")
      ->excludes(king);
  add_resource_flags(*parser, *flags);
  parser->footer("Example:\n  bitkin unrelated --bfile cohort --maf 0.05 --king-cutoff 0.177 --out cohort");
  return {parser, Subcommand::Kind::batch_job_with_mpi,
          [&job, flags](CommonFlags const& common) { run_unrelated(job, *flags, common); }};
}

}  // namespace bitkin::app
