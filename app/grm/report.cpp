#include "app/grm/report.hpp"

#include "app/cli/examples.hpp"
#include "core/system/limits.hpp"
#include "io/files/disk_space.hpp"
#include "io/text/lines.hpp"

#include <bitkin/worklets/grm/output.hpp>

#include <cmath>

namespace bitkin::app {
namespace {

/// A fully inbred line has 2, and a sample that is heterozygous throughout about 0.5 or less.
constexpr double min_usual_diagonal = 0.5;
constexpr double max_usual_diagonal = 2;

std::string percent(Index part, double whole) {
  return fmt::format("{:.3g}%", 100 * static_cast<double>(part) / whole);
}

std::string counted(Index count, char const* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? " has" : "s have");
}

void report_variants(Reporter& reporter, GrmMethod method, GenotypeSource const& genotypes, GrmSummary const& summary) {
  Index const constant = genotypes.num_variants - summary.polymorphic_variants;
  if (constant > 0 && is_weighted(method)) {
    reporter.note("{} variants are monomorphic or have no calls; {}", constant,
                  method == GrmMethod::gcta ? "gcta leaves them out." : "plink counts their calls in N.");
  }
  if (summary.missing_calls == 0) return;
  double const calls = static_cast<double>(summary.samples_read) * static_cast<double>(genotypes.num_variants);
  std::string const missing = fmt::format(
      "{} missing calls ({}){}", summary.missing_calls, percent(summary.missing_calls, calls),
      summary.samples_read < genotypes.num_samples ? fmt::format(" of the first {} samples", summary.samples_read)
                                                   : "");
  if (method == GrmMethod::raw) {
    reporter.warn(missing + " count as 0 copies under --method raw; centered and vanraden take the variant's mean.");
  } else {
    reporter.note(missing + (counts_pair_by_pair(method) ? " were left out pair by pair."
                                                         : " were taken as their variant's mean."));
  }
}

void warn_of_samples(Reporter& reporter, GrmMethod method, io::FilteredData const& data, GrmSummary const& summary) {
  std::vector<io::SampleId> const& samples = data.samples;
  GrmSurvey const& survey = summary.survey;
  // Methods that do not count pair by pair have no per-sample call counts, so use a diagonal of 0 as the sign.
  bool const enough_are_missing = summary.missing_calls >= data.genotypes.num_variants;
  auto const name = [&](Index sample) { return io::quoted_text(samples[sample].name()); };
  // These indices, like the survey's, are relative to the first row.
  std::vector<Index> uncalled;
  std::vector<Index> unusual;
  for (Index s = 0; s < summary.rows.size(); ++s) {
    double const own = survey.diagonal[s];
    if (counts_pair_by_pair(method) ? survey.calls[s] == 0 : own == 0 && enough_are_missing) {
      uncalled.push_back(s);
    } else if (is_weighted(method) && (own < min_usual_diagonal || own > max_usual_diagonal)) {
      unusual.push_back(s);
    }
  }
  char const* const undefined = method == GrmMethod::plink || method == GrmMethod::king ? "NaN" : "0";
  if (auto const count = static_cast<Index>(uncalled.size()); count > 0) {
    reporter.warn("{}{}: {}; --mind leaves such samples out", counted(count, "sample"),
                  counts_pair_by_pair(method)
                      ? fmt::format(" no calls at the variants used, and so entries of {}", undefined)
                      : " only entries of 0, as with no calls",
                  examples(count, [&](Index i) { return name(summary.rows.begin + uncalled[i]); }));
  }
  if (Index const count = survey.pairs_without_shared_calls; count > 0) {
    auto const pair = [&](Index i) {
      GrmPair const& both = survey.examples_without_shared_calls[i];
      return name(both.column) + " with " + name(both.row);
    };
    reporter.warn("{} no call in common, and so an entry of {}: {}", counted(count, "pair"), undefined,
                  examples(count, pair, static_cast<Index>(survey.examples_without_shared_calls.size())));
  }
  if (auto const count = static_cast<Index>(unusual.size()); count > 0) {
    auto const distance = [&](Index s) { return std::abs(std::log(survey.diagonal[s])); };
    std::stable_sort(unusual.begin(), unusual.end(), [&](Index a, Index b) { return distance(a) > distance(b); });
    auto const with_value = [&](Index i) {
      return fmt::format("{} ({:.3g})", name(summary.rows.begin + unusual[i]), survey.diagonal[unusual[i]]);
    };
    reporter.warn(
        "{} a diagonal far from 1, outside {:g} to {:g}: {}; rare variants (see --maf), other ancestry, inbreeding or "
        "a bad sample can cause that",
        counted(count, "sample"), min_usual_diagonal, max_usual_diagonal, examples(count, with_value));
  }
}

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
  report_variants(reporter, flags.method(), data.genotypes, summary);
  warn_of_samples(reporter, flags.method(), data, summary);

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
  if (flags.method() == GrmMethod::king && survey.least < -2) {
    reporter.warn("some kinships are far below 0, because KING is not meant for inbred samples; --method gcta is.");
  }
  std::string const others = !std::isnan(survey.least)             ? range_text(survey.least, survey.most)
                             : survey.most >= output.pairs->cutoff ? fmt::format("up to {:.4g}", survey.most)
                                                                   : "below the cutoff";
  reporter.note("Diagonal: {}. Off the diagonal: {}.", range_text(min_value, max_value), others);
  if (flags.ridge > 0) reporter.note("Added {:g} to that diagonal.", flags.ridge);
  Index const pairs = triangle_size(rows.end - 1) - triangle_size(rows.begin - 1);
  if (!output.pairs || pairs == 0) return;
  reporter.note("Kept {} of {} pairs ({}){}", survey.pairs_kept, pairs,
                percent(survey.pairs_kept, static_cast<double>(pairs)),
                std::isinf(output.pairs->cutoff) ? "." : fmt::format(" at a cutoff of {:g}.", output.pairs->cutoff));
}

}  // namespace bitkin::app
