#pragma once

// The layout of all Philox counters. Any change here, even to the order of Purpose, changes every seed's output.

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

  /// `item` (below 2^40) is an individual, gamete or site; `part` (below 2^32) is a replicate or a part of a genome. A
  /// stream yields 2^18 words before it overlaps with another.
  BITKIN_INLINE PhiloxStream stream(Purpose purpose, Index item, Index part = 0) const {
    auto const high = static_cast<std::uint32_t>(item >> 32) << 24 | static_cast<std::uint32_t>(purpose) << 16;
    return {{static_cast<std::uint32_t>(item), high, static_cast<std::uint32_t>(generation),
             static_cast<std::uint32_t>(part)},
            seed};
  }
};

// NOLINTNEXTLINE(modernize-use-using): __extension__, which quiets -Wpedantic, cannot precede `using`
__extension__ typedef unsigned __int128 Uint128;

/// Probabilities are fixed-point numbers in units of 2^-62.
inline constexpr int probability_bits = 62;
inline constexpr std::uint64_t probability_one = std::uint64_t{1} << probability_bits;

/// Rounds down. The conversion is exact for probabilities of at least 2^-10.
inline std::uint64_t to_fixed_point(double probability) {
  return static_cast<std::uint64_t>(probability * static_cast<double>(probability_one));
}

}  // namespace bitkin::random_detail
