#include "app/batch/shared_output.hpp"
#include "app/cli/kokkos_runtime.hpp"
#include "app/drift/flags.hpp"
#include "io/simulation/drift_table.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <CLI/CLI.hpp>

namespace bitkin::app {
namespace {

void report_summary(Reporter& reporter, DriftOptions const& options, DriftSummary const& summary) {
  bool const several = options.replicates > 1;
  auto const [aa, ab, bb] = summary.mean_counts;
  reporter.note("{0} at generation {1}: AA {2:.{5}f}, AB {3:.{5}f}, BB {4:.{5}f}.", several ? "Mean counts" : "Counts",
                options.generations, aa, ab, bb, several ? 2 : 0);
  bool const is_neutral = options.fitness[0] == options.fitness[1] && options.fitness[1] == options.fitness[2];
  reporter.note("Heterozygosity (2pq): {:g}{}; expected{}{:g}.", summary.heterozygosity,
                several ? fmt::format(" with a standard error of {:.2g}", summary.standard_error) : "",
                is_neutral ? " " : " without selection ", neutral_heterozygosity(options));
  auto const replicates = static_cast<double>(options.replicates);
  auto const with_percent = [&](Index count) {
    return fmt::format("{} ({:.4g}%)", count, 100 * static_cast<double>(count) / replicates);
  };
  reporter.note("Of {}{}, A is fixed in {} and lost in {}.", options.replicates, several ? " replicates" : " replicate",
                with_percent(summary.fixed), with_percent(summary.lost));
  if (summary.extinct > 0)
    reporter.warn(with_percent(summary.extinct) + " died out, since no parent had any fitness; their counts are 0.");
}

void report_rate(Reporter& reporter, DriftOptions const& options, double seconds) {
  bool const by_counts = options.engine == DriftEngine::counts;
  double const work = by_counts ? static_cast<double>(options.replicates) * static_cast<double>(options.generations)
                                : count_matings(options);
  reporter.note("Rate, with writing: {:.3g}{} a second.", work / seconds,
                by_counts ? " replicate-generations" : " matings");
}

void report_start(Reporter& reporter, DriftFlags const& flags, DriftOptions const& options, std::string const& device) {
  GenotypeCounts const start = starting_counts(options);
  reporter.note("Drift of {} organisms from AA {}, AB {}, BB {} with cloning {:g}, by {}, on {}.", options.organisms,
                start.aa, start.ab, start.bb, options.cloning, flags.engine, device);
  reporter.note("Seed: {}", options.seed);
  if (!options.schedule.empty() && options.schedule.back().generation > options.generations)
    reporter.warn("--schedule goes on past the last generation, {}.", options.generations);
  reporter.end_stage("starting");
}

std::string packed_state(DriftState const& state) {
  if (state.replicates.size() == 0) return "";
  return io::packed(state.replicates, state.generation, state.latest, state.records, state.rows);
}

DriftState unpacked_state(std::string_view bytes) {
  DriftState state;
  io::Unpacker{bytes}(state.replicates, state.generation, state.latest, state.records, state.rows);
  return state;
}

DriftTotals totals_of(WorkRange const& range) {
  DriftTotals totals;
  if (!range.summary.empty()) io::Unpacker{range.summary}(totals);
  return totals;
}

/// Runs the replicates of one --parallel part, and writes their table.
class DriftRun {
 public:
  DriftRun(BatchJob& job, Reporter& reporter, CommonFlags const& common, DriftOptions options, io::Part part)
      : job_(job),
        reporter_(reporter),
        common_(common),
        options_(std::move(options)),
        part_(part),
        replicates_{0, options_.replicates} {
    if (part.count == 0) return;
    replicates_ = {io::share_of(options_.replicates, part.number - 1, part.count),
                   io::share_of(options_.replicates, part.number, part.count)};
  }

  void to_standard_output() {
    print(header());
    if (replicates_.size() == 0) return report({});
    DriftOptions options = options_of(replicates_);
    options.progress = [&](double share) { reporter_.progress(share); };
    report(drift(named_space(common_), options,
                 [&](DriftRows const& rows) { io::write_drift_rows(rows, print, options.threads); }));
  }

  OutputLayout layout(std::string const& path) const {
    double const bytes =
        io::likely_drift_table_bytes(replicates_, options_.generations, options_.every, options_.organisms);
    return {
        {{path + part_.suffix(), io::PlannedFile::growing, bytes, header()}}, {}, {}, "write fewer rows with --every"};
  }

  void to_file(std::string const& path) {
    auto const within = [](std::string const& state, Range some) {
      return packed_state(unpacked_state(state).within(some));
    };
    SharedOutput shared(job_, reporter_,
                        {replicates_, [](Index count) { return static_cast<double>(count); }, 1, within}, layout(path));
    shared.for_each_work_range([&](WorkRange& range, std::vector<io::OutputFile*> const& files) {
      while (range.left().size() > 0) advance(shared, range, *files[0]);
    });
    DriftTotals totals;
    for (WorkRange const& range : shared.join()) totals.add(totals_of(range));
    report(totals.summary());
    reporter_.note("Table format: {}", io::drift_table_format);
    job_.commit(reporter_, shared.files());
  }

