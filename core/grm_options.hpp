#pragma once

#include <bitkin/core/bits.hpp>

#include <functional>
#include <memory>
#include <optional>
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

enum class GrmDevice { automatic, cpu, gpu };

/// Every kernel gives the same bytes.
enum class GrmKernel { automatic, portable, avx2, avx512, wmma, mma, wgmma };

inline constexpr Index grm_max_samples = Index{1} << 24;
/// Keeps X X' within 32-bit sums.
inline constexpr Index grm_max_variants = Index{1} << 28;

namespace grm_detail {
struct GpuResources;

struct WorkspaceState {
  int gpu = -1;
  Index device_bytes = 0;
  std::shared_ptr<GpuResources> resources;
};
}  // namespace grm_detail

/// Keeps a GPU's buffers, streams and pinned memory from one call to the next. Copies share them; the last one frees
/// them. It serves one call at a time.
class GrmWorkspace {
 public:
  /// For bitkin's own use.
  grm_detail::WorkspaceState& state() const { return *state_; }

 private:
  std::shared_ptr<grm_detail::WorkspaceState> state_ = std::make_shared<grm_detail::WorkspaceState>();
};

/// Only `method` and `frequencies` bear on an entry's value.
struct GrmOptions {
  explicit GrmOptions(GrmMethod chosen = GrmMethod::gcta) : method(chosen) {}

  GrmMethod method;
  /// The counted allele's frequency at each variant; where it is NaN, or if there are none, that among all calls.
  std::vector<double> frequencies;
  /// Whether to fill in the summary's survey, which takes one more look at the result.
  bool survey = false;
  /// The rows of the lower triangle that are computed, and for a square their mirror. An end past the last sample means
  /// the last. Each entry keeps its place in the output.
  Range rows{0, grm_max_samples};

  GrmDevice device = GrmDevice::automatic;
  /// Index of the GPU. -1: that of the execution space or of the data, else the current one.
  int gpu = -1;
  /// Host threads; 0 for all.
  int threads = 0;

  GrmKernel kernel = GrmKernel::automatic;
  /// For wmma and mma: one of grm_shapes(), or empty for the fastest known.
  std::string shape;
  /// For wmma and mma: load and multiply in turn, to see what pipelining is worth.
  bool naive = false;
  /// Samples along a tile's side: a multiple of 256 up to 4096.
  Index tile = 2048;
  /// Chunks of variants in flight on a GPU, 1 to 32.
  int streams = 4;

  /// Most bytes of working memory on a GPU; 0 for 80% of what is free.
  Index device_memory = 0;
  /// Most bytes of host memory. With 0, a CPU works in 1 GiB or the least that will do, whichever is more.
  Index host_memory = 0;
  /// If not 0, panels are kept so low that each takes at most about this long, where 256 rows do not take longer,
  /// and at most about 5 s where that costs little speed.
  double panel_seconds = 0;

  /// Without one, each call borrows its memory from the pools.
  std::optional<GrmWorkspace> workspace;
  /// Told the share of the work that is done, on the calling thread.
  std::function<void(double)> progress;
};

}  // namespace bitkin
