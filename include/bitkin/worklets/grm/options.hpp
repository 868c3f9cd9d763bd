#pragma once

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/genotype/device.hpp>
#include <bitkin/worklets/genotype/frequency_rules.hpp>

#include <functional>
#include <string>
#include <vector>

namespace bitkin {

/// With X the allele counts, p each variant's frequency, v = 2p(1 - p), Z = X - 2p (0 for a missing call), and N the
/// variants called in both samples of a pair:
enum class GrmMethod {
  raw,       ///< X X', exact; a missing call is 0.
  centered,  ///< Z Z'.
  vanraden,  ///< Z Z' / sum of v.
  gcta,      ///< Sum of z z' / v, over N, which leaves out monomorphic variants; 0 where N is 0.
  plink,     ///< The same, but N counts monomorphic variants; NaN where it is 0.
  king,      ///< KING-robust kinship; 0.5 on the diagonal.
};

/// Whether it uses Z, and so allele frequencies.
BITKIN_INLINE constexpr bool is_centered(GrmMethod method) {
  return method != GrmMethod::raw && method != GrmMethod::king;
}

/// Whether each variant is divided by its own v.
BITKIN_INLINE constexpr bool is_weighted(GrmMethod method) {
  return method == GrmMethod::gcta || method == GrmMethod::plink;
}

/// Whether N is found for each pair. For the other methods it is the number of variants.
BITKIN_INLINE constexpr bool counts_pair_by_pair(GrmMethod method) {
  return is_weighted(method) || method == GrmMethod::king;
}

/// `plink` takes its frequencies from founders, as plink2 does, and the other methods that need them from all samples.
FrequencyRules frequency_rules(GrmMethod method);

/// The shapes of the wmma and mma kernels, as BLOCKxBLOCK/WARPxWARP in samples.
std::vector<std::string> grm_shapes();

/// Only `method` and `frequencies` bear on an entry's value.
struct GrmOptions : DeviceOptions {
  GrmOptions() = default;
  explicit GrmOptions(GrmMethod chosen) : method(chosen) {}

  GrmMethod method = GrmMethod::gcta;
  /// The counted allele's frequency at each variant; NaN stands for that among all calls. If there are none, the
  /// genotype source's own are used.
  std::vector<double> frequencies;
  /// Whether to fill in the summary's survey, which takes one more look at the result.
  bool survey = false;
  /// The rows of the lower triangle that are computed, and for a square their mirror. An end past the last sample means
  /// the last. Each entry keeps its place in the output.
  Range rows{0, max_samples};

  /// For wmma and mma: one of grm_shapes(), or empty for the fastest known.
  std::string shape;
  /// For wmma and mma: load and multiply in turn, to see what pipelining is worth.
  bool naive = false;
  /// Samples along a tile's side: a multiple of 256 up to 4096.
  Index tile = 2048;
  /// If not 0, panels are kept so low that each takes at most about this long, where 256 rows do not take longer,
  /// and at most about 5 s where that costs little speed.
  double panel_seconds = 0;

  /// Told the share of the work that is done, on the calling thread.
  std::function<void(double)> progress;
};

/// Throws the InputError that grm would throw for the members that GrmOptions adds to DeviceOptions, whatever the data.
void check_grm_options(GrmOptions const& options);

}  // namespace bitkin
