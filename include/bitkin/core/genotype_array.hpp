#pragma once

// Genotypes from and to plain arrays of numbers, such as NumPy's.

#include <bitkin/core/genotype_source.hpp>

namespace bitkin {

enum class NumberKind { signed_integer, unsigned_integer, floating_point, bfloat };

/// A samples x variants array that the caller owns. Strides count values, and may be 0 or negative.
struct GenotypeArray {
  void const* data = nullptr;
  NumberKind kind = NumberKind::signed_integer;
  /// 8, 16, 32 or 64.
  int bits = 8;
  Index num_samples = 0;
  Index num_variants = 0;
  Index sample_stride = num_variants;
  Index variant_stride = 1;
  /// The GPU that holds `data`, or -1. Work that writes the array must be complete.
  int gpu = -1;
};

/// NaN is a missing call in every coding, and so is -1 where it is no genotype.
enum class GenotypeCoding {
  automatic,  ///< zero_to_two, but an array with -1 and nothing above 1 is refused, because it may be the next.
  minus_one_to_one,
  zero_to_two,
  zero_to_one,  ///< As for inbred lines: 1 is two copies.
};

struct OwnedGenotypes {
  /// Valid while `memory` or a copy of it lives.
  GenotypeSource source;
  std::shared_ptr<void const> memory;
};

/// Packs the calls where the array is, on up to `threads` cores (0: all). If any value is a fraction, the result is on
/// the host and has all values as dosages too. Throws an InputError that names a value which the coding does not allow.
OwnedGenotypes pack_genotypes(GenotypeArray const& array, GenotypeCoding coding = GenotypeCoding::automatic,
                              int threads = 0);

/// Genotypes that the host can read. It copies the packed calls only if they are on a GPU.
OwnedGenotypes on_host(OwnedGenotypes const& genotypes);

/// Writes num_samples values for each variant of a source on the host: its hard calls, or its dosages with NaN.
void unpack_genotypes(GenotypeSource const& source, std::int8_t* calls, int threads = 0);
void unpack_genotypes(GenotypeSource const& source, float* dosages, int threads = 0);

}  // namespace bitkin
