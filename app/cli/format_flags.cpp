#include "app/cli/format_flags.hpp"

#include "io/text/lines.hpp"

namespace bitkin::app {
namespace {

using io::InputFormat;

constexpr int any_number = CLI::detail::expected_max_vector_size;

/// Adds a flag that names the input. `modifies` takes the words among the paths that are modifiers, and returns true.
CLI::Option* add_files(FlagGroup const& group, io::Input& input, InputFormat format, char const* name,
                       char const* value_name, char const* help, int max_words = 1,
                       std::function<bool(std::string const&)> const& modifies = {}) {
  auto const read = [=, &input](CLI::results_t const& words) {
    if (!input.paths.empty())
      throw CLI::ValidationError("give only one of --bfile, --pfile, --mbfile, --vcf, --bgen, --table and --ped");
    input.format = format;
    for (std::string const& word : words) {
      if (word.empty()) throw CLI::ValidationError(name, "the name is empty");
      if (!modifies || !modifies(word)) input.paths.push_back(word);
    }
    bool const takes_several = format == InputFormat::vcf || format == InputFormat::bgen;
    if (input.paths.empty() || (input.paths.size() > 1 && !takes_several))
      throw CLI::ValidationError(name, fmt::format("expected {}", value_name));
    return true;
  };
  return group.parser.add_option(name, read, help)
      ->expected(1, max_words)
      ->allow_extra_args(max_words > 1)
      ->type_name(value_name)
      ->group(group.title);
}

void add_plink_flags(FlagGroup const& group, io::Input& input) {
  add_files(group, input, InputFormat::bed, "--bfile", "PREFIX", "Read PREFIX.bed, .bim and .fam")
      ->check(prefix_check({".bed", ".bim", ".fam"}));
  auto const takes_vzs = [&input](std::string const& word) {
    return word == "vzs" && !input.paths.empty() && (input.vzs = true);
  };
  add_files(group, input, InputFormat::pgen, "--pfile", "PREFIX [vzs]",
            "Read PREFIX.pgen, .pvar or .pvar.zst, and .psam", 2, takes_vzs)
      ->check(prefix_check({".pgen", ".pvar", ".psam"}));
  add_files(group, input, InputFormat::file_sets, "--mbfile", "FILE",
            "Read the .bed or .pgen file sets whose prefixes FILE lists");
  CLI::Option* const ped = add_files(group, input, InputFormat::ped, "--ped", "FILE", "Read a .ped file");
  group.add("--map", "FILE", input.companion, "Its .map file [named like the .ped]")
      ->check(check_file_name)
      ->needs(ped);
}

void add_vcf_flags(FlagGroup const& group, io::Input& input) {
  io::VcfOptions& options = input.vcf;
  auto const takes_dosage = [&options](std::string const& word) {
    if (!io::starts_with(word, "dosage=")) return false;
    std::string const key = io::lower_case(word.substr(word.find('=') + 1));
    if (key != "ds" && key != "gp" && key != "hds")
      throw CLI::ValidationError("--vcf", "expected dosage=DS, dosage=GP or dosage=HDS, not " + io::quoted_text(word));
    options.dosage = key == "ds" ? io::DosageField::ds : key == "gp" ? io::DosageField::gp : io::DosageField::hds;
    return true;
  };
  CLI::Option* const vcf =
      add_files(group, input, InputFormat::vcf, "--vcf,--bcf", "FILE [dosage=DS|GP|HDS]",
                "Read VCF, gzipped VCF or BCF files; - is standard input", any_number, takes_dosage);
  auto const read_half_call = [&options](std::string const& text) {
    for (auto const& [name, meaning] : {std::pair<std::string_view, io::HalfCall>{"missing", io::HalfCall::missing},
                                        {"haploid", io::HalfCall::haploid},
                                        {"reference", io::HalfCall::reference},
                                        {"error", io::HalfCall::error}}) {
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
}

void add_bgen_flags(FlagGroup const& group, io::Input& input) {
  auto const takes_reference = [&input](std::string const& word) {
    if (word != "ref-first" && word != "ref-last") return word == "ref-unknown";
    if (input.bgen_reference != io::BgenReference::unknown)
      throw CLI::ValidationError("--bgen", "give only one of ref-first and ref-last");
    input.bgen_reference = word == "ref-first" ? io::BgenReference::first : io::BgenReference::last;
    return true;
  };
  CLI::Option* const bgen = add_files(group, input, InputFormat::bgen, "--bgen", "FILE [ref-first|ref-last]",
                                      "Read BGEN files", any_number, takes_reference);
  group.add("--sample", "FILE", input.companion, "Their .sample file [the names in the BGEN files]")
      ->check(check_file_name)
      ->needs(bgen);
}

void add_table_flags(FlagGroup const& group, io::Input& input) {
  io::TableOptions& options = input.table;
  CLI::Option* const table = add_files(group, input, InputFormat::table, "--table", "FILE",
                                       "Read a .raw, a .traw, or a CSV or TSV of allele counts");
  auto const add_rows = [&](char const* name, io::TableOptions::Rows rows, char const* help) {
    return group.parser
        .add_flag_callback(
            name, [&options, rows] { options.rows = rows; }, help)
        ->group(group.title)
        ->needs(table);
  };
  CLI::Option* const variants =
      add_rows("--table-variants-in-rows", io::TableOptions::variants, "The table's rows are variants");
  add_rows("--table-samples-in-rows", io::TableOptions::samples, "They are samples [unless the table looks otherwise]")
      ->excludes(variants);
  auto const read_coding = [&options](std::string text) {
    text.erase(std::remove_if(text.begin(), text.end(), [](char c) { return c == '/' || c == ','; }), text.end());
    if (text != "012" && text != "-101" && text != "01") throw InputError("expected 0/1/2, -1/0/1 or 0/1");
    options.coding = text == "012"  ? io::TableOptions::zero_to_two
                     : text == "01" ? io::TableOptions::zero_to_one
                                    : io::TableOptions::minus_one_to_one;
  };
  group.add_text("--table-coding", "CODES", read_coding, "0/1/2, -1/0/1, or 0/1 for inbred lines [the numbers decide]")
      ->needs(table);
  group.add("--table-missing", "CODE", options.missing, "A code for a missing call, beside NA and an empty cell")
      ->needs(table);
}

}  // namespace

void add_format_flags(FlagGroup const& group, io::Input& input) {
  add_plink_flags(group, input);
  add_vcf_flags(group, input);
  add_bgen_flags(group, input);
  add_table_flags(group, input);
  group.add_flag("--hard-calls", input.hard_calls, "Use hard calls even if there are dosages, which is far faster");
  group.add_number("--hard-call-threshold", "D", input.hard_call_threshold,
                   "A dosage further from a whole number is a missing hard call [0.1]");
  group.add_species(input.autosomes);
}

}  // namespace bitkin::app
