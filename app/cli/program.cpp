#include "app/batch/batch_job.hpp"
#include "app/batch/resources.hpp"
#include "app/cli/kokkos_runtime.hpp"
#include "io/text/lines.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/version.hpp>

#include <CLI/CLI.hpp>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <csignal>

namespace bitkin::app {
namespace {

void add_common_flags(CLI::App& parser, CommonFlags& flags) {
  auto const check_device = [](std::string const& text) {
    bool const is_index = io::is_digits(text) && text.size() <= 4;
    return is_index || text == "auto" || text == "cpu" || text == "gpu" ? ""
                                                                        : "expected auto, cpu, gpu or a GPU's index";
  };
  parser
      .add_option("--device", flags.device,
                  "auto (a GPU if there is one), cpu, gpu (never falls back) or a GPU's index")
      ->type_name("DEVICE")
      ->check(check_device);
  parser.add_option("--threads", flags.threads, "Host threads [all that the job may use]")
      ->type_name("N")
      ->transform(without_leading_zeros)
      ->check(CLI::Range(1, 4096).description(""));
  parser.add_flag("--quiet", flags.quiet, "Print only warnings and errors");
  parser.add_flag("--force", flags.force,
                  "Replace a checkpoint, stale parts of an array, or data that bitkin did not write");
}

/// Quotes a word, so that the logged command can be pasted into a shell.
std::string shell_word(std::string const& word) {
  auto const is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_./=,:+").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string text = "'";
  for (char const c : word) text += c == '\'' ? "'\\''" : std::string(1, c);
  return text + "'";
}

/// Runs before the flags are parsed, so that a usage error is reported once and not by every rank.
void start_supervisor(BatchJob& job, std::vector<Subcommand> const& subcommands,
                      std::vector<std::string> const& words) {
  for (Subcommand const& subcommand : subcommands) {
    if (words.size() < 2 || words[1] != subcommand.parser->get_name() || subcommand.kind == Subcommand::Kind::plain)
      continue;
    job.supervisor().start(subcommand.kind == Subcommand::Kind::batch_job_with_mpi &&
                           std::count(words.begin(), words.end(), "--no-mpi") == 0);
  }
}

void adapt_to_ranks(CommonFlags& flags, Ranks const& ranks, std::vector<std::string> const& for_kokkos) {
  flags.local_rank = ranks.count() > 1 ? ranks.local_number() : -1;
  flags.is_silent = !ranks.is_first();
  auto const sets_threads = [](std::string const& word) { return word.find("threads") != std::string::npos; };
  if (flags.threads == 0 && std::none_of(for_kokkos.begin(), for_kokkos.end(), sets_threads))
    flags.threads = default_threads(ranks);
}

/// Opens /dev/null on closed standard streams; otherwise the next file opened would take the descriptor and receive the
/// messages. Reading standard input or writing standard output still fails, as it would on the closed stream.
void occupy_closed_streams() {
  for (int const stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
  }
}

void run(BatchJob& job, std::vector<AddSubcommand> const& declarations, std::vector<std::string> const& words) {
  CLI::App app("Genomic relationship matrices on 1-bit tensor cores.", "bitkin");
  app.set_version_flag("--version", fmt::format("bitkin {}", version));
  app.require_subcommand(0, 1);
  app.footer(
      "Kokkos's own flags (--kokkos-...) are passed on.\n\nExamples:\n  bitkin info\n"
      "  bitkin grm --bfile cohort --out cohort\n  bitkin pca --vcf cohort.vcf.gz --out cohort\n"
      "  bitkin spmv matrix.mtx\n"
      "  bitkin drift --organisms 1000 --generations 500 --out drift.tsv\n"
      "  bitkin simulate --samples 1000 --variants 20000 --generations 10 --out sim\n  bitkin grm --help");
  CommonFlags flags;
  std::vector<Subcommand> subcommands;
  std::vector<std::string> names;
  for (AddSubcommand const add : declarations) {
    add_common_flags(*subcommands.emplace_back(add(app, job)).parser, flags);
    names.push_back(subcommands.back().parser->get_name());
  }

  std::vector<std::string> own;
  std::vector<std::string> for_kokkos{"bitkin"};
  for (std::string const& word : words) {
    flags.command_line += (own.empty() ? "" : " ") + shell_word(word);
    (io::starts_with(word, "--kokkos-") ? for_kokkos : own).push_back(word);
  }
  start_supervisor(job, subcommands, own);
  try {
    // CLI11 takes the arguments in reverse order, without the program's name.
    app.parse(std::vector(own.rbegin(), own.rend() - 1));
  } catch (CLI::ParseError const& error) {
    if (error.get_exit_code() != 0) throw InputError("{}; see --help", error.what());
    if (job.ranks().is_first()) app.exit(error);
    return;
  }
  adapt_to_ranks(flags, job.ranks(), for_kokkos);
  for (Subcommand const& subcommand : subcommands) {
    if (subcommand.parser->parsed()) return with_kokkos(for_kokkos, flags, [&] { subcommand.run(flags); });
  }
  throw InputError("name a subcommand, one of {}; see --help", fmt::join(names, ", "));
}

}  // namespace

int run_program(int argc, char** argv, std::vector<AddSubcommand> const& subcommands) {
  occupy_closed_streams();
  // A file-size limit or a closed pipe should fail the write, not kill the run.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  BatchJob job;
  try {
    run(job, subcommands, {argv, argv + argc});
    job.supervisor().finish();
  } catch (std::exception const&) {
    job.supervisor().fail(Failure::current());
  }
  return 0;
}

}  // namespace bitkin::app
