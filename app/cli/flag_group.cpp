#include "app/cli/flag_group.hpp"

#include "io/text/lines.hpp"

#include <bitkin/io/detail/chromosome_codes.hpp>

#include <charconv>
#include <filesystem>
#include <random>

namespace bitkin::app {
namespace {

std::string check_output_prefix(std::string const& prefix) {
  return prefix.empty() || prefix.back() == '/' ? "expected a prefix for file names, such as results/cohort" : "";
}

}  // namespace

std::function<std::string(std::string const&)> prefix_check(std::vector<std::string> extensions) {
  return [extensions = std::move(extensions)](std::string const& prefix) -> std::string {
    if (prefix.empty()) return "the prefix is empty";
    for (std::string const& extension : extensions) {
      std::size_t const stem = prefix.size() - std::min(extension.size(), prefix.size());
      if (std::error_code ignored;
          stem > 0 && prefix.substr(stem) == extension && !std::filesystem::exists(prefix + extensions.back(), ignored))
        return "give the prefix without its extension, " + prefix.substr(0, stem);
    }
    return "";
  };
}

double number_from(std::string_view text) {
  std::optional<double> const number = io::number_in(text);
  if (!number) throw InputError(io::quoted_text(text) + " is not a number");
  return *number;
}

double number_between(std::string_view text, double min_value, double max_value) {
  double const number = number_from(text);
  if (number < min_value || number > max_value)
    throw InputError("{} is not from {:.16g} to {:.16g}", io::quoted_text(text), min_value, max_value);
  return number;
}

Index count_between(std::string_view text, Index min_value, Index max_value) {
  double const number = number_between(text, static_cast<double>(min_value), static_cast<double>(max_value));
  if (number != std::floor(number)) throw InputError(io::quoted_text(text) + " is not a whole number");
  return static_cast<Index>(number);
}

std::vector<std::string> items_of(std::string const& text, char separator, std::size_t count, char const* expected) {
  std::vector<std::string> items = CLI::detail::split(text, separator);
  if (count != 0 && items.size() != count) throw InputError("expected {}, not {}", expected, io::quoted_text(text));
  for (std::string& item : items) CLI::detail::trim(item);
  return items;
}

CLI::Option* FlagGroup::add_text(char const* name, char const* value_name,
                                 std::function<void(std::string const&)> const& read, std::string const& help) const {
  auto const set = [name, read](CLI::results_t const& words) {
    try {
      read(words.front());
    } catch (InputError const& error) {
      throw CLI::ValidationError(name, error.what());
    }
    return true;
  };
  return parser.add_option(name, set, help)->type_name(value_name)->group(title);
}

CLI::Option* FlagGroup::add_number(char const* name, char const* value_name, std::optional<double>& value,
                                   std::string const& help, char const* implicit_value) const {
  CLI::Option* const option = add_text(
      name, value_name, [&value](std::string const& text) { value = number_from(text); }, help);
  return implicit_value == nullptr ? option : option->expected(0, 1)->default_str(implicit_value);
}

CLI::Option* FlagGroup::add_between(char const* name, char const* value_name, double& value, double min_value,
                                    double max_value, std::string const& help) const {
  auto const read = [=, &value](std::string const& text) { value = number_between(text, min_value, max_value); };
  return add_text(name, value_name, read, help);
}

CLI::Option* FlagGroup::add_count(char const* name, char const* value_name, Index& value, Index min_value,
                                  Index max_value, std::string const& help) const {
  auto const read = [=, &value](std::string const& text) { value = count_between(text, min_value, max_value); };
  return add_text(name, value_name, read, help);
}

CLI::Option* FlagGroup::add_flag(char const* name, bool& value, char const* help) const {
  return parser.add_flag(name, value, help)->group(title);
}

CLI::Option* FlagGroup::add_bfile(std::string& prefix, char const* help) const {
  return add("--bfile", "PREFIX", prefix, help)->check(prefix_check({".bed", ".bim", ".fam"}));
}

CLI::Option* FlagGroup::add_output_prefix(std::string& prefix, char const* help) const {
  return add("--out", "PREFIX", prefix, help)->required()->check(check_output_prefix);
}

void FlagGroup::add_species(int& autosomes) const {
  std::vector<CLI::Option*> species{
      add("--chr-set,--autosome-num", "N", autosomes,
          "The species' autosomes; N+1, N+2 and N+4 are then X, Y and MT [the data decides]")
          ->check(CLI::Range(1, io::max_autosomes).description(""))};
  for (auto const& [name, count] : {std::pair{"--cow", 29},
                                    {"--dog", 38},
                                    {"--horse", 31},
                                    {"--human", 22},
                                    {"--mouse", 19},
                                    {"--rice", 12},
                                    {"--sheep", 26}}) {
    auto const choose = [&autosomes, chosen = count] { autosomes = chosen; };
    species.push_back(parser.add_flag_callback(name, choose, fmt::format("--chr-set {}", count))->group(title));
  }
  parser.parse_complete_callback([species] {
    if (std::count_if(species.begin(), species.end(), [](CLI::Option* flag) { return flag->count() > 0; }) > 1) {
      throw CLI::ValidationError("give only one of --chr-set and the species flags");
    }
  });
  // Accepted for the sake of scripts written for plink2. Named contigs are always allowed.
  parser.add_flag("--allow-extra-chr")->group("");
}

CLI::Option* FlagGroup::add_seed(std::uint64_t& seed) const {
  std::random_device source;
  seed = std::uniform_int_distribution<std::uint64_t>()(source);
  return add_seed(seed, "Random seed [drawn, and logged]");
}

CLI::Option* FlagGroup::add_seed(std::uint64_t& seed, char const* help) const {
  auto const read = [&seed](std::string const& text) {
    auto const [end, fault] = std::from_chars(text.data(), text.data() + text.size(), seed);
    if (fault != std::errc() || end != text.data() + text.size())
      throw InputError(io::quoted_text(text) + " is not a whole number from 0 to 2^64 - 1");
  };
  return add_text("--seed", "S", read, help);
}

void FlagGroup::add_sharing(BatchFlags& flags, char const* items) const {
  auto const read = [&part = flags.part](CLI::results_t const& words) {
    try {
      part.count = count_between(words.back(), 1, 1'000'000'000);
      part.number = count_between(words.front(), 1, part.count);
    } catch (InputError const& error) {
      throw CLI::ValidationError("--parallel", error.what());
    }
    return true;
  };
  parser.add_option("--parallel", read, fmt::format("Only part k of K of the {}, in files that end in .k", items))
      ->type_size(2)
      ->type_name("k K")
      ->group(title);
  add_no_mpi();
}

void FlagGroup::add_no_mpi() const {
  // start_supervisor reads this flag before parsing.
  parser.add_flag("--no-mpi", "Under mpirun or srun, run alone and not as one of the ranks")
      ->disable_flag_override()
      ->group(title);
}

void FlagGroup::add_checkpoints(BatchFlags& flags) const {
  add_between("--checkpoint-every", "S", flags.checkpoint_every, 0.001, 1e9,
              "Seconds between checkpoints [600]; SIGTERM and SIGUSR1 make one, and exit with 75");
  add_flag("--resume", flags.resume,
           "Go on from the checkpoint, if there is one, and leave finished results as they are");
  add_no_sync(flags.no_sync);
}

void FlagGroup::add_no_sync(bool& no_sync) const {
  add_flag("--no-sync", no_sync, "Do not wait for the disk; a crash of the node may then damage the files");
}

}  // namespace bitkin::app
