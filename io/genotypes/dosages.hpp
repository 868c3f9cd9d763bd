#pragma once

#include <bitkin/core/genotype_source.hpp>

namespace bitkin::io {

/// Copies of the counted allele in units of 1/16384, to which plink2 rounds all dosages.
using Dosage = std::uint16_t;
inline constexpr Dosage one_copy = 16384;
inline constexpr Dosage two_copies = 2 * one_copy;
inline constexpr Dosage no_dosage = 65535;

inline constexpr double default_hard_call_threshold = 0.1;

/// `copies` is from 0 to 3.
inline Dosage rounded_dosage(double copies) {
  return static_cast<Dosage>(static_cast<int>(2 * copies * one_copy + 1) / 2);
}

inline Dosage dosage_of_call(std::uint32_t code) {
  return code == missing_code ? no_dosage : static_cast<Dosage>(dosage_of_code(code) * one_copy);
}

/// Whether any dosage is more than a hard call.
bool has_fraction(Dosage const* dosages, Index count);

/// Writes a packed row, in which dosages further than `threshold` from a whole number are missing.
void pack_hard_calls(Dosage const* dosages, Index count, double threshold, std::uint8_t* row);
void unpack_hard_calls(std::uint8_t const* row, Index count, Dosage* dosages);
void convert_to_floats(Dosage const* dosages, Index count, float* to);

/// A thread-safe function that calls visit(variant, its dosages) for some variants, in order.
using VisitDosages = std::function<void(Index variant, Dosage const* dosages)>;
using DosageRows = std::function<void(Range variants, VisitDosages const& visit)>;

/// A source of these dosages, and of the hard calls that they give.
GenotypeSource source_of_dosages(Index num_samples, Index num_variants, DosageRows const& rows, double threshold);

}  // namespace bitkin::io
