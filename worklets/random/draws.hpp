#pragma once

// Where each random number of a simulation comes from. A change here changes what every seed gives.

#include "worklets/random/philox.hpp"

namespace bitkin::random_detail {

enum class Purpose : std::uint32_t {
  // One locus.
  mating,
  mutation,
  father_digits,
  mother_digits,
  cloning_digits,
  first_mutation_digits,
  second_mutation_digits,
  binomials,
  // Genomes.
  parents,
  assortment,
  crossovers,
  site_mutations,
  frequencies,
  founders,
  phase,
  missing_calls,
  causal_sites,
  effects,
  environment,
};

/// The random numbers of one generation.
struct Draws {
  std::uint64_t seed = 0;
  Index generation = 0;

  /// `item`, below 2^40, is an individual or the like. `part`, below 2^32, is a replicate or a part of a genome.
  /// A stream has 2^18 words before it meets another.
  BITKIN_INLINE PhiloxStream stream(Purpose purpose, Index item, Index part = 0) const {
    auto const high = static_cast<std::uint32_t>(item >> 32) << 24 | static_cast<std::uint32_t>(purpose) << 16;
    return {{static_cast<std::uint32_t>(item), high, static_cast<std::uint32_t>(generation),
             static_cast<std::uint32_t>(part)},
            seed};
  }
};

// NOLINTNEXTLINE(modernize-use-using): __extension__, which quiets -Wpedantic, cannot stand before `using`
__extension__ typedef unsigned __int128 Wide;

/// Probabilities are whole numbers of 2^-62.
inline constexpr int chance_digits = 62;
inline constexpr std::uint64_t certain = std::uint64_t{1} << chance_digits;

/// Rounds down, which only a probability under 2^-10 notices.
inline std::uint64_t chance_of(double probability) {
  return static_cast<std::uint64_t>(probability * static_cast<double>(certain));
}

}  // namespace bitkin::random_detail
