#pragma once

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/genotype/device.hpp>
#include <bitkin/worklets/genotype/frequency_rules.hpp>

#include <functional>
#include <string>
#include <vector>

namespace bitkin {

/// X holds the allele counts, p is a variant's frequency, v = 2p(1 - p), Z = X - 2p (0 for a missing call), and N is
/// the number of variants called in both samples of a pair.
enum class GrmMethod {
  raw,       ///< X X', exact; a missing call is 0.
  centered,  ///< Z Z'.
  vanraden,  ///< Z Z' / sum of v.
  gcta,      ///< The sum of z z' / v, divided by N, which excludes monomorphic variants; 0 where N is 0.
  plink,     ///< As gcta, but N includes monomorphic variants; NaN where N is 0.
  king,      ///< KING-robust kinship; 0.5 on the diagonal.
};

/// Whether the method uses Z, and therefore allele frequencies.
BITKIN_INLINE constexpr bool is_centered(GrmMethod method) {
  return method != GrmMethod::raw && method != GrmMethod::king;
}

/// Whether each variant is divided by its own v.
BITKIN_INLINE constexpr bool is_weighted(GrmMethod method) {
  return method == GrmMethod::gcta || method == GrmMethod::plink;
}

/// Whether N is computed for each pair. For the other methods, N is the number of variants.
BITKIN_INLINE constexpr bool counts_pair_by_pair(GrmMethod method) {
  return is_weighted(method) || method == GrmMethod::king;
}

/// `plink` takes its frequencies from founders, as plink2 does, and the other methods that need them from all samples.
FrequencyRules frequency_rules(GrmMethod method);

/// The tile shapes of the wmma and mma kernels, as BLOCKxBLOCK/WARPxWARP in samples.
std::vector<std::string> grm_shapes();

/// Only `method` and `frequencies` affect the value of an entry.
struct GrmOptions : DeviceOptions {
  GrmOptions() = default;
  explicit GrmOptions(GrmMethod chosen) : method(chosen) {}

  GrmMethod method = GrmMethod::gcta;
  /// The frequency of the counted allele at each variant. NaN selects the frequency among all calls. If the vector is
  /// empty, the genotype source's own frequencies are used.
  std::vector<double> frequencies;
  /// Whether to fill in GrmSummary::survey, which takes one more pass over the result.
  bool survey = false;
  /// The rows of the lower triangle to compute; a square also gets their transpose. The range is clamped to the last
  /// sample. Each entry has the same position in the output as when all rows are computed.
  Range rows{0, max_samples};

  /// For wmma and mma: one of grm_shapes(), or empty for the fastest known.
  std::string shape;
  /// For wmma and mma: do not overlap loads with multiplication. This measures the gain from pipelining.
  bool naive = false;
  /// The side of a tile in samples: a multiple of 256, up to 4096.
  Index tile = 2048;
  /// If not 0, the height of a panel is limited so that it takes at most about this long, and at most about 5 s where
  /// that costs little speed. The limit never goes below 256 rows.
  double panel_seconds = 0;

  /// Called on the calling thread with the fraction of the work that is done.
  std::function<void(double)> progress;
};

/// Checks the members that GrmOptions adds to DeviceOptions, and throws the InputError that grm would throw for them.
void check_grm_options(GrmOptions const& options);

}  // namespace bitkin
