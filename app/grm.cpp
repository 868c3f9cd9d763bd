#include "command.hpp"
#include "kokkos_side.hpp"
#include "reporter.hpp"
#include "signals.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/io/grm_files.hpp>

#include <CLI/CLI.hpp>

#include <filesystem>
#include <iomanip>
#include <map>

namespace bitkin::app {
namespace {

std::map<std::string, GrmMethod> const methods{
    {"vanraden", GrmMethod::vanraden}, {"centered", GrmMethod::centered}, {"raw", GrmMethod::raw}};
std::map<std::string, io::GrmFormat> const formats{
    {"grm-bin", io::GrmFormat::grm_bin}, {"rel", io::GrmFormat::rel}, {"npy", io::GrmFormat::npy}};

std::map<std::string, GrmKernel> kernels_by_name() {
  std::map<std::string, GrmKernel> kernels{{"auto", GrmKernel::automatic}};
  for (GrmKernelInfo const& info : grm_kernels()) kernels[info.name] = info.kernel;
  return kernels;
}

struct GrmFlags {
  std::string bfile;
  std::string out;
  std::string method;
  std::string format = "grm-bin";
  std::string kernel = "auto";
  int autosomes = io::human_autosomes;
  Index device_mib = 0;
  /// The flags that go into the options as they are.
  GrmOptions tuning{GrmMethod::raw};
};

GrmOptions options_from(GrmFlags const& flags, CommonFlags const& common) {
  GrmOptions options = flags.tuning;
  options.method = methods.at(flags.method);
  options.kernel = kernels_by_name().at(flags.kernel);
  options.device_memory = flags.device_mib << 20;
  apply(common, options);
  return options;
}

void report_input(Reporter& reporter, GrmFlags const& flags, io::PlinkData const& data) {
  reporter.note(concat("Read ", data.samples.size(), " samples and ", data.variants_in_file, " variants from ",
                       flags.bfile, "; using ", data.genotypes.num_variants, " variants."));
  if (data.on_x_y_or_mt > 0) {
    reporter.note(concat("Left out ", data.on_x_y_or_mt, " variants on X, Y or MT (by name, or as chromosome ",
                         flags.autosomes + 1, ", ", flags.autosomes + 2, " or ", flags.autosomes + 4,
                         "); if the species has more than ", flags.autosomes, " autosomes, say so with --chr-set."));
  }
  if (data.with_negative_position > 0) {
    reporter.note(concat("Left out ", data.with_negative_position, " variants with a negative position."));
  }
  for (std::string const& warning : data.warnings) reporter.warn(warning);
}

void report_plan(Reporter& reporter, GrmFlags const& flags, GrmPlan const& plan, Index samples) {
  Index const passes = ceil_div(samples, plan.panel_rows);
  reporter.note(concat("Computing ", flags.method, " on ", plan.device_name, " with kernel ", name_of(plan.kernel),
                       plan.shape.empty() ? "" : " " + plan.shape, flags.tuning.naive ? " (naive)" : "", ", in ",
                       ceil_div(plan.working_bytes, 1 << 20), " MiB",
                       passes > 1 ? concat(" and ", passes, " passes over the genotypes.") : "."));
}

void report_result(Reporter& reporter, GrmFlags const& flags, GenotypeSource const& genotypes,
                   GrmSummary const& summary, double largest) {
  bool const raw = methods.at(flags.method) == GrmMethod::raw;
  if (summary.missing_calls > 0) {
    double const calls = static_cast<double>(genotypes.num_samples) * static_cast<double>(genotypes.num_variants);
    std::string const missing = concat(summary.missing_calls, " missing calls (", std::setprecision(3),
                                       100 * static_cast<double>(summary.missing_calls) / calls, "%)");
    raw ? reporter.warn(missing +
                        " count as 0 copies under --method raw; centered and vanraden take the variant's mean.")
        : reporter.note(missing + " were taken as their variant's mean.");
  }
  if (raw && formats.at(flags.format) == io::GrmFormat::grm_bin && largest > (1 << 24)) {
    reporter.warn("grm-bin holds float32, which rounds the integers above 16777216; npy and rel keep them exact.");
  }
}

void run_grm(GrmFlags const& flags, CommonFlags const& common) {
  Reporter reporter(common);
  GrmOptions options = options_from(flags, common);
  // Bad settings are refused before any file is read.
  bool const on_device = plan_on_default_space({}, options).on_device;
  if (!on_device && options.device == GrmDevice::automatic && options.kernel == GrmKernel::automatic) {
    reporter.note("Using the CPU: " + why_unavailable(GrmKernel::mma) + '.');
  }
  reporter.end_stage("choosing the device");

  io::PlinkData const data = io::read_plink(flags.bfile, flags.autosomes);
  report_input(reporter, flags, data);
  reporter.end_stage("reading .fam and .bim");
  report_plan(reporter, flags, plan_on_default_space(data.genotypes, options), data.genotypes.num_samples);

  defer_signals();
  io::OutputFiles files;
  GrmOutput const to_files =
      io::grm_to_files(files, flags.out, formats.at(flags.format), data.samples, data.genotypes.num_variants, options);
  io::OutputFile& log = files.add(flags.out + ".log");
  remove_on_signal(files);

  double largest = 0;  // No entry of X X' exceeds the largest on its diagonal.
  GrmOutput output = to_files;
  output.callback = [&](GrmTile const& tile) {
    for (Index i = larger(tile.rows.begin, tile.columns.begin); i < smaller(tile.rows.end, tile.columns.end); ++i) {
      largest = std::max(largest, tile(i, i));
    }
    to_files.callback(tile);
  };
  options.progress = [&](double share) { reporter.progress(share); };
  GrmSummary const summary = grm_on_default_space(data.genotypes, output, options);
  report_result(reporter, flags, data.genotypes, summary, largest);
  reporter.end_stage("reading .bed, computing and writing");

  std::string names;
  for (io::OutputFile const& file : files.all()) names += (names.empty() ? "" : ", ") + file.path();
  std::string const conclusion = concat("Wrote ", names, " in ", duration_text(reporter.seconds_in_all()), '.');
  log.append(reporter.log() + conclusion + '\n');
  finish_despite_signals();
  files.commit();
  reporter.note(conclusion);
}

std::string check_input_prefix(std::string const& prefix) {
  std::filesystem::path path(prefix);
  bool const names_a_file = path.extension() == ".bed" || path.extension() == ".bim" || path.extension() == ".fam";
  std::error_code ignored;
  if (!names_a_file || std::filesystem::exists(prefix + ".fam", ignored)) return "";
  return "give the prefix without its extension, " + path.replace_extension().string();
}

std::string check_output_prefix(std::string const& prefix) {
  return prefix.empty() || prefix.back() == '/' ? "expected a prefix for file names, such as results/cohort" : "";
}

}  // namespace

Subcommand add_grm(CLI::App& app) {
  auto const flags = std::make_shared<GrmFlags>();
  CLI::App* const parser = app.add_subcommand("grm", "Compute a genomic relationship matrix from PLINK files");
  auto const add = [&](char const* name, char const* value_name, auto& value, char const* help) {
    CLI::Option* const option = parser->add_option(name, value, help)->type_name(value_name);
    return std::is_integral_v<std::decay_t<decltype(value)>> ? option->transform(without_leading_zeros) : option;
  };
  add("--bfile", "PREFIX", flags->bfile, "Read PREFIX.bed, .bim and .fam")->required()->check(check_input_prefix);
  add("--out", "PREFIX", flags->out, "Write the matrix and PREFIX.log")->required()->check(check_output_prefix);
  add("--method", "", flags->method, "vanraden: Z Z' / sum of 2p(1 - p); centered: Z Z'; raw: X X'")
      ->required()
      ->transform(CLI::IsMember(methods, CLI::ignore_case));
  add("--format", "", flags->format, "grm-bin [default]: GCTA's; rel: plink2's text triangle; npy: a float64 square")
      ->transform(CLI::IsMember(formats, CLI::ignore_case));
  add("--chr-set", "N", flags->autosomes, "The species' autosomes [22]; N+1, N+2 and N+4 are X, Y and MT")
      ->check(CLI::Range(1, io::most_autosomes).description(""));

  std::string const tuning = "Tuning, which never changes the result";
  add("--kernel", "", flags->kernel, "bitkin info shows which run here [auto]")
      ->transform(CLI::IsMember(kernels_by_name(), CLI::ignore_case))
      ->group(tuning);
  add("--shape", "SHAPE", flags->tuning.shape, "Block and warp tile of wmma and mma; bitkin info lists them")
      ->group(tuning);
  parser->add_flag("--naive", flags->tuning.naive, "Run wmma or mma without pipelining")->group(tuning);
  add("--tile", "N", flags->tuning.tile, "Samples along an output tile's side, a multiple of 256 [2048]")
      ->group(tuning);
  add("--streams", "N", flags->tuning.streams, "Chunks of variants in flight on the GPU [6]")->group(tuning);
  add("--device-memory", "MiB", flags->device_mib, "Most working memory on the GPU [80% of what is free]")
      ->check(CLI::Range(Index{1}, Index{1} << 30).description(""))
      ->group(tuning);
  parser->footer(
      "Examples:\n  bitkin grm --bfile cohort --method vanraden --out cohort\n"
      "  bitkin grm --bfile cattle --chr-set 29 --method centered --format npy --device gpu --out cattle");
  return {parser, [flags](CommonFlags const& common) { run_grm(*flags, common); }};
}

}  // namespace bitkin::app
