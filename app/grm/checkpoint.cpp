#include "app/grm/checkpoint.hpp"

#include "app/batch/batch_job.hpp"
#include "io/files/checksum.hpp"
#include "io/text/lines.hpp"

namespace bitkin::app {
namespace {

template <class Visit, class Summary>
void visit_fields(Visit& visit, Summary& summary) {
  auto& survey = summary.survey;
  visit(summary.rows, summary.samples_read, summary.missing_calls, summary.variance_sum, summary.polymorphic_variants,
        survey.diagonal, survey.calls, survey.least, survey.most, survey.pairs_kept, survey.pairs_without_shared_calls,
        survey.examples_without_shared_calls);
}

}  // namespace

io::Settings settings_of(GrmFlags const& flags, GrmInput const& data, GrmOptions const& options) {
  io::GrmFileFormat const format = flags.format();
  std::string const for_variants =
      flags.input.files.autosomes == io::unknown_species ? "bitkin 0.1.0 chose them as --human does" : "";
  std::string const for_calls = flags.input.files.format == io::InputFormat::vcf && !flags.input.files.vcf.min_dp
                                    ? "bitkin 0.1.0 read calls as --vcf-min-dp 0 does"
                                    : "";
  std::uint64_t const genotypes = data.genotypes.read_dosages ? io::checksum_of_dosages(data.genotypes, options.threads)
                                                              : io::checksum_of(data.genotypes, options.threads);
  io::Settings settings{{"the subcommand", "grm"},
                        {"--method", flags.method_name},
                        {"--format", flags.format_name()},
                        {"--cutoff", format.cutoff ? io::exact_text(*format.cutoff) : "none"},
                        {"the number of samples", std::to_string(data.genotypes.num_samples)},
                        {"the number of variants", std::to_string(data.genotypes.num_variants), for_variants},
                        {"the samples' IDs", checksum_text(checksum_of_ids(data.samples))},
                        {"the genotypes", checksum_text(genotypes), for_calls},
                        {"the allele frequencies", checksum_text(io::checksum_of(io::packed(data.frequencies)))}};
  // These are listed only if they are given, because a stored checkpoint may lack them.
  if (format.ridge > 0) settings.push_back({"--ridge", io::exact_text(format.ridge)});
  if (format.is_inverse) settings.push_back({"--inverse", "given"});
  if (flags.leaves_one_out)
    settings.push_back({"the chromosomes of --loco", checksum_text(io::checksum_of(io::packed(data.chromosome_of)))});
  if (flags.input.filters.x_only) {
    settings.push_back({"--dc", flags.compensation < 0 ? "none" : std::to_string(flags.compensation)});
    settings.push_back(
        {"the samples' sex", checksum_text(io::checksum_of(std::string(data.is_male.begin(), data.is_male.end())))});
  }
  return settings;
}

std::string packed_summary(GrmSummary const& summary) {
  io::Packer pack;
  visit_fields(pack, summary);
  return pack.bytes();
}

GrmSummary unpacked_summary(std::string_view bytes) {
  GrmSummary summary;
  if (io::Unpacker unpack(bytes); !unpack.is_done()) visit_fields(unpack, summary);
  return summary;
}

}  // namespace bitkin::app
