#include "benchmarks/drift/trials.hpp"

#include "benchmarks/grm/command_files.hpp"
#include "core/array/buffer.hpp"

#include <bitkin/core/detail/bits.hpp>
#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/worklets/drift.hpp>
#include <bitkin/worklets/genomes.hpp>

#include <numeric>

namespace bitkin::bench {
namespace {

using Trajectory = std::vector<GenotypeCounts>;

constexpr Index chromosomes = 20;
/// The number of generations in one timed run, which ends with a single fence.
constexpr Index genome_repeats = 5;

void require_near(char const* what, double value, double expected, double deviation) {
  if (!(std::fabs(value - expected) <= 5 * deviation)) throw Error("{} is {:g}; expected {:g}", what, value, expected);
}

/// Each generation must be a multinomial draw from the one before.
void check_trajectory(Trajectory const& trajectory, double cloning) {
  double chi_square = 0;
  for (std::size_t generation = 1; generation < trajectory.size(); ++generation) {
    GenotypeCounts const& parents = trajectory[generation - 1];
    auto const size = static_cast<double>(parents.total());
    double const p = static_cast<double>(2 * parents.aa + parents.ab) / (2 * size);
    auto const add = [&](Index observed, Index before, double by_mating) {
      double const expected = cloning * static_cast<double>(before) + (1 - cloning) * size * by_mating;
      chi_square += std::pow(static_cast<double>(observed) - expected, 2) / expected;
    };
    add(trajectory[generation].aa, parents.aa, p * p);
    add(trajectory[generation].ab, parents.ab, 2 * p * (1 - p));
    add(trajectory[generation].bb, parents.bb, (1 - p) * (1 - p));
  }
  auto const degrees = static_cast<double>(2 * (trajectory.size() - 1));
  require_near("the generations' chi-square", chi_square, degrees, std::sqrt(2 * degrees));
}

void run_into(AnySpace const& space, DriftOptions const& options, Trajectory& trajectory) {
  trajectory.clear();
  drift(space, options,
        [&](DriftRows const& rows) { trajectory.insert(trajectory.end(), rows.counts, rows.counts + rows.size()); });
}

/// Counts the strand switches needed to copy `gamete` from the two strands in `parent`, at the sites where they differ.
Index count_switches(std::vector<std::uint32_t> const& gamete, std::vector<std::uint32_t> const& parent) {
  Index switches = 0;
  int strand = -1;
  for (std::size_t word = 0; word < gamete.size(); ++word) {
    std::uint32_t const off_first = gamete[word] ^ parent[word];
    std::uint32_t const differing = parent[word] ^ parent[gamete.size() + word];
    if ((off_first & ~differing) != 0) throw Error("a gamete has an allele that its parent lacks");
    for (std::uint32_t left = differing; left != 0; left &= left - 1) {
      auto const now = static_cast<int>(off_first >> lowest_bit(left) & 1);
      switches += strand >= 0 && now != strand ? 1 : 0;
      strand = now;
    }
  }
  return switches;
}

template <class Space>
void check_a_generation(Space const& space, Population<Space>& population) {
  auto const before = population.haplotypes();
  population.advance(population.size());
  std::vector<Parents> const parents = population.parents();
  Index const words = haplotype_words(population.num_sites());
  std::vector<std::uint32_t> gamete(words);
  std::vector<std::uint32_t> parent(2 * words);
  Index const gametes = min(2 * population.size(), 1000);
  Index switches = 0;
  for (Index k = 0; k < gametes; ++k) {
    Index const row = k * (2 * population.size() - 1) / (gametes - 1);
    Index const from = row % 2 == 0 ? parents[row / 2].father : parents[row / 2].mother;
    detail::download_values(space, gamete.data(), population.haplotypes().data() + row * words, words);
    detail::download_values(space, parent.data(), before.data() + 2 * from * words, 2 * words);
    switches += count_switches(gamete, parent);
  }
  // Each chromosome has one crossover on average, and each boundary half a switch. Homozygous stretches hide a few.
  require_near("the mean number of switches in a gamete", static_cast<double>(switches) / static_cast<double>(gametes),
               1.5 * chromosomes - 0.5, 0.3);
}

template <class Space>
Trial genomes_trial_on(Space const& space, GenomeShape const& shape) {
  auto const population = std::make_shared<Population<Space>>(
      space, GeneticMap::uniform(shape.sites, chromosomes, chromosomes), shape.individuals,
      draw_frequencies(shape.sites, Spectrum::neutral, 0.01, 1), Reproduction{0, 0, 1, shape.threads});
  Trial trial;
  trial.repeats = genome_repeats;
  trial.run = [=] {
    for (Index generation = 0; generation < genome_repeats; ++generation) population->advance(shape.individuals);
    fence(space, "bitkin::bench::genomes");
  };
  trial.check = [=] { check_a_generation(space, *population); };
  return trial;
}

}  // namespace

Trial individuals_trial(AnySpace const& space, DriftOptions const& options) {
  auto const trajectory = std::make_shared<Trajectory>();
  auto const check = [=] {
    check_trajectory(*trajectory, options.cloning);
    DriftOptions shortened = options;
    shortened.generations = 3;
    Trajectory on_host;
    run_into(Kokkos::DefaultHostExecutionSpace(), shortened, on_host);
    if (!std::equal(on_host.begin(), on_host.end(), trajectory->begin())) throw Error("the host draws other counts");
  };
  return {[=] { run_into(space, options, *trajectory); }, check};
}

Trial baseline_trial([[maybe_unused]] DriftBaseline baseline, [[maybe_unused]] DriftOptions const& options) {
#ifdef BITKIN_HAS_CURAND
  auto const trajectory = std::make_shared<Trajectory>(options.generations + 1, starting_counts(options));
  return {baseline_drift(baseline, *trajectory), [=] { check_trajectory(*trajectory, options.cloning); }};
#else
  throw Skipped("built without cuRAND");
#endif
}

Trial counts_trial(AnySpace const& space, DriftOptions const& options) {
  auto const summary = std::make_shared<DriftSummary>();
  return {[=] { *summary = drift(space, options); },
          [=] {
            require_near("the heterozygosity", summary->heterozygosity, neutral_heterozygosity(options),
                         summary->standard_error);
          }};
}

Index GenomeShape::population_bytes() const { return 8 * individuals * haplotype_words(sites); }

Trial genomes_trial(AnySpace const& space, GenomeShape const& shape) {
  if (space.on_host()) return genomes_trial_on(Kokkos::DefaultHostExecutionSpace(), shape);
  return genomes_trial_on(Kokkos::DefaultExecutionSpace(), shape);
}

Trial gblup_trial(GenomeShape const& shape, bool on_host) {
  auto const folder = std::make_shared<ScratchFolder>();
  Words words{bitkin_command(), "simulate",
              "--out",          folder->path("out"),
              "--device",       on_host ? "cpu" : "gpu",
              "--select-on",    "gblup",
              "--heritability", "0.3",
              "--generations",  "20",
              "--seed",         "1",
              "--force"};
  for (auto const& [flag, count] : {std::pair("--samples", shape.individuals),
                                    {"--variants", shape.sites},
                                    {"--sires", shape.individuals / 100},
                                    {"--dams", shape.individuals / 10},
                                    {"--threads", host_threads(shape.threads)}})
    words.insert(words.end(), {flag, std::to_string(count)});
  auto const describe = [folder] {
    std::ifstream table(folder->path("out.generations.tsv"));
    table.ignore(100, '\n');
    // The breeder's equation, with the intensities of the best 2% and 20% of each sex.
    constexpr double intensity = (2.42 + 1.40) / 2;
    double expected = 0;
    double generation = 0;
    double mean = 0;
    double lowest = 1;
    for (double variance = 0, inbreeding = 0, accuracy = 0;
         table >> generation >> mean >> variance >> inbreeding >> accuracy;) {
      if (generation < 20) expected += intensity * accuracy * std::sqrt(variance);
      lowest = std::min(lowest, accuracy);
    }
    std::string text = fmt::format("gain {:.3g}, expected {:.3g}; accuracy at least {:.2f}", mean, expected, lowest);
    if (generation != 20 || !(std::abs(mean / expected - 1) < 0.15)) throw Error(text);
    return text;
  };
  return {[=] { execute(words, folder->path("transcript")); }, describe, describe};
}

Trial copy_trial(AnySpace const& space, GenomeShape const& shape) {
  auto const from = std::make_shared<detail::Buffer<Index>>(space, shape.population_bytes() / 8);
  auto const to = std::make_shared<detail::Buffer<Index>>(space, from->size());
  // The source is written first, since reading untouched host memory would read a single page of zeros.
  std::vector<Index> values(min(from->size(), 1 << 20));
  std::iota(values.begin(), values.end(), 1);
  auto const length = static_cast<Index>(values.size());
  for (Index at = 0; at < from->size(); at += length)
    detail::upload_values(space, from->data() + at, values.data(), min(length, from->size() - at));
  Trial trial;
  trial.repeats = genome_repeats;
  trial.run = [=] {
    for (Index copy = 0; copy < genome_repeats; ++copy)
      detail::copy_values(space, to->data(), from->data(), from->size());
    space.fence();
  };
  trial.check = [=] {
    Index last = 0;
    detail::download_values(space, &last, to->data() + to->size() - 1, 1);
    if (last != (to->size() - 1) % length + 1) throw Error("the copy did not arrive");
  };
  return trial;
}

}  // namespace bitkin::bench
