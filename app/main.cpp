#include "command.hpp"
#include "kokkos_side.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/version.hpp>

#include <CLI/CLI.hpp>

#include <csignal>
#include <iostream>

namespace bitkin::app {
namespace {

void add_common_flags(CLI::App& parser, CommonFlags& flags) {
  auto const check_device = [](std::string const& text) {
    bool const is_index =
        !text.empty() && text.size() <= 4 && text.find_first_not_of("0123456789") == std::string::npos;
    return is_index || text == "auto" || text == "cpu" || text == "gpu" ? ""
                                                                        : "expected auto, cpu, gpu or a GPU's index";
  };
  parser
      .add_option("--device", flags.device,
                  "auto (a GPU if there is one), cpu, gpu (never falls back) or a GPU's index")
      ->type_name("DEVICE")
      ->check(check_device);
  parser.add_option("--threads", flags.threads, "Host threads [all]")
      ->type_name("N")
      ->transform(without_leading_zeros)
      ->check(CLI::Range(1, 4096).description(""));
  parser.add_flag("--quiet", flags.quiet, "Print only warnings and errors");
}

/// So that the logged command can be pasted into a shell.
std::string shell_word(std::string const& word) {
  auto const is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_./=,:+").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string text = "'";
  for (char const c : word) text += c == '\'' ? "'\\''" : std::string(1, c);
  return text + "'";
}

int run(std::vector<std::string> const& words) {
  CLI::App app("Genomic relationship matrices on 1-bit tensor cores.", "bitkin");
  app.set_version_flag("--version", concat("bitkin ", version));
  app.require_subcommand(0, 1);
  app.footer(
      "Kokkos's own flags (--kokkos-...) are passed on.\n\nExamples:\n  bitkin info\n"
      "  bitkin grm --bfile cohort --out cohort\n  bitkin spmv matrix.mtx\n"
      "  bitkin drift --organisms 1000 --generations 500 --out drift.tsv\n"
      "  bitkin simulate --samples 1000 --variants 20000 --generations 10 --out sim\n  bitkin grm --help");
  CommonFlags flags;
  std::vector<Subcommand> const subcommands{add_grm(app), add_spmv(app), add_drift(app), add_simulate(app),
                                            add_info(app)};
  for (Subcommand const& subcommand : subcommands) add_common_flags(*subcommand.parser, flags);

  std::vector<char const*> own;
  std::vector<std::string> for_kokkos{"bitkin"};
  for (std::string const& word : words) {
    flags.command_line += (own.empty() ? "" : " ") + shell_word(word);
    word.rfind("--kokkos-", 0) == 0 ? for_kokkos.push_back(word) : own.push_back(word.c_str());
  }
  try {
    app.parse(static_cast<int>(own.size()), own.data());
  } catch (CLI::ParseError const& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw InputError(concat(error.what(), "; see --help"));
  }
  for (Subcommand const& subcommand : subcommands) {
    if (!subcommand.parser->parsed()) continue;
    with_kokkos(for_kokkos, flags, [&] { subcommand.run(flags); });
    return 0;
  }
  throw InputError("name a subcommand, grm, spmv, drift, simulate or info; see --help");
}

int report(char const* message, int status) {
  std::cerr << "bitkin: error: " << message << '\n';
  return status;
}

}  // namespace
}  // namespace bitkin::app

int main(int argc, char** argv) {
  using bitkin::app::report;
  // A file-size limit or a closed pipe should fail the write, not kill the run.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return bitkin::app::run({argv, argv + argc});
  } catch (bitkin::InputError const& error) {
    return report(error.what(), 2);
  } catch (std::bad_alloc const&) {
    return report("out of host memory", 1);
  } catch (std::exception const& error) {
    return report(error.what(), 1);
  }
}
