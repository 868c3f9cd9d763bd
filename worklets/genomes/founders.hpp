#pragma once

// Founders in linkage equilibrium.

#include "worklets/genomes/rare_events.hpp"

#include <bitkin/worklets/genomes/detail/bit_rows.hpp>

namespace bitkin::genome_detail {

/// Frequencies are fixed-point numbers with one bit before the binary point, so that 1 is representable.
inline constexpr int frequency_digits = 32;

/// Returns the frequencies as bit planes, most significant first. Throws an InputError if one is outside [0, 1].
std::vector<Unit> digit_rows(std::vector<double> const& frequencies);

/// Draws the 128 alleles of a unit by comparing uniform numbers with the frequencies, one bit plane at a time. It stops
/// when no ties are left, so an allele takes about 8 random bits.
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
      Unit const random{{drawn.a, drawn.b, drawn.c, drawn.d}};
      Unit const frequency = digits[digit * units + unit];
      any_tied = 0;
      BITKIN_UNROLL
      for (int w = 0; w < unit_words; ++w) {
        alleles.words[w] |= tied.words[w] & frequency.words[w] & ~random.words[w];
        tied.words[w] &= ~(frequency.words[w] ^ random.words[w]);
        any_tied |= tied.words[w];
      }
    }
    founders.units(0)[i] = alleles;
  }
};

}  // namespace bitkin::genome_detail
