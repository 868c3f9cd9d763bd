#include "grm_report.hpp"
#include "kokkos_side.hpp"
#include "signals.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/io/vcf.hpp>

#include <CLI/CLI.hpp>

namespace bitkin::app {
namespace {

io::FilteredData read_input(Reporter& reporter, GrmFlags const& flags, int threads) {
  io::Dataset const all = !flags.vcf.empty() ? io::open_vcf(flags.vcf, flags.autosomes, threads)
                                             : io::open_plink(flags.mbfile.empty() ? std::vector{flags.bfile}
                                                                                   : io::read_prefix_list(flags.mbfile),
                                                              flags.autosomes);
  reporter.end_stage(flags.vcf.empty() ? "reading .fam and .bim" : "reading the VCF");
  io::FilteredData data = io::apply_filters(all, flags.filters, flags.method(), threads);
  report_input(reporter, flags, all.genotypes.num_samples, data);
  reporter.end_stage("filtering");
  return data;
}

void run_grm(GrmFlags const& flags, CommonFlags const& common) {
  Reporter reporter(common);
  // Bad settings are refused before any file is read.
  GrmOptions options = flags.options(common);
  io::GrmFileFormat const format = flags.format();
  bool const on_device = plan_on_default_space({}, {}, options).on_device;
  if (!on_device && options.device == GrmDevice::automatic && options.kernel == GrmKernel::automatic) {
    reporter.note("Using the CPU: " + why_unavailable(GrmKernel::mma) + '.');
  }
  reporter.end_stage("choosing the device");

  io::FilteredData data = read_input(reporter, flags, options.threads);
  options.frequencies = std::move(data.frequencies);

  defer_signals();
  io::OutputFiles files;
  GrmOutput const output =
      io::grm_to_files(files, flags.out, format, data.samples, data.genotypes.num_variants, options);
  io::OutputFile& log = files.add(flags.out + ".log");
  remove_on_signal(files);

  report_plan(reporter, flags, plan_on_default_space(data.genotypes, output, options), data.genotypes.num_samples);
  options.progress = [&](double share) { reporter.progress(share); };
  GrmSummary const summary = grm_on_default_space(data.genotypes, output, options);
  reporter.end_stage("computing and writing");
  report_result(reporter, flags, data, output, summary);
  commit_with_log(reporter, files, log);
}

}  // namespace

Subcommand add_grm(CLI::App& app) {
  auto const flags = std::make_shared<GrmFlags>();
  CLI::App* const parser = app.add_subcommand("grm", "Compute a genomic relationship or kinship matrix");
  declare(*parser, *flags);
  return {parser, [flags](CommonFlags const& common) { run_grm(*flags, common); }};
}

}  // namespace bitkin::app
