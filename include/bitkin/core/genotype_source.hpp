#pragma once

#include <bitkin/core/genotype_codes.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace bitkin {

inline constexpr Index max_samples = Index{1} << 24;
/// Keeps a sum of products of allele counts within 32 bits.
inline constexpr Index max_variants = Index{1} << 28;

/// Frequencies of the counted allele, one per variant. NaN, or an empty list, means that the frequency is computed from
/// all calls.
struct AlleleFrequencies {
  /// From a reference panel or a file.
  std::vector<double> given;
  /// For analyses that take frequencies from founders: the given frequency if there is one, else the founders'.
  std::vector<double> of_founders;
  /// Whether no sample is a founder, so that such an analysis is an error.
  bool lacks_founders = false;
};

/// Packed genotypes that the caller owns. They are either in memory, or read on demand and then of any size.
/// Rows lie row_pitch(num_samples) bytes apart; their padding may hold anything.
struct GenotypeSource {
  Index num_samples = 0;
  Index num_variants = 0;

  /// The rows, aligned to 32 bytes. Null if they come through `read`.
  std::uint8_t const* rows = nullptr;
  /// Whether `rows` is device memory, which the host cannot read.
  bool on_device = false;

  /// Writes the given variants' rows to host memory. Several threads call it at once, so it must not use Kokkos.
  std::function<void(Range variants, std::uint8_t* rows)> read;
  /// Set by the filters, and passed on by subsets and by GenotypeMatrix. If null, frequencies come from all calls.
  std::shared_ptr<AlleleFrequencies const> frequencies;
  /// Optional: like `read`, but writes num_samples dosages for each variant, from 0 to 2 or NaN if missing. Analyses
  /// then use these, except KING, LD and dominance, which need the hard calls in the packed rows.
  std::function<void(Range variants, float* rows)> read_dosages;

  Index pitch() const { return row_pitch(num_samples); }
};

/// How many variants a host thread should take at a time.
Index variants_per_tile(GenotypeSource const& source);
Index variants_per_dosage_tile(GenotypeSource const& source);

/// Copies or reads the given variants of a source on the host into `rows`.
void read_rows(GenotypeSource const& source, Range variants, std::uint8_t* rows);

/// Reads the dosages of a source on the host. If it has none, they are its hard calls.
void read_dosage_rows(GenotypeSource const& source, Range variants, float* rows);

/// Does read_rows on up to `threads` cores (0: all).
void fetch_rows(GenotypeSource const& source, Range variants, std::uint8_t* rows, int threads);

}  // namespace bitkin
