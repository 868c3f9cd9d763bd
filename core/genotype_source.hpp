#pragma once

#include <bitkin/core/genotype_codes.hpp>

#include <functional>

namespace bitkin {

/// Packed genotypes that the caller owns: either in memory, or fetched on demand and so of any size.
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

  Index pitch() const { return row_pitch(num_samples); }
};

/// How many variants a host thread should take at a time.
Index variants_per_tile(GenotypeSource const& source);

/// Copies or reads the given variants of a source on the host into `rows`.
void read_rows(GenotypeSource const& source, Range variants, std::uint8_t* rows);

/// The same on up to `threads` cores (0: all).
void fetch_rows(GenotypeSource const& source, Range variants, std::uint8_t* rows, int threads);

}  // namespace bitkin
