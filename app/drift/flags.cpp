#include "app/drift/flags.hpp"

#include "app/batch/batch_job.hpp"
#include "app/cli/flag_group.hpp"
#include "io/files/checksum.hpp"
#include "io/text/lines.hpp"

namespace bitkin::app {
namespace {

void declare_model(FlagGroup const& group, DriftOptions& options) {
  group.add_count("--organisms", "N", options.organisms, 1, drift_max_organisms,
                  "Diploid individuals [2^20, or the sum of --start]");
  group.add_count("--generations", "G", options.generations, 0, drift_max_generations, "[10000]");
  group.add_between("--cloning", "C", options.cloning, 0, 1,
                    "The probability that an offspring is a clone [0.5]; 0 is Wright-Fisher");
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
  group.add_text("--mutation", "U[,V]", read_mutation, "The rates from A to B and from B to A; U alone sets both [0]");
  auto const read_schedule = [&options](std::string const& text) {
    for (std::string const& change : items_of(text, ',', 0, "")) {
      std::vector<std::string> const parts = items_of(change, ':', 2, "a generation and a size, such as 100:50");
      options.schedule.push_back(
          {count_between(parts[0], 1, drift_max_generations), count_between(parts[1], 1, drift_max_organisms)});
    }
  };
  group.add_text("--schedule", "G:N,...", read_schedule, "From generation G on, there are N organisms");
}

void declare_run(FlagGroup const& group, DriftFlags& flags) {
  DriftOptions& options = flags.options;
  group
      .add("--engine", "", flags.engine,
           "individuals [default]: draws every mating; counts: two binomials per generation")
      ->transform(CLI::IsMember({"individuals", "counts"}, CLI::ignore_case));
  group.add_count("--replicates", "R", options.replicates, 1, drift_max_replicates, "Independent populations [1]");
  group.add_seed(options.seed);
  group.add("--out", "FILE", flags.out, "Write the table to FILE, and FILE.log [standard output]")
      ->check(check_file_name);
  group.add_count("--every", "K", options.every, 1, drift_max_generations,
                  "Write generation 0, each K-th and the last [1]");
}

}  // namespace

void declare(CLI::App& parser, DriftFlags& flags) {
  declare_model({parser, "Model"}, flags.options);
  declare_run({parser, "Run"}, flags);
  FlagGroup const batch{parser, "Batch jobs"};
  batch.add_sharing(flags.batch, "replicates");
  batch.add_checkpoints(flags.batch);
  parser.footer(
      "Examples:\n  bitkin drift --organisms 1000 --generations 500 --replicates 20 --out drift.tsv\n"
      "  bitkin drift --engine counts --start 0,1,9999 --fitness 1.02,1.01,1 --cloning 0 \\\n"
      "               --replicates 1e6 --generations 5000 --every 5000 --out sweeps.tsv\n"
      "  bitkin drift --organisms 1e5 --generations 300 --schedule 100:50,120:1e5 --mutation 1e-6 --seed 1");
}

io::Settings settings_of(DriftOptions const& options, bool on_host) {
  bool const by_counts = options.engine == DriftEngine::counts;
  auto const [aa, ab, bb] = starting_counts(options);
  auto const [of_aa, of_ab, of_bb] = options.fitness;
  return {{"the subcommand", "drift"},
          {"--engine", by_counts ? "counts" : "individuals"},
          {"--organisms", std::to_string(options.organisms)},
          {"--generations", std::to_string(options.generations)},
          {"--cloning", io::exact_text(options.cloning)},
          {"--start", fmt::format("{},{},{}", aa, ab, bb)},
          {"--fitness", fmt::format("{},{},{}", io::exact_text(of_aa), io::exact_text(of_ab), io::exact_text(of_bb))},
          {"--mutation", fmt::format("{},{}", io::exact_text(options.a_to_b), io::exact_text(options.b_to_a))},
          {"--schedule", checksum_text(io::checksum_of(io::packed(options.schedule)))},
          {"--replicates", std::to_string(options.replicates)},
          {"--seed", std::to_string(options.seed)},
          {"--every", std::to_string(options.every)},
          // A GPU's logarithms may round differently.
          {"--device", !by_counts ? "any"
                       : on_host  ? "cpu"
                                  : "gpu"}};
}

}  // namespace bitkin::app
