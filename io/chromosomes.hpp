#pragma once

#include <string_view>

namespace bitkin::io {

inline constexpr int human_autosomes = 22;
inline constexpr int most_autosomes = 95;

enum class Chromosome {
  /// An autosome, 0, a pseudo-autosomal region or a named contig.
  diploid,
  x_y_or_mt,
  /// A number that the chromosome set has no room for.
  beyond_set,
  /// A number that is negative or not whole.
  malformed,
};

/// Reads a code as plink2 does: after the autosomes come X, Y, XY and MT, and in humans PAR1 and PAR2.
Chromosome classify_chromosome(std::string_view code, int autosomes);

}  // namespace bitkin::io
