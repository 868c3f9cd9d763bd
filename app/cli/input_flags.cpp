#include "app/cli/input_flags.hpp"

#include "app/cli/format_flags.hpp"
#include "io/files/checkpoint.hpp"
#include "io/files/checksum.hpp"
#include "io/genotypes/reading.hpp"
#include "io/text/lines.hpp"

namespace bitkin::app {
namespace {

io::HardyWeinbergFilter hardy_weinberg_filter(std::vector<std::string> const& words) {
  io::HardyWeinbergFilter filter;
  int numbers = 0;
  for (std::string const& word : words) {
    if (word == "midp") {
      filter.midp = true;
    } else if (word == "keep-fewhet") {
      filter.keep_fewhet = true;
    } else {
      filter.min_p_value = number_between(word, 0, 1);
      ++numbers;
    }
  }
  if (numbers != 1) throw InputError("expected one p-value, and optionally midp and keep-fewhet");
  return filter;
}

void declare_hardy_weinberg(FlagGroup const& group, io::Filters& filters) {
  auto const read = [&filters](std::vector<std::string> const& words) {
    try {
      filters.hwe = hardy_weinberg_filter(words);
    } catch (InputError const& error) {
      throw InputError("--hwe: {}", error.what());
    }
  };
  group.parser
      .add_option_function<std::vector<std::string>>(
          "--hwe", read, "Leave out variants with a lower Hardy-Weinberg p-value; takes midp and keep-fewhet")
      ->type_name("P")
      ->group(group.title);
}

void declare_filters(FlagGroup const& group, io::Filters& filters) {
  group.add("--set-all-var-ids", "TEMPLATE", filters.id_template,
            "Name the variants as plink2 does, as in '@:#:$r:$a'");
  group.add("--update-sex", "FILE", filters.update_sex, "Take the samples' sex from this table")
      ->check(check_file_name);
  group.add("--chr", "CODE", filters.chr, "Only these chromosomes, such as 1-4,22");
  group.add("--not-chr", "CODE", filters.not_chr, "Leave out these chromosomes");
  group.add_flag("--autosome", filters.autosome, "Only the autosomes, as GCTA chooses");
  auto const read_snps_only = [&filters](std::string const& text) {
    if (text != "any" && text != "just-acgt")
      throw InputError("expected just-acgt or nothing, not " + io::quoted_text(text));
    filters.snps_only = text == "any" ? io::SnpsOnly::single_characters : io::SnpsOnly::just_acgt;
  };
  group.add_text("--snps-only", "[just-acgt]", read_snps_only, "Only variants whose alleles are single characters")
      ->expected(0, 1)
      ->default_str("any");
  group.add_number("--from-bp", "POS", filters.from_bp, "Only the variants from this position on, on one chromosome");
  group.add_number("--to-bp", "POS", filters.to_bp, "Only those up to this position");
  group.add("--extract", "FILE", filters.extract, "Only the variants with these IDs");
  group.add("--exclude", "FILE", filters.exclude, "Leave out the variants with these IDs");
  CLI::Option* const thin =
      group.add_count("--thin-count", "N", filters.thin_count, 1, max_variants, "Only N variants, chosen at random");
  // The default is fixed, because ranks, parts and resumed runs must all choose the same variants.
  group.add_seed(filters.seed, "The seed of that choice [0]")->needs(thin);
  group.add("--keep", "FILE", filters.keep, "Only these samples: FID and IID, or IID alone");
  group.add("--remove", "FILE", filters.remove, "Leave out these samples");
  group.add_number("--mind", "[SHARE]", filters.mind, "Leave out samples with more missing calls", "0.1");
  group.add_number("--geno", "[SHARE]", filters.geno, "Leave out variants with more missing calls", "0.1");
  declare_hardy_weinberg(group, filters);
  group.add("--read-freq", "FILE", filters.read_freq, "Take allele frequencies from plink2 --freq")
      ->check(check_file_name);
  group.add_flag("--nonfounders", filters.nonfounders, "Take them from all samples, as gcta, vanraden and centered do");
  group.add_number("--maf", "[FREQ]", filters.maf, "Leave out variants with a rarer minor allele", "0.01");
  group.add_number("--max-maf", "FREQ", filters.max_maf, "Leave out variants with a more common minor allele");
  group.add_number("--mac", "COUNT", filters.mac, "Leave out variants with fewer copies of the minor allele");
}

void report_input(Reporter& reporter, InputFlags const& flags, io::FilteredData const& data) {
  bool const all_samples = data.samples_in_file == data.genotypes.num_samples;
  reporter.note("Read {} samples and {} variants from {}; using {}{} variants.", data.samples_in_file,
                data.variants_in_file, flags.name(),
                all_samples ? "" : fmt::format("{} samples and ", data.genotypes.num_samples),
                data.genotypes.num_variants);
  for (std::string const& note : data.notes) reporter.note(note);
  if (data.with_negative_position > 0) {
    reporter.note("Left out {} variants with a negative position.", data.with_negative_position);
  }
  for (std::string const& warning : data.warnings) reporter.warn(warning);
}

}  // namespace

std::string InputFlags::name() const {
  std::size_t const others = files.paths.size() - 1;
  return others == 0 ? files.paths[0]
                     : fmt::format("{} and {} more file{}", files.paths[0], others, others == 1 ? "" : "s");
}

bool InputFlags::is_stored() const {
  return files.format == io::InputFormat::vcf || files.format == io::InputFormat::table ||
         files.format == io::InputFormat::ped;
}

std::vector<std::string> InputFlags::paths() const {
  std::vector<std::string> inputs = io::files_of(files);
  inputs.insert(inputs.end(), {filters.read_freq, filters.update_sex});
  for (std::string const& prefix : matrices) inputs.insert(inputs.end(), {prefix + ".grm.bin", prefix + ".grm.id"});
  for (auto const* const lists : {&filters.extract, &filters.exclude, &filters.keep, &filters.remove})
    inputs.insert(inputs.end(), lists->begin(), lists->end());
  return inputs;
}

void add_input_flags(CLI::App& parser, InputFlags& flags, int max_matrices) {
  add_format_flags({parser, "Input"}, flags.files);
  FlagGroup const filters{parser, "Filters, in the order in which they apply"};
  declare_filters(filters, flags.filters);
  filters.add_flag("--write-snplist", flags.writes_snplist,
                   "Write the IDs of the variants that pass to PREFIX.snplist");
  if (max_matrices > 0) {
    FlagGroup{parser, "Input"}
        .add("--grm", "PREFIX", flags.matrices, "Read GCTA's PREFIX.grm.bin and .grm.id instead of genotypes")
        ->expected(1, max_matrices)
        ->check(prefix_check({".grm.N.bin", ".grm.id", ".grm.bin"}));
  }
  parser.callback([&flags, &parser, max_matrices, filter_group = filters.title] {
    if (flags.files.paths.empty() && flags.matrices.empty()) {
      throw InputError(
          "name the genotypes with --bfile, --pfile, --mbfile, --vcf, --bgen, --table or --ped{}; see --help",
          max_matrices > 0 ? ", or a matrix with --grm" : "");
    }
    for (CLI::Option const* const option :
         flags.matrices.empty() ? std::vector<CLI::Option*>() : parser.get_options()) {
      bool const is_of_genotypes = (option->get_group() == "Input" || option->get_group() == filter_group) &&
                                   !io::is_any_of(option->get_name(), {"--grm", "--keep", "--remove"});
      if (option->count() > 0 && is_of_genotypes)
        throw InputError("{} is for genotypes, and does not go with --grm", option->get_name());
    }
  });
}

io::Indices filter_samples(Reporter& reporter, io::Filters const& filters, std::vector<io::SampleId> const& samples) {
  std::vector<io::Sample> all;
  all.reserve(samples.size());
  for (io::SampleId const& id : samples) all.push_back({id});
  io::SampleChoice const choice = io::apply_sample_lists(all, filters);
  for (std::string const& note : choice.notes) reporter.note(note);
  for (std::string const& warning : choice.warnings) reporter.warn(warning);
  return choice.kept;
}

io::FilteredData read_input(Reporter& reporter, InputFlags const& flags, FrequencyRules const& rules, int threads,
                            io::Scratch const& scratch) {
  io::Dataset all = io::open_genotypes(flags.files, threads, scratch);
  reporter.end_stage(flags.is_stored() ? "reading the genotypes" : "reading the samples and variants");
  io::FilteredData data = io::apply_filters(std::move(all), flags.filters, rules, threads);
  report_input(reporter, flags, data);
  reporter.end_stage("filtering");
  return data;
}

std::uint64_t checksum_of_ids(std::vector<io::SampleId> const& samples) {
  io::Packer ids;
  for (io::SampleId const& id : samples) ids(id.family, id.individual);
  return io::checksum_of(ids.bytes());
}

std::string snplist_of(io::VariantTable const& variants) {
  std::string text;
  for (Index v = 0; v < variants.size(); ++v) text.append(variants.id_of(v)) += '\n';
  return text;
}

}  // namespace bitkin::app
