#include "grm_flags.hpp"

#include "flag_group.hpp"
#include "kokkos_side.hpp"

#include <bitkin/io/text_lines.hpp>

#include <map>

namespace bitkin::app {
namespace {

using io::GrmFormat;

std::map<std::string, GrmMethod> const methods{{"gcta", GrmMethod::gcta},         {"plink", GrmMethod::plink},
                                               {"king", GrmMethod::king},         {"vanraden", GrmMethod::vanraden},
                                               {"centered", GrmMethod::centered}, {"raw", GrmMethod::raw}};
std::map<std::string, GrmFormat> const formats{{"grm-bin", GrmFormat::grm_bin}, {"rel", GrmFormat::rel},
                                               {"npy", GrmFormat::npy},         {"sparse", GrmFormat::sparse},
                                               {"kin0", GrmFormat::kin0},       {"king", GrmFormat::king}};
std::map<std::string, GrmLayout> const layouts{{"triangle", GrmLayout::triangle}, {"square", GrmLayout::square}};
std::map<std::string, io::Encoding> const encodings{
    {"text", io::Encoding::text}, {"bin", io::Encoding::float64}, {"bin4", io::Encoding::float32}};

std::map<std::string, io::HalfCall> const half_calls{{"missing", io::HalfCall::missing},
                                                     {"haploid", io::HalfCall::haploid},
                                                     {"reference", io::HalfCall::reference},
                                                     {"error", io::HalfCall::error}};

std::map<std::string, GrmKernel> kernels_by_name() {
  std::map<std::string, GrmKernel> kernels{{"auto", GrmKernel::automatic}};
  for (GrmKernelInfo const& info : grm_kernels()) kernels[info.name] = info.kernel;
  return kernels;
}

/// Removes the first word that the table has, and returns its meaning.
template <class Value>
std::optional<Value> take_word(std::vector<std::string>& words, std::map<std::string, Value> const& table) {
  auto const found =
      std::find_if(words.begin(), words.end(), [&](std::string const& word) { return table.count(word); });
  if (found == words.end()) return std::nullopt;
  Value const value = table.at(*found);
  words.erase(found);
  return value;
}

template <class Value>
std::string name_in(std::map<std::string, Value> const& table, Value value) {
  return std::find_if(table.begin(), table.end(), [&](auto const& entry) { return entry.second == value; })->first;
}

void declare_input(Group const& group, GrmFlags& flags) {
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

void declare_filters(Group const& group, io::Filters& filters) {
  group.add("--chr", "CODE", filters.chr, "Only these chromosomes, such as 1-4,22");
  group.add_flag("--autosome", filters.autosome, "Only the autosomes, as GCTA chooses");
  group.add("--extract", "FILE", filters.extract, "Only the variants with these IDs");
  group.add("--exclude", "FILE", filters.exclude, "Leave out the variants with these IDs");
  group.add("--keep", "FILE", filters.keep, "Only these samples: FID and IID, or IID alone");
  group.add("--remove", "FILE", filters.remove, "Leave out these samples");
  group.add_number("--mind", "[SHARE]", filters.mind, "Leave out samples with more missing calls", "0.1");
  group.add_number("--geno", "[SHARE]", filters.geno, "Leave out variants with more missing calls", "0.1");
  group.add("--read-freq", "FILE", filters.read_freq, "Take allele frequencies from plink2 --freq")
      ->check(check_file_name);
  group.add_flag("--nonfounders", filters.nonfounders, "Take them from all samples, as gcta, vanraden and centered do");
  group.add_number("--maf", "[FREQ]", filters.maf, "Leave out variants with a rarer minor allele", "0.01");
}

void declare_result(Group const& group, GrmFlags& flags) {
  group.add_output_prefix(flags.out, "Write the matrix and PREFIX.log");
  group
      .add("--method", "", flags.method_name,
           "gcta [default], plink: as those programs; king: KING-robust kinship;\n"
           "vanraden: Z Z' / sum of 2p(1 - p); centered: Z Z'; raw: X X'")
      ->transform(CLI::IsMember(methods, CLI::ignore_case));
  group
      .add("--format", "NAME", flags.format_words,
           "grm-bin [default], sparse: GCTA's; kin0 [default for king]: plink2's table; npy;\n"
           "rel, king: plink2's matrices, with triangle or square and text, bin or bin4")
      ->delimiter(',');
  group.add_number("--cutoff", "T", flags.cutoff, "The least value that sparse [0.05] and kin0 [all] keep");
}

void declare_batch(Group const& group, GrmFlags& flags) {
  constexpr Index most_mib = Index{1} << 30;
  group.add_count("--memory", "MiB", flags.memory_mib, 1, most_mib,
                  "Most host memory of a process [80% of the job's, shared among a node's ranks]");
  group.add_count("--device-memory", "MiB", flags.device_mib, 1, most_mib,
                  "Most GPU memory of a process [80% of what is free, shared likewise]");
  group.add_flag("--dry-run", flags.dry_run, "Print the plan, the memory and the size of the output, and stop");
  group.add_sharing(flags.batch, "rows");
  group.add_checkpoints(flags.batch);
}

void declare_tuning(Group const& group, GrmFlags& flags) {
  group.add("--kernel", "", flags.kernel_name, "bitkin info shows which run here [auto]")
      ->transform(CLI::IsMember(kernels_by_name(), CLI::ignore_case));
  group.add("--shape", "SHAPE", flags.tuning.shape, "Block and warp tile of wmma and mma; bitkin info lists them");
  group.add_flag("--naive", flags.tuning.naive, "Run wmma or mma without pipelining");
  group.add("--tile", "N", flags.tuning.tile, "Samples along an output tile's side, a multiple of 256 [2048]");
  group.add("--streams", "N", flags.tuning.streams, "Chunks of variants in flight on the GPU [4]");
}

}  // namespace

GrmMethod GrmFlags::method() const { return methods.at(method_name); }

io::GrmFileFormat GrmFlags::format() const {
  std::vector<std::string> words = format_words;
  for (std::string& word : words) word = CLI::detail::to_lower(word);
  io::GrmFileFormat result =
      take_word(words, formats).value_or(method() == GrmMethod::king ? GrmFormat::kin0 : GrmFormat::grm_bin);
  if (result.format == GrmFormat::rel || result.format == GrmFormat::king) {
    result.encoding = take_word(words, encodings).value_or(io::Encoding::text);
    // plink2's defaults.
    result.layout = take_word(words, layouts)
                        .value_or(result.encoding == io::Encoding::text ? GrmLayout::triangle : GrmLayout::square);
  }
  if (!words.empty()) {
    throw InputError(
        concat("--format: did not expect ", io::quoted_text(words.front()),
               "; choose grm-bin, sparse, kin0 or npy, or rel or king with triangle or square and text, bin or bin4"));
  }
  result.cutoff = cutoff;
  io::check_format(result, method(), batch.part);
  return result;
}

std::string GrmFlags::format_name() const {
  io::GrmFileFormat const chosen = format();
  std::string name = name_in(formats, chosen.format);
  if (!chosen.is_plink2_matrix()) return name;
  return concat(name, ' ', name_in(layouts, chosen.layout), ' ', name_in(encodings, chosen.encoding));
}

GrmOptions GrmFlags::options(CommonFlags const& common) const {
  if (input().empty()) throw InputError("name the genotypes with --bfile, --mbfile or --vcf; see --help");
  GrmOptions result = tuning;
  result.method = method();
  result.survey = true;
  result.kernel = kernels_by_name().at(kernel_name);
  result.panel_seconds = batch.checkpoint_every;
  apply(common, result);
  return result;
}

void declare(CLI::App& parser, GrmFlags& flags) {
  declare_input({parser, "Input"}, flags);
  declare_filters({parser, "Filters, in the order in which they apply"}, flags.filters);
  declare_result({parser, "Result"}, flags);
  declare_batch({parser, "Batch jobs"}, flags);
  declare_tuning({parser, "Tuning, which never changes the result"}, flags);
  parser.footer(
      "Examples:\n  bitkin grm --bfile cohort --out cohort\n"
      "  bitkin grm --mbfile chromosomes.txt --autosome --maf 0.01 --format sparse --out cohort\n"
      "  bitkin grm --vcf cohort.vcf.gz --method king --cutoff 0.0442 --out relatives\n"
      "  bitkin grm --bfile cattle --cow --method plink --format rel square bin4 --device gpu --out cattle\n"
      "  mpirun -n 8 --bind-to none bitkin grm --bfile biobank --memory 16000 --resume --out biobank");
}

}  // namespace bitkin::app
