#include "app/grm/report.hpp"

#include "core/system/limits.hpp"
#include "io/checks/examples.hpp"
#include "io/files/disk_space.hpp"
#include "io/text/lines.hpp"

#include <bitkin/worklets/grm/output.hpp>

#include <cmath>

namespace bitkin::app {
namespace {

char const* kernel_of(GrmPlan const& plan) {
  return !plan.uses_dosages ? name_of(plan.kernel) : plan.on_device ? "cuBLAS" : "OpenBLAS";
}

std::string range_text(double min_value, double max_value) {
  return min_value > max_value ? "no values" : fmt::format("{:.4g} to {:.4g}", min_value, max_value);
}

}  // namespace

void note_what_gcta_leaves_out(Reporter& reporter, io::FilteredData const& data) {
  Index count = 0;
  for (Index v = 0; v < data.variants.size(); ++v)
    count += io::may_be_autosome(data.chromosomes.kinds[data.variants.chromosome_of(v)]) ? 0 : 1;
  if (count == 0) return;
  reporter.note(
      "Using {} variants on chromosome 0, XY or a named contig, which GCTA itself leaves out; --autosome does so too.",
      count);
}

void report_plan(Reporter& reporter, GrmFlags const& flags, GrmPlan const& plan, int ranks) {
  std::string const how =
      plan.uses_dosages ? fmt::format("from dosages on {} with {}", plan.device_name, kernel_of(plan))
                        : fmt::format("on {} with kernel {}{}{}", plan.device_name, kernel_of(plan),
                                      plan.shape.empty() ? "" : " " + plan.shape, flags.tuning.naive ? " (naive)" : "");
  reporter.note("Computing {} {}, in {} MiB{}", flags.method_name, how, ceil_div(plan.working_bytes, mebibyte),
                plan.panels > 1 ? fmt::format(" and {} passes over the genotypes.", plan.panels) : ".");
  if (ranks > 1) reporter.note("That is rank 0; {} ranks share the rows.", ranks);
}

void print_plan(GrmFlags const& flags, GenotypeSource const& genotypes, io::GrmFileSet const& files,
                GrmMemory const& memory, Ranks const& ranks) {
  GrmPlan const& plan = memory.plan;
  Range const rows = files.rows();
  print(fmt::format("Samples: {}\nVariants: {}\nRows: {}\nRanks: {}\nDevice: {}\nKernel: {}\nPanels: {}{}\n",
                    genotypes.num_samples, genotypes.num_variants,
                    rows.size() > 0 ? fmt::format("{} to {}", rows.begin + 1, rows.end) : "none", ranks.count(),
                    plan.device_name, kernel_of(plan), plan.panels,
                    plan.keeps_genotypes ? ", with the genotypes kept on the GPU" : ""));
  print(fmt::format("Host memory: {} MiB of {} MiB\n", ceil_div(memory.host_bytes, mebibyte),
                    flags.device.host_limit(ranks) / mebibyte));
  if (plan.on_device) print(fmt::format("Device memory: {} MiB\n", ceil_div(memory.device_bytes, mebibyte)));
  auto const print_files = [](std::vector<io::PlannedFile> const& planned, bool lists_some_pairs) {
    for (io::PlannedFile const& file : planned) {
      std::string const size = lists_some_pairs ? "a line for each pair that reaches the cutoff"
                               : file.kind == io::PlannedFile::growing
                                   ? "about " + io::size_text(file.bytes)
                                   : fmt::format("{} ({} bytes)", io::size_text(file.bytes), std::llround(file.bytes));
      print(fmt::format("{} {}: {}\n", file.kind == io::PlannedFile::scratch ? "Scratch" : "Output", file.path, size));
    }
  };
  GrmOutput const output = files.outline();
  print_files(files.of_rows(), output.pairs && !std::isinf(output.pairs->cutoff));
  print_files(files.closing(), false);
}

void report_result(Reporter& reporter, GrmFlags const& flags, io::FilteredData const& data, GrmOutput const& output,
                   GrmSummary const& summary) {
  Range const rows = summary.rows;
  if (rows.size() == 0) return reporter.note("This part has no rows.");
  if (rows.size() < data.genotypes.num_samples) reporter.note("This part has rows {} to {}.", rows.begin + 1, rows.end);
  GrmSurvey const& survey = summary.survey;
  io::report_grm(reporter, flags.method(), data, summary);

  double min_value = HUGE_VAL;
  double max_value = -HUGE_VAL;
  for (double const own : survey.diagonal) {
    min_value = std::fmin(min_value, own);
    max_value = std::fmax(max_value, own);
  }
  // No entry of X X' exceeds the largest on its diagonal.
  if (flags.method() == GrmMethod::raw && flags.format().is_float32() && max_value > (1 << 24)) {
    reporter.warn("this format holds float32, which rounds the integers above 16777216; npy and rel keep them exact.");
  }
  std::string const others = !std::isnan(survey.least)             ? range_text(survey.least, survey.most)
                             : survey.most >= output.pairs->cutoff ? fmt::format("up to {:.4g}", survey.most)
                                                                   : "below the cutoff";
  reporter.note("Diagonal: {}. Off the diagonal: {}.", range_text(min_value, max_value), others);
  if (flags.ridge > 0) reporter.note("Added {:g} to that diagonal.", flags.ridge);
  Index const pairs = triangle_size(rows.end - 1) - triangle_size(rows.begin - 1);
  if (!output.pairs || pairs == 0) return;
  reporter.note("Kept {} of {} pairs ({}){}", survey.pairs_kept, pairs,
                io::percent(survey.pairs_kept, static_cast<double>(pairs)),
                std::isinf(output.pairs->cutoff) ? "." : fmt::format(" at a cutoff of {:g}.", output.pairs->cutoff));
}

}  // namespace bitkin::app
