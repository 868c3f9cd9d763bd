#include "flag_group.hpp"
#include "kokkos_side.hpp"
#include "reporter.hpp"
#include "signals.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/core/host_tiles.hpp>
#include <bitkin/io/drift_table.hpp>

#include <cstring>
#include <filesystem>

namespace bitkin::app {
namespace {

struct DriftFlags {
  DriftOptions options;
  std::string engine = "individuals";
  std::string out = "-";
};

void declare_model(Group const& group, DriftOptions& options) {
  group.add_count("--organisms", "N", options.organisms, 1, drift_max_organisms,
                  "Diploids [2^20, or the sum of --start]");
  group.add_count("--generations", "G", options.generations, 0, drift_max_generations, "[10000]");
  group.add_between("--cloning", "C", options.cloning, 0, 1,
                    "The chance that an offspring is a clone [0.5]; 0 is Wright-Fisher");
  auto const read_start = [&options](std::string const& text) {
    std::vector<std::string> const items = items_of(text, ',', 3, "three counts, such as 25,50,25");
    auto const count = [&](int k) { return count_between(items[k], 0, drift_max_organisms); };
    options.start = {count(0), count(1), count(2)};
  };
  group.add_text("--start", "AA,AB,BB", read_start, "The counts of generation 0 [a quarter, a half, a quarter]");
  auto const read_fitness = [&options](std::string const& text) {
    std::vector<std::string> const items = items_of(text, ',', 3, "three numbers, such as 1,0.99,0.98");
    std::transform(items.begin(), items.end(), options.fitness.begin(), number_from);
  };
  group.add_text("--fitness", "AA,AB,BB", read_fitness, "Parents are chosen in proportion to these [1,1,1]");
  auto const read_mutation = [&options](std::string const& text) {
    std::vector<std::string> const items =
        items_of(text, ',', text.find(',') == std::string::npos ? 1 : 2, "one rate or two");
    options.a_to_b = number_between(items.front(), 0, 1);
    options.b_to_a = number_between(items.back(), 0, 1);
  };
  group.add_text("--mutation", "U[,V]", read_mutation, "The rates from A to B and from B to A; one serves both [0]");
  auto const read_schedule = [&options](std::string const& text) {
    for (std::string const& change : items_of(text, ',', 0, "")) {
      std::vector<std::string> const parts = items_of(change, ':', 2, "a generation and a size, such as 100:50");
      options.schedule.push_back(
          {count_between(parts[0], 1, drift_max_generations), count_between(parts[1], 1, drift_max_organisms)});
    }
  };
  group.add_text("--schedule", "G:N,...", read_schedule, "From generation G on, there are N organisms");
}

void declare_run(Group const& group, DriftFlags& flags) {
  DriftOptions& options = flags.options;
  group
      .add("--engine", "", flags.engine,
           "individuals [default]: draws every mating; counts: two binomials a generation")
      ->transform(CLI::IsMember({"individuals", "counts"}, CLI::ignore_case));
  group.add_count("--replicates", "R", options.replicates, 1, drift_max_replicates, "Independent populations [1]");
  group.add_seed(options.seed);
  group.add("--out", "FILE", flags.out, "Write the table to FILE, and FILE.log [standard output]")
      ->check(check_file_name);
  group.add_count("--every", "K", options.every, 1, drift_max_generations,
                  "Write generation 0, each K-th and the last [1]");
}

void require_disk_space(io::OutputFile const& table, DriftOptions const& options) {
  constexpr double least_row_bytes = 10;
  double const rows =
      static_cast<double>(options.replicates) * static_cast<double>(ceil_div(options.generations, options.every) + 1);
  std::error_code unknown;
  std::filesystem::space_info const disk = std::filesystem::space(table.temporary_path(), unknown);
  if (unknown || disk.capacity == 0 || rows * least_row_bytes <= static_cast<double>(disk.available)) return;
  throw Error(concat("cannot write ", table.path(), ": its ", std::setprecision(3), rows, " rows take over ",
                     rows * least_row_bytes / 1e9, " GB, and the disk has ", static_cast<double>(disk.available) / 1e9,
                     " GB free; write fewer with --every"));
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw Error(concat("cannot write to standard output: ", std::strerror(errno)));
}

void report_summary(Reporter& reporter, DriftOptions const& options, DriftSummary const& summary, double seconds) {
  bool const several = options.replicates > 1;
  auto const [aa, ab, bb] = summary.mean_counts;
  reporter.note(concat(several ? "Mean counts" : "Counts", " at generation ", options.generations, ": ", std::fixed,
                       std::setprecision(several ? 2 : 0), "AA ", aa, ", AB ", ab, ", BB ", bb, '.'));
  bool const is_neutral = options.fitness[0] == options.fitness[1] && options.fitness[1] == options.fitness[2];
  reporter.note(
      concat("Heterozygosity (2pq): ", summary.heterozygosity,
             several ? concat(" with a standard error of ", std::setprecision(2), summary.standard_error) : "",
             "; expected", is_neutral ? " " : " without selection ", neutral_heterozygosity(options), '.'));
  auto const replicates = static_cast<double>(options.replicates);
  auto const share = [&](Index count) {
    return concat(count, " (", std::setprecision(4), 100 * static_cast<double>(count) / replicates, "%)");
  };
  reporter.note(concat("Of ", options.replicates, several ? " replicates" : " replicate", ", A is fixed in ",
                       share(summary.fixed), " and lost in ", share(summary.lost), '.'));
  if (summary.extinct > 0)
    reporter.warn(share(summary.extinct) + " died out, since no parent had any fitness; their counts are 0.");
  bool const by_counts = options.engine == DriftEngine::counts;
  double const work = by_counts ? replicates * static_cast<double>(options.generations) : count_matings(options);
  // Nobody mates in a population that has died out.
  if (summary.extinct == 0) {
    reporter.note(concat("Rate, with writing: ", std::setprecision(3), work / seconds,
                         by_counts ? " replicate-generations" : " matings", " a second."));
  }
}

void run_drift(CLI::App const& parser, DriftFlags const& flags, CommonFlags const& common) {
  Reporter reporter(common);
  DriftOptions options = flags.options;
  options.engine = flags.engine == "counts" ? DriftEngine::counts : DriftEngine::individuals;
  options.threads = common.threads;
  if (options.start && parser.count("--organisms") == 0) options.organisms = options.start->total();
  check_drift_options(options);
  std::string const device = describe_device(common, host_threads(common.threads));

  defer_signals();
  io::OutputFiles files;
  io::OutputFile* const table = flags.out == "-" ? nullptr : &files.add(flags.out);
  io::OutputFile* const log = table == nullptr ? nullptr : &files.add(flags.out + ".log");
  remove_on_signal(files);
  if (table != nullptr) require_disk_space(*table, options);

  GenotypeCounts const start = starting_counts(options);
  reporter.note(concat("Drift of ", options.organisms, " organisms from AA ", start.aa, ", AB ", start.ab, ", BB ",
                       start.bb, " with cloning ", options.cloning, ", by ", flags.engine, ", on ", device, '.'));
  if (common.quiet && log == nullptr && parser.count("--seed") == 0)
    reporter.warn(concat("the seed drawn is ", options.seed, '.'));
  reporter.note(concat("Seed: ", options.seed));
  if (!options.schedule.empty() && options.schedule.back().generation > options.generations)
    reporter.warn(concat("--schedule goes on past the last generation, ", options.generations, '.'));
  reporter.end_stage("starting");

  double const began = reporter.seconds_in_all();
  auto const write = [&](std::string_view text) { table != nullptr ? table->append(text) : print(text); };
  write(io::drift_table_header);
  options.progress = [&](double share) { reporter.progress(share); };
  DriftSummary const summary =
      drift_on(common, options, [&](DriftRows const& rows) { io::write_drift_rows(rows, write, options.threads); });
  reporter.end_stage("simulating and writing");
  report_summary(reporter, options, summary, reporter.seconds_in_all() - began);
  if (log == nullptr) return;
  reporter.note(concat("Table format: ", io::drift_table_format));
  commit_with_log(reporter, files, *log);
}

}  // namespace

Subcommand add_drift(CLI::App& app) {
  auto const flags = std::make_shared<DriftFlags>();
  CLI::App* const parser = app.add_subcommand("drift", "Simulate genetic drift at one locus");
  declare_model({*parser, "Model"}, flags->options);
  declare_run({*parser, "Run"}, *flags);
  parser->footer(
      "Examples:\n  bitkin drift --organisms 1000 --generations 500 --replicates 20 --out drift.tsv\n"
      "  bitkin drift --engine counts --start 0,1,9999 --fitness 1.02,1.01,1 --cloning 0 \\\n"
      "               --replicates 1e6 --generations 5000 --every 5000 --out sweeps.tsv\n"
      "  bitkin drift --organisms 1e5 --generations 300 --schedule 100:50,120:1e5 --mutation 1e-6 --seed 1");
  return {parser, [parser, flags](CommonFlags const& common) { run_drift(*parser, *flags, common); }};
}

}  // namespace bitkin::app
