#include "app/cli/input_flags.hpp"

#include "app/cli/flag_group.hpp"
#include "io/text/lines.hpp"

#include <map>

namespace bitkin::app {
namespace {

std::map<std::string, io::HalfCall> const half_calls{{"missing", io::HalfCall::missing},
                                                     {"haploid", io::HalfCall::haploid},
                                                     {"reference", io::HalfCall::reference},
                                                     {"error", io::HalfCall::error}};

void declare_input(FlagGroup const& group, InputFlags& flags) {
  CLI::Option* const bfile = group.add_bfile(flags.bfile, "Read PREFIX.bed, .bim and .fam");
  CLI::Option* const mbfile =
      group.add("--mbfile", "FILE", flags.mbfile, "Read the PLINK file sets whose prefixes FILE lists")
          ->excludes(bfile);
  CLI::Option* const vcf =
      group.add("--vcf,--bcf", "FILE", flags.vcf, "Read a VCF, gzipped VCF or BCF file; - is standard input")
          ->excludes(bfile, mbfile);
  io::VcfOptions& options = flags.vcf_options;
  auto const read_half_call = [&options](std::string const& text) {
    for (auto const& [name, meaning] : half_calls) {
      if (io::is_any_of(text, {name, name.substr(0, 1)})) return void(options.half_call = meaning);
    }
    throw InputError("expected missing, haploid, reference or error, not " + io::quoted_text(text));
  };
  group
      .add_text("--vcf-half-call", "MODE", read_half_call,
                "What 0/. means: missing [default], haploid, reference or error")
      ->needs(vcf);
  auto const read_depth = [&options](std::string const& text) { options.min_dp = number_between(text, 0, 1e9); };
  group
      .add_text("--vcf-min-dp", "N", read_depth, "Calls with a lower DP are missing [only 0/0 with DP 0]; 0 keeps all")
      ->needs(vcf);
  group.add_between("--vcf-min-gq", "N", options.min_gq, 0, 1e9, "Calls with a lower GQ are missing")->needs(vcf);
  group.add_species(flags.autosomes);
}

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

std::string InputFlags::name() const { return bfile + mbfile + vcf; }

std::vector<std::string> InputFlags::paths() const {
  std::vector<std::string> inputs{mbfile, vcf, filters.read_freq};
  for (char const* const extension : {".bed", ".bim", ".fam"}) inputs.push_back(bfile + extension);
  for (auto const* const lists : {&filters.extract, &filters.exclude, &filters.keep, &filters.remove})
    inputs.insert(inputs.end(), lists->begin(), lists->end());
  return inputs;
}

void add_input_flags(CLI::App& parser, InputFlags& flags) {
  declare_input({parser, "Input"}, flags);
  declare_filters({parser, "Filters, in the order in which they apply"}, flags.filters);
  parser.callback([&flags] {
    if (flags.name().empty()) throw InputError("name the genotypes with --bfile, --mbfile or --vcf; see --help");
  });
}

io::FilteredData read_input(Reporter& reporter, InputFlags const& flags, FrequencyRules const& rules, int threads,
                            io::Scratch const& scratch) {
  io::Dataset all = !flags.vcf.empty() ? io::open_vcf(flags.vcf, flags.autosomes, threads, scratch, flags.vcf_options)
                                       : io::open_plink(flags.mbfile.empty() ? std::vector{flags.bfile}
                                                                             : io::read_prefix_list(flags.mbfile),
                                                        flags.autosomes, scratch, threads);
  reporter.end_stage(flags.vcf.empty() ? "reading .fam and .bim" : "reading the VCF");
  io::FilteredData data = io::apply_filters(std::move(all), flags.filters, rules, threads);
  report_input(reporter, flags, data);
  reporter.end_stage("filtering");
  return data;
}

}  // namespace bitkin::app