 private:
  std::string header() const { return std::string(part_.is_first() ? io::drift_table_header : ""); }

  DriftOptions options_of(Range replicates) const {
    DriftOptions options = options_;
    options.first_replicate = replicates.begin;
    options.replicates = replicates.size();
    return options;
  }

  /// Finishes the replicates that a checkpoint left in progress if there are any, and otherwise the rest of the range.
  void advance(SharedOutput& shared, WorkRange& range, io::OutputFile& table) {
    std::optional<DriftState> resumed;
    if (!range.under_way.empty()) resumed = unpacked_state(range.under_way);
    Range const replicates = resumed ? resumed->replicates : range.left();
    DriftOptions options = options_of(replicates);
    options.resumed = std::move(resumed);
    // The first rank gathers every rank's buffered rows for a checkpoint, so the ranks split the buffer's size.
    options.buffered_rows = max(options.buffered_rows / job_.ranks().count(), Index{1} << 18);
    options.progress = [&](double share) { reporter_.progress(shared.share_done(replicates, share)); };
    options.wants_state = [&] { return job_.supervisor().wants_snapshot(); };
    options.on_state = [&](DriftState const& state) {
      range.under_way = packed_state(state);
      shared.take_snapshot();
    };
    DriftTotals totals = totals_of(range);
    drift(named_space(common_), options, [&](DriftRows const& rows) {
      io::write_drift_rows(
          rows, [&](std::string_view text) { table.append(text); }, options.threads);
      if (!rows.reach_the_end()) return;
      totals.add(rows);
      range.done.end = rows.replicates.end;
      range.summary = io::packed(totals);
      range.under_way.clear();
      shared.take_snapshot();
    });
  }

  void report(DriftSummary const& summary) {
    reporter_.end_stage("simulating and writing");
    if (replicates_.size() == 0) return reporter_.note("This part has no replicates.");
    if (part_.count > 0) reporter_.note("This part has replicates {} to {}.", replicates_.begin, replicates_.end - 1);
    DriftOptions const options = options_of(replicates_);
    report_summary(reporter_, options, summary);
    // Extinction or resuming skips some of the work, which would inflate the rate.
    if (summary.extinct == 0 && !job_.is_resumed())
      report_rate(reporter_, options, reporter_.seconds_in_all() - began_);
  }

  BatchJob& job_;
  Reporter& reporter_;
  CommonFlags const& common_;
  DriftOptions options_;
  io::Part part_;
  Range replicates_;
  double began_ = reporter_.seconds_in_all();
};

void run_drift(BatchJob& job, CLI::App const& parser, DriftFlags const& flags, CommonFlags const& common) {
  Reporter reporter(common);
  DriftOptions options = flags.options;
  options.engine = flags.engine == "counts" ? DriftEngine::counts : DriftEngine::individuals;
  options.threads = common.threads;
  if (options.start && parser.count("--organisms") == 0) options.organisms = options.start->total();
  check_drift_options(options);
  std::string const device = describe_device(common, host_threads(common.threads));
  bool const has_seed = parser.count("--seed") > 0;
  if (flags.batch.part.count > 0 && !has_seed) throw InputError("--parallel needs a --seed, the same for all parts");

  bool const has_file = flags.out != "-";
  if (has_file) {
    job.open(reporter, flags.out, flags.batch, common);
    if (!has_seed) options.seed = job.common_seed(options.seed);
  } else {
    if (job.ranks().count() > 1 || flags.batch.resume || parser.count("--checkpoint-every") > 0)
      throw InputError("checkpoints and MPI ranks need a file to write to; name one with --out");
    job.supervisor().save_every(0);
    if (common.quiet && !has_seed) reporter.warn("the seed drawn is {}.", options.seed);
  }
  DriftRun run(job, reporter, common, options, flags.batch.part);
  if (has_file) {
    auto const settings = [&] { return settings_of(options, runs_on_host(common)); };
    if (!job.begin(reporter, run.layout(flags.out).results(flags.batch.part), settings)) return;
    job.describe();
  }
  report_start(
      reporter, flags, options,
      job.ranks().count() > 1 ? fmt::format("{} ranks, the first on {}", job.ranks().count(), device) : device);
  has_file ? run.to_file(flags.out) : run.to_standard_output();
}

}  // namespace

Subcommand add_drift(CLI::App& app, BatchJob& job) {
  auto const flags = std::make_shared<DriftFlags>();
  CLI::App* const parser = app.add_subcommand("drift", "Simulate genetic drift at one locus");
  declare(*parser, *flags);
  return {parser, Subcommand::Kind::batch_job_with_mpi,
          [&job, parser, flags](CommonFlags const& common) { run_drift(job, *parser, *flags, common); }};
}

}  // namespace bitkin::app
