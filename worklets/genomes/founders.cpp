#include "worklets/genomes/founders.hpp"

#include "core/exec/checks.hpp"

#include <bitkin/core/detail/bits.hpp>
#include <bitkin/worklets/genomes/types.hpp>

#include <cmath>

namespace bitkin {
namespace {

using namespace genome_detail;

constexpr Index one = Index{1} << (frequency_digits - 1);

Index draw_between(Range range, PhiloxStream& stream) {
  return range.begin + stream.below(static_cast<std::uint32_t>(range.size()));
}

/// Draws x with probability proportional to 1/x. Every octave has the same mass, so rejection needs no logarithm.
Index draw_reciprocal(Range range, PhiloxStream& stream) {
  int const octaves = bit_width((range.end - 1) / range.begin);
  for (;;) {
    Index const low = range.begin << stream.below(octaves);
    Index const x = draw_between({low, octaves == 1 ? range.end : 2 * low}, stream);
    if (x < range.end && draw_between({0, x}, stream) < low) return x;
  }
}

}  // namespace

std::vector<double> draw_frequencies(Index num_sites, Spectrum spectrum, double min_maf, std::uint64_t seed) {
  detail::require_between("the number of sites", num_sites, 1, genomes_max_sites);
  if (!(min_maf >= 0 && min_maf <= 0.5))
    throw InputError("the minimum minor allele frequency is {:g}; expected 0 to 0.5", min_maf);
  Index const lowest = max(static_cast<Index>(std::ceil(min_maf * one)), 1);
  Range const range{lowest, one - lowest + 1};
  std::vector<double> frequencies(num_sites);
  for (Index site = 0; site < num_sites; ++site) {
    PhiloxStream stream = Draws{seed}.stream(Purpose::frequencies, site);
    Index const drawn = spectrum == Spectrum::neutral ? draw_reciprocal(range, stream) : draw_between(range, stream);
    frequencies[site] = static_cast<double>(drawn) / one;
  }
  return frequencies;
}

std::vector<Unit> genome_detail::digit_rows(std::vector<double> const& frequencies) {
  auto const sites = static_cast<Index>(frequencies.size());
  Index const units = ceil_div(sites, unit_sites);
  std::vector<Unit> rows(frequency_digits * units);
  for (Index word = 0; word < ceil_div(sites, 32); ++word) {
    std::uint32_t block[32]{};
    for (Index site = 32 * word; site < min(32 * word + 32, sites); ++site) {
      detail::require_probability("Population: a frequency", frequencies[site]);
      block[site % 32] = static_cast<std::uint32_t>(frequencies[site] * one);
    }
    transpose_bits(block);
    for (int digit = 0; digit < frequency_digits; ++digit)
      rows[digit * units + word / unit_words].words[word % unit_words] = block[frequency_digits - 1 - digit];
  }
  return rows;
}

}  // namespace bitkin
