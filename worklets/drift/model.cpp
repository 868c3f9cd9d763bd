#include "worklets/drift/model.hpp"

#include "core/exec/checks.hpp"

#include <bitkin/core/errors.hpp>

#include <algorithm>
#include <cmath>

namespace bitkin {
namespace {

using namespace drift_detail;

double best_fitness(DriftOptions const& options) {
  return *std::max_element(options.fitness.begin(), options.fitness.end());
}

void check_start(GenotypeCounts const& start, Index organisms) {
  for (Index const count : {start.aa, start.ab, start.bb})
    detail::require_between("drift: a starting count", count, 0, drift_max_organisms);
  if (start.total() != organisms) {
    throw InputError("drift: the starting counts {},{},{} add up to {}, but there are {} organisms", start.aa, start.ab,
                     start.bb, start.total(), organisms);
  }
}

void check_fitness(DriftOptions const& options) {
  for (double const fitness : options.fitness) {
    if (!std::isfinite(fitness) || fitness < 0)
      throw InputError("drift: a fitness is {:g}; expected a number that is not negative", fitness);
  }
  if (best_fitness(options) == 0) throw InputError("drift: all three fitnesses are 0, so nobody can be a parent");
  for (double const fitness : options.fitness) {
    if (fitness > 0 && to_fixed_point(fitness / best_fitness(options)) == 0)
      throw InputError("drift: the fitness {:g} is under 2^-62 of the largest; make it 0 or larger", fitness);
  }
}

void check_schedule(std::vector<SizeChange> const& schedule) {
  Index previous = 0;
  for (SizeChange const& change : schedule) {
    detail::require_between("drift: a generation of the schedule", change.generation, 1, drift_max_generations);
    detail::require_between("drift: a size in the schedule", change.organisms, 1, drift_max_organisms);
    if (change.generation <= previous) {
      throw InputError("drift: the schedule has generation {} after {}; list each once, in rising order",
                       change.generation, previous);
    }
    previous = change.generation;
  }
}

}  // namespace

void check_drift_options(DriftOptions const& options) {
  detail::require_between("drift: the number of organisms", options.organisms, 1, drift_max_organisms);
  detail::require_between("drift: the number of generations", options.generations, 0, drift_max_generations);
  detail::require_between("drift: the first replicate", options.first_replicate, 0, drift_max_replicates - 1);
  detail::require_between("drift: the number of replicates", options.replicates, 1,
                          drift_max_replicates - options.first_replicate);
  detail::require_between("drift: every", options.every, 1, drift_max_generations);
  detail::require_between("drift: buffered_rows", options.buffered_rows, 1, Index{1} << 30);
  detail::require_probability("drift: cloning", options.cloning);
  detail::require_probability("drift: the mutation rate from A to B", options.a_to_b);
  detail::require_probability("drift: the mutation rate from B to A", options.b_to_a);
  if (options.start) check_start(*options.start, options.organisms);
  check_fitness(options);
  check_schedule(options.schedule);
}

GenotypeCounts starting_counts(DriftOptions const& options) {
  Index const quarter = (options.organisms + 1) / 4;
  return options.start.value_or(GenotypeCounts{quarter, options.organisms - 2 * quarter, quarter});
}

double count_matings(DriftOptions const& options) {
  double sum = 0;
  for (Epoch const& epoch : epochs_of(options))
    sum += static_cast<double>(epoch.generations.size()) * static_cast<double>(epoch.organisms);
  return sum * static_cast<double>(options.replicates);
}

double neutral_heterozygosity(DriftOptions const& options) {
  check_drift_options(options);
  GenotypeCounts const start = starting_counts(options);
  auto const frequency = [&](Index alleles) {
    return static_cast<double>(alleles) / static_cast<double>(2 * start.total());
  };
  double const u = options.a_to_b;
  double const v = options.b_to_a;
  double p = frequency(2 * start.aa + start.ab);
  double q = frequency(2 * start.bb + start.ab);
  // The probabilities that two alleles differ: those of one individual, and any two drawn with replacement.
  double within = frequency(2 * start.ab);
  double any = 2 * p * q;
  auto const mutated = [&](double differ) {
    return (2 * p - differ) * u * (1 - u) + (2 * q - differ) * v * (1 - v) + differ * ((1 - u) * (1 - v) + u * v);
  };
  for (Epoch const& epoch : epochs_of(options)) {
    double const same_individual = 1 / static_cast<double>(epoch.organisms);
    for (Index left = epoch.generations.size(); left > 0; --left) {
      within = mutated(options.cloning * within + (1 - options.cloning) * any);
      any = same_individual * within / 2 + (1 - same_individual) * mutated(any);
      double const flow = q * v - p * u;
      p += flow;
      q -= flow;
      // Flush to zero: subnormal arithmetic is slow, and the recurrence would never reach 0.
      if (any < 1e-300) within = any = 0;
    }
  }
  return any;
}

namespace drift_detail {

Model model_of(DriftOptions const& options) {
  auto const fitness = [&](int genotype) { return to_fixed_point(options.fitness[genotype] / best_fitness(options)); };
  Rates<std::uint64_t> const fixed{to_fixed_point(options.cloning),
                                   to_fixed_point(options.a_to_b),
                                   to_fixed_point(options.b_to_a),
                                   fitness(0),
                                   fitness(1),
                                   fitness(2)};
  auto const real = [](std::uint64_t value) {
    return static_cast<double>(value) / static_cast<double>(probability_one);
  };
  return {
      options.seed,
      fixed,
      {real(fixed.cloning), real(fixed.a_to_b), real(fixed.b_to_a), real(fixed.aa), real(fixed.ab), real(fixed.bb)}};
}

std::vector<Epoch> epochs_of(DriftOptions const& options) {
  std::vector<Epoch> epochs{{{1, options.generations + 1}, options.organisms}};
  for (SizeChange const& change : options.schedule) {
    if (change.generation > options.generations) break;
    epochs.back().generations.end = change.generation;
    if (epochs.back().generations.size() == 0) epochs.pop_back();
    epochs.push_back({{change.generation, options.generations + 1}, change.organisms});
  }
  return epochs;
}

}  // namespace drift_detail
}  // namespace bitkin
