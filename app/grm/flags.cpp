#include "app/grm/flags.hpp"

#include "app/cli/flag_group.hpp"
#include "io/text/lines.hpp"

#include <map>

namespace bitkin::app {
namespace {

using io::GrmFormat;

std::map<std::string, GrmMethod> const methods{{"gcta", GrmMethod::gcta},         {"plink", GrmMethod::plink},
                                               {"king", GrmMethod::king},         {"vanraden", GrmMethod::vanraden},
                                               {"centered", GrmMethod::centered}, {"raw", GrmMethod::raw},
                                               {"dominance", GrmMethod::gcta}};
std::map<std::string, GrmFormat> const formats{{"grm-bin", GrmFormat::grm_bin}, {"rel", GrmFormat::rel},
                                               {"npy", GrmFormat::npy},         {"sparse", GrmFormat::sparse},
                                               {"kin0", GrmFormat::kin0},       {"king", GrmFormat::king},
                                               {"csv", GrmFormat::csv},         {"triplets", GrmFormat::triplets}};
std::map<std::string, GrmLayout> const layouts{{"triangle", GrmLayout::triangle}, {"square", GrmLayout::square}};
std::map<std::string, io::Encoding> const encodings{
    {"text", io::Encoding::text}, {"bin", io::Encoding::float64}, {"bin4", io::Encoding::float32}};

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

void declare_result(FlagGroup const& group, GrmFlags& flags) {
  group.add_output_prefix(flags.out, "Write the matrix and PREFIX.log");
  group
      .add("--method", "", flags.method_name,
           "gcta [default], plink: as those programs; king: KING-robust kinship;\n"
           "vanraden: Z Z' / sum of 2p(1 - p); centered: Z Z'; raw: X X';\n"
           "dominance: GCTA's --make-grm-d, as PREFIX.d.*")
      ->transform(CLI::IsMember(methods, CLI::ignore_case));
  group
      .add("--format", "NAME", flags.format_words,
           "grm-bin [default], sparse: GCTA's; kin0 [default for king]: plink2's table; npy; csv;\n"
           "triplets: row, column and value, for BLUPF90 and ASReml;\n"
           "rel, king: plink2's matrices, with triangle or square and text, bin or bin4")
      ->delimiter(',');
  group.add_number("--cutoff", "T", flags.cutoff, "The minimum value that sparse [0.05] and kin0 [all] keep");
  group.add_between("--ridge", "R", flags.ridge, 0, 1e9, "Add R to the diagonal");
  group.add_flag("--inverse", flags.inverts, "Write the inverse instead, as PREFIX.inv.*");
  CLI::Option* const x = group.add_flag("--xchr", flags.input.filters.x_only, "GCTA's matrix of the X chromosome");
  group
      .add_count("--dc", "0|1", flags.compensation, 0, 1,
                 "No or full dosage compensation [equal variance in both sexes]")
      ->needs(x);
  group
      .add_flag("--loco", flags.leaves_one_out,
                "For each chromosome, write the matrix of the others as PREFIX.loco.CHR.*")
      ->excludes(x);
}

void declare_batch(FlagGroup const& group, GrmFlags& flags) {
  add_memory_flags(group, flags.device);
  group.add_flag("--dry-run", flags.dry_run, "Print the plan, the memory and the size of the output, and stop");
  group.add_sharing(flags.batch, "rows");
  group.add_checkpoints(flags.batch);
}

void declare_tuning(FlagGroup const& group, GrmFlags& flags) {
  add_kernel_flag(group, flags.device);
  group.add("--streams", "N", flags.device.streams, "Chunks of variants in flight on the GPU [4]");
  group.add("--shape", "SHAPE", flags.tuning.shape, "Block and warp tile of wmma and mma; bitkin info lists them");
  group.add_flag("--naive", flags.tuning.naive, "Run wmma or mma without pipelining");
  group.add("--tile", "N", flags.tuning.tile, "Samples along an output tile's side, a multiple of 256 [2048]");
}

}  // namespace

GrmMethod GrmFlags::method() const { return methods.at(method_name); }

io::GrmFileFormat GrmFlags::format() const {
  std::vector<std::string> words = format_words;
  for (std::string& word : words) word = io::lower_case(word);
  io::GrmFileFormat result =
      take_word(words, formats).value_or(method() == GrmMethod::king ? GrmFormat::kin0 : GrmFormat::grm_bin);
  if (result.is_plink2_matrix()) {
    result.encoding = take_word(words, encodings).value_or(io::Encoding::text);
    // plink2's defaults.
    result.layout = take_word(words, layouts)
                        .value_or(result.encoding == io::Encoding::text ? GrmLayout::triangle : GrmLayout::square);
  }
  if (!words.empty()) {
    throw InputError(
        "--format: did not expect {}; choose grm-bin, sparse, kin0, npy, csv or triplets, or rel or king with triangle "
        "or square and text, bin or bin4",
        io::quoted_text(words.front()));
  }
  result.cutoff = cutoff;
  result.ridge = ridge;
  result.is_inverse = inverts;
  io::check_format(result, method(), batch.part);
  return result;
}

std::string GrmFlags::format_name() const {
  io::GrmFileFormat const chosen = format();
  std::string name = name_in(formats, chosen.format);
  if (!chosen.is_plink2_matrix()) return name;
  return fmt::format("{} {} {}", name, name_in(layouts, chosen.layout), name_in(encodings, chosen.encoding));
}

GrmOptions GrmFlags::options(CommonFlags const& common) const {
  if (input.filters.x_only && method_name != "gcta") throw InputError("--xchr needs --method gcta");
  if (leaves_one_out && (is_dominance() || method() == GrmMethod::king))
    throw InputError("--loco does not go with --method {}", method_name);
  if (inverts && is_derived()) throw InputError("--inverse does not go with --xchr, --loco or --method dominance");
  GrmOptions result = tuning;
  result.method = method();
  // A search for pairs has its own survey, without the lowest entry if that saves time.
  result.survey = !format().lists_pairs();
  result.panel_seconds = batch.checkpoint_every;
  static_cast<DeviceOptions&>(result) = device.options(common);
  return result;
}

void declare(CLI::App& parser, GrmFlags& flags) {
  add_input_flags(parser, flags.input);
  declare_result({parser, "Result"}, flags);
  declare_batch({parser, "Batch jobs"}, flags);
  declare_tuning({parser, "Tuning, which never changes the result"}, flags);
  parser.footer(
      "Examples:\n  bitkin grm --bfile cohort --out cohort\n"
      "  bitkin grm --mbfile chromosomes.txt --autosome --maf 0.01 --format sparse --out cohort\n"
      "  bitkin grm --vcf cohort.vcf.gz --method king --cutoff 0.0442 --out relatives\n"
      "  bitkin grm --bgen chr*.bgen ref-first --sample cohort.sample --maf 0.01 --out imputed\n"
      "  bitkin grm --table lines.csv --method vanraden --format csv --out kinship\n"
      "  bitkin grm --bfile cattle --cow --method plink --format rel square bin4 --device gpu --out cattle\n"
      "  mpirun -n 8 --bind-to none bitkin grm --bfile biobank --memory 16000 --resume --out biobank");
}

}  // namespace bitkin::app
