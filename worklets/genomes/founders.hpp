#pragma once

// Founders in linkage equilibrium.

#include "worklets/genomes/rare_events.hpp"

#include <bitkin/worklets/genomes/detail/bit_rows.hpp>

namespace bitkin::genome_detail {

/// One before the binary point, for a frequency of 1, and the rest after it.
inline constexpr int frequency_digits = 32;

/// A row of units for each digit of the frequencies, the highest first. Throws an InputError if one is not 0 to 1.
std::vector<Unit> digit_rows(std::vector<double> const& frequencies);

/// Compares a unit's uniform numbers with its frequencies a digit at a time, so that an allele takes about 8 random
/// bits.
struct DrawFounders {
  Draws draws;
  Unit const* digits;
  Haplotypes founders;

  BITKIN_INLINE void operator()(Index i) const {
    Index const units = founders.row_units();
    Index const unit = i % units;
    PhiloxStream stream = draws.stream(Purpose::founders, i / units, unit);
    Unit alleles = digits[unit];
    Unit tied{{~0U, ~0U, ~0U, ~0U}};
    std::uint32_t any_tied = 1;
    for (int digit = 1; digit < frequency_digits && any_tied != 0; ++digit) {
      PhiloxWords const drawn = stream.next_four();
      Unit const lots{{drawn.a, drawn.b, drawn.c, drawn.d}};
      Unit const frequency = digits[digit * units + unit];
      any_tied = 0;
      BITKIN_UNROLL
      for (int w = 0; w < unit_words; ++w) {
        alleles.words[w] |= tied.words[w] & frequency.words[w] & ~lots.words[w];
        tied.words[w] &= ~(frequency.words[w] ^ lots.words[w]);
        any_tied |= tied.words[w];
      }
    }
    founders.units(0)[i] = alleles;
  }
};

}  // namespace bitkin::genome_detail
