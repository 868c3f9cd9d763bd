#include "grm_report.hpp"

#include <bitkin/core/limits.hpp>
#include <bitkin/io/disk_space.hpp>
#include <bitkin/io/text_lines.hpp>
#include <bitkin/worklets/grm/types.hpp>

#include <cmath>
#include <iomanip>

namespace bitkin::app {
namespace {

/// A fully inbred line has 2, and a sample that is heterozygous throughout about 0.5 or less.
constexpr double least_usual_diagonal = 0.5;
constexpr double most_usual_diagonal = 2;

std::string percent(Index part, double whole) {
  return concat(std::setprecision(3), 100 * static_cast<double>(part) / whole, '%');
}

std::string counted(Index count, char const* noun) { return concat(count, ' ', noun, count == 1 ? " has" : "s have"); }

/// The first few of `count` things, of which `known` have names.
template <class NameOf>
std::string examples(Index count, NameOf const& name_of, Index known = GrmSurvey::most_examples) {
  std::string text;
  Index const shown = smaller(count, known);
  for (Index i = 0; i < shown; ++i) text += (i == 0 ? "" : ", ") + name_of(i);
  return count > shown ? concat(text, shown > 0 ? " and " : "", count - shown, shown > 0 ? " more" : " in all") : text;
}

void report_variants(Reporter& reporter, GrmMethod method, GenotypeSource const& genotypes, GrmSummary const& summary) {
  Index const constant = genotypes.num_variants - summary.polymorphic_variants;
  if (constant > 0 && is_weighted(method)) {
    reporter.note(concat(constant, " variants are monomorphic or have no calls; ",
                         method == GrmMethod::gcta ? "gcta leaves them out." : "plink counts their calls in N."));
  }
  if (summary.missing_calls == 0) return;
  double const calls = static_cast<double>(summary.samples_read) * static_cast<double>(genotypes.num_variants);
  std::string const missing = concat(
      summary.missing_calls, " missing calls (", percent(summary.missing_calls, calls), ')',
      summary.samples_read < genotypes.num_samples ? concat(" of the first ", summary.samples_read, " samples") : "");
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
  // The other methods do not count a sample's calls, so there a diagonal of 0 has to tell.
  bool const enough_are_missing = summary.missing_calls >= data.genotypes.num_variants;
  auto const name = [&](Index sample) { return io::quoted_text(samples[sample].name()); };
  // These and the survey count from the first row.
  std::vector<Index> uncalled;
  std::vector<Index> unusual;
  for (Index s = 0; s < summary.rows.size(); ++s) {
    double const own = survey.diagonal[s];
    if (counts_pair_by_pair(method) ? survey.calls[s] == 0 : own == 0 && enough_are_missing) {
      uncalled.push_back(s);
    } else if (is_weighted(method) && (own < least_usual_diagonal || own > most_usual_diagonal)) {
      unusual.push_back(s);
    }
  }
  char const* const undefined = method == GrmMethod::plink || method == GrmMethod::king ? "NaN" : "0";
  if (auto const count = static_cast<Index>(uncalled.size()); count > 0) {
    reporter.warn(concat(counted(count, "sample"),
                         counts_pair_by_pair(method)
                             ? concat(" no calls at the variants used, and so entries of ", undefined)
                             : " only entries of 0, as with no calls",
                         ": ", examples(count, [&](Index i) { return name(summary.rows.begin + uncalled[i]); }),
                         "; --mind leaves such samples out"));
  }
  if (Index const count = survey.pairs_without_shared_calls; count > 0) {
    auto const pair = [&](Index i) {
      GrmPair const& both = survey.examples_without_shared_calls[i];
      return name(both.column) + " with " + name(both.row);
    };
    reporter.warn(concat(counted(count, "pair"), " no call in common, and so an entry of ", undefined, ": ",
                         examples(count, pair, static_cast<Index>(survey.examples_without_shared_calls.size()))));
  }
  if (auto const count = static_cast<Index>(unusual.size()); count > 0) {
    auto const distance = [&](Index s) { return std::abs(std::log(survey.diagonal[s])); };
    std::stable_sort(unusual.begin(), unusual.end(), [&](Index a, Index b) { return distance(a) > distance(b); });
    auto const with_value = [&](Index i) {
      return concat(name(summary.rows.begin + unusual[i]), " (", std::setprecision(3), survey.diagonal[unusual[i]],
                    ')');
    };
    reporter.warn(concat(counted(count, "sample"), " a diagonal far from 1, outside ", least_usual_diagonal, " to ",
                         most_usual_diagonal, ": ", examples(count, with_value),
                         "; rare variants (see --maf), other ancestry, inbreeding or a bad sample can cause that"));
  }
}

std::string range_text(double least, double most) {
  return least > most ? "no values" : concat(std::setprecision(4), least, " to ", most);
}

}  // namespace

void report_input(Reporter& reporter, GrmFlags const& flags, Index samples_in_file, io::FilteredData const& data) {
  bool const all_samples = samples_in_file == data.genotypes.num_samples;
  reporter.note(concat("Read ", samples_in_file, " samples and ", data.variants_in_file, " variants from ",
                       flags.input(), "; using ",
                       all_samples ? "" : concat(data.genotypes.num_samples, " samples and "),
                       data.genotypes.num_variants, " variants."));
  for (std::string const& note : data.notes) reporter.note(note);
  if (data.with_negative_position > 0) {
    reporter.note(concat("Left out ", data.with_negative_position, " variants with a negative position."));
  }
  for (std::string const& warning : data.warnings) reporter.warn(warning);
}

void report_plan(Reporter& reporter, GrmFlags const& flags, GrmPlan const& plan, int ranks) {
  reporter.note(concat("Computing ", flags.method_name, " on ", plan.device_name, " with kernel ", name_of(plan.kernel),
                       plan.shape.empty() ? "" : " " + plan.shape, flags.tuning.naive ? " (naive)" : "", ", in ",
                       ceil_div(plan.working_bytes, mebibyte), " MiB",
                       plan.panels > 1 ? concat(" and ", plan.panels, " passes over the genotypes.") : "."));
  if (ranks > 1) reporter.note(concat("That is rank 0; ", ranks, " ranks share the rows."));
}

void print_plan(GrmFlags const& flags, GenotypeSource const& genotypes, io::GrmFileSet const& files,
                GrmMemory const& memory, Ranks const& ranks) {
  GrmPlan const& plan = memory.plan;
  Range const rows = files.rows();
  std::cout << "Samples: " << genotypes.num_samples << "\nVariants: " << genotypes.num_variants
            << "\nRows: " << (rows.size() > 0 ? concat(rows.begin + 1, " to ", rows.end) : "none")
            << "\nRanks: " << ranks.count() << "\nDevice: " << plan.device_name << "\nKernel: " << name_of(plan.kernel)
            << "\nPanels: " << plan.panels << (plan.keeps_genotypes ? ", with the genotypes kept on the GPU" : "")
            << "\nHost memory: " << ceil_div(memory.host_bytes, mebibyte) << " MiB of "
            << memory_limit(flags, ranks) / mebibyte << " MiB\n";
  if (plan.on_device) std::cout << "Device memory: " << ceil_div(memory.device_bytes, mebibyte) << " MiB\n";
  auto const print_files = [](std::vector<io::PlannedFile> const& planned, bool lists_some_pairs) {
    for (io::PlannedFile const& file : planned) {
      std::string const size = lists_some_pairs ? "a line for each pair that reaches the cutoff"
                               : file.kind == io::PlannedFile::growing
                                   ? "about " + io::size_text(file.bytes)
                                   : concat(io::size_text(file.bytes), " (", std::llround(file.bytes), " bytes)");
      std::cout << (file.kind == io::PlannedFile::scratch ? "Scratch " : "Output ") << file.path << ": " << size
                << '\n';
    }
  };
  GrmOutput const output = files.outline();
  print_files(files.of_rows(), output.pairs && !std::isinf(output.pairs->cutoff));
  print_files(files.closing(), false);
  if (!std::cout.flush()) throw Error("cannot write to the standard output");
}

void report_result(Reporter& reporter, GrmFlags const& flags, io::FilteredData const& data, GrmOutput const& output,
                   GrmSummary const& summary) {
  Range const rows = summary.rows;
  if (rows.size() == 0) return reporter.note("This part has no rows.");
  if (rows.size() < data.genotypes.num_samples)
    reporter.note(concat("This part has rows ", rows.begin + 1, " to ", rows.end, '.'));
  GrmSurvey const& survey = summary.survey;
  report_variants(reporter, flags.method(), data.genotypes, summary);
  warn_of_samples(reporter, flags.method(), data, summary);

  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (double const own : survey.diagonal) {
    least = std::fmin(least, own);
    most = std::fmax(most, own);
  }
  io::GrmFileFormat const format = flags.format();
  bool const is_float = format.format == io::GrmFormat::grm_bin || format.encoding == io::Encoding::float32;
  // No entry of X X' exceeds the largest on its diagonal.
  if (flags.method() == GrmMethod::raw && is_float && most > (1 << 24)) {
    reporter.warn("this format holds float32, which rounds the integers above 16777216; npy and rel keep them exact.");
  }
  if (flags.method() == GrmMethod::king && survey.least < -2) {
    reporter.warn("some kinships are far below 0, because KING is not meant for inbred samples; --method gcta is.");
  }
  reporter.note(concat("Diagonal: ", range_text(least, most),
                       ". Off the diagonal: ", range_text(survey.least, survey.most), '.'));
  Index const pairs = triangle_size(rows.end - 1) - triangle_size(rows.begin - 1);
  if (!output.pairs || pairs == 0) return;
  reporter.note(concat("Kept ", survey.pairs_kept, " of ", pairs, " pairs (",
                       percent(survey.pairs_kept, static_cast<double>(pairs)), ')',
                       std::isinf(output.pairs->cutoff) ? "." : concat(" at a cutoff of ", output.pairs->cutoff, '.')));
}

}  // namespace bitkin::app
