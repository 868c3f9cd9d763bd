#include "unittests/worklets/drift/reference.hpp"

#include "worklets/random/draws.hpp"

#include <algorithm>
#include <cmath>

namespace bitkin::test {
namespace {

using namespace random_detail;

Index size_at(DriftOptions const& options, Index generation) {
  Index size = options.organisms;
  for (SizeChange const& change : options.schedule) size = change.generation <= generation ? change.organisms : size;
  return size;
}

Triple start_of(DriftOptions const& options) {
  GenotypeCounts const start = starting_counts(options);
  return {start.aa, start.ab, start.bb};
}

/// Draws one offspring, and returns its number of B alleles.
int reference_offspring(DriftOptions const& options, Triple const& parents, Draws const& draws, Index replicate,
                        Index child) {
  auto const own_words = [&](Purpose purpose) {
    PhiloxWords const w = draws.stream(purpose, child / 2, replicate).next_four();
    return child % 2 == 0 ? std::pair{w.a, w.b} : std::pair{w.c, w.d};
  };
  auto const uniform = [&](std::uint32_t digits, double scale, Purpose rest) {
    return (digits + draws.stream(rest, child, replicate).next() * 0x1p-32L) * scale;
  };
  auto const parent = [&](std::uint32_t word, Purpose rest) {
    long double weights[3];
    for (int g = 0; g < 3; ++g) weights[g] = static_cast<long double>(parents[g]) * options.fitness[g];
    long double const point = uniform(word >> 8, 0x1p-24, rest) * (weights[0] + weights[1] + weights[2]);
    return point < weights[0] ? 0 : point < weights[0] + weights[1] ? 1 : 2;
  };
  auto const [first, second] = own_words(Purpose::mating);
  int const father = parent(first, Purpose::father_digits);
  int const mother = parent(second, Purpose::mother_digits);
  bool is_b[2] = {father == 1 ? second % 2 == 0 : father == 2, mother == 1 ? second / 2 % 2 == 0 : mother == 2};
  if (uniform(first % 256 * 64 + second % 256 / 4, 0x1p-14, Purpose::cloning_digits) < options.cloning) {
    is_b[0] = father == 2;
    is_b[1] = father != 0;
  }
  auto const [third, fourth] = own_words(Purpose::mutation);
  long double const uniforms[2] = {uniform(third >> 8, 0x1p-24, Purpose::first_mutation_digits),
                                   uniform(fourth >> 8, 0x1p-24, Purpose::second_mutation_digits)};
  int count = 0;
  for (int k = 0; k < 2; ++k) count += is_b[k] != (uniforms[k] < (is_b[k] ? options.b_to_a : options.a_to_b)) ? 1 : 0;
  return count;
}

double weight_of(DriftOptions const& options, Triple const& parents) {
  double weight = 0;
  for (int g = 0; g < 3; ++g) weight += static_cast<double>(parents[g]) * options.fitness[g];
  return weight;
}

}  // namespace

std::vector<Triple> reference_trajectory(DriftOptions const& options, Index replicate) {
  std::vector<Triple> trajectory{start_of(options)};
  for (Index generation = 1; generation <= options.generations; ++generation) {
    Triple offspring{};
    for (Index child = 0; child < size_at(options, generation) && weight_of(options, trajectory.back()) > 0; ++child)
      ++offspring[reference_offspring(options, trajectory.back(), {options.seed, generation}, replicate, child)];
    trajectory.push_back(offspring);
  }
  return trajectory;
}

std::array<double, 3> offspring_pmf(DriftOptions const& options, Triple const& parents) {
  std::array<double, 3> probabilities{};
  auto const add = [&](double probability, bool first_is_b, bool second_is_b) {
    double const first = first_is_b ? 1 - options.b_to_a : options.a_to_b;
    double const second = second_is_b ? 1 - options.b_to_a : options.a_to_b;
    probabilities[0] += probability * (1 - first) * (1 - second);
    probabilities[1] += probability * (first * (1 - second) + (1 - first) * second);
    probabilities[2] += probability * first * second;
  };
  auto const frequency = [&](int g) {
    return static_cast<double>(parents[g]) * options.fitness[g] / weight_of(options, parents);
  };
  for (int father = 0; father < 3; ++father) {
    add(options.cloning * frequency(father), father > 0, father > 1);
    for (int mother = 0; mother < 3; ++mother) {
      for (int strands = 0; strands < 4; ++strands)
        add((1 - options.cloning) * frequency(father) * frequency(mother) / 4, father > strands % 2,
            mother > strands / 2);
    }
  }
  return probabilities;
}

DriftPmf exact_pmf(DriftOptions const& options) {
  DriftPmf pmf{{start_of(options), 1}};
  for (Index generation = 1; generation <= options.generations; ++generation) {
    Index const size = size_at(options, generation);
    DriftPmf next;
    for (auto const& [parents, probability] : pmf) {
      if (weight_of(options, parents) == 0) {
        next[{}] += probability;
        continue;
      }
      std::array<double, 3> const probabilities = offspring_pmf(options, parents);
      auto const term = [&](int g, Index count) { return std::pow(probabilities[g], count) / std::tgamma(count + 1); };
      for (Index aa = 0; aa <= size; ++aa) {
        for (Index ab = 0; aa + ab <= size; ++ab)
          next[{aa, ab, size - aa - ab}] +=
              probability * std::tgamma(size + 1) * term(0, aa) * term(1, ab) * term(2, size - aa - ab);
      }
    }
    pmf = next;
  }
  return pmf;
}

}  // namespace bitkin::test
