#pragma once

#include <bitkin/core/bits.hpp>

#include <functional>
#include <limits>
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
  int streams = 6;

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

/// How a product is carried out.
struct GrmPlan {
  GrmKernel kernel = GrmKernel::automatic;
  /// Empty unless the kernel has shapes.
  std::string shape;
  /// Index of the NVIDIA GPU, or -1.
  int gpu = -1;
  /// The GPU's name, or the number of threads.
  std::string device_name;
  /// Whether the product is launched as a Kokkos TeamPolicy.
  bool team_policy = false;
  /// Whether the working memory is a device's.
  bool on_device = false;
  Index chunk_variants = 0;
  int chunks_in_flight = 1;
  /// Rows of the result that the last pass over the genotypes has room for. Earlier rows are shorter, so more fit.
  Index panel_rows = 0;
  /// The passes, unless `panel_seconds` makes more.
  Index panels = 0;
  /// Whether a GPU keeps the genotypes from the first pass for the others.
  bool keeps_genotypes = false;
  Index working_bytes = 0;
  /// On a CPU, the working memory; else what is staged on the host.
  Index host_bytes = 0;
};

/// An entry of the lower triangle: column <= row.
struct GrmPair {
  std::int32_t row;
  std::int32_t column;
  double value;
  /// N
  std::int32_t count;
  /// Of those variants, for `king`; otherwise 0.
  std::int32_t both_heterozygous;
  std::int32_t opposite_homozygous;
};

/// What is worth knowing of a result that is too large to look at.
struct GrmSurvey {
  static constexpr std::size_t most_examples = 5;

  /// For each row, its sample's own entry and N.
  std::vector<double> diagonal;
  std::vector<std::int32_t> calls;
  /// Off the diagonal, and without NaN. If there is no such entry, least > most.
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  /// By an output of pairs, off the diagonal.
  Index pairs_kept = 0;
  /// Pairs whose N is 0 although both samples have calls, and the first of them. Samples before the first row are taken
  /// to have calls.
  Index pairs_without_shared_calls = 0;
  std::vector<GrmPair> examples_without_shared_calls;
};

struct GrmSummary {
  GrmPlan plan;
  /// Among the first `samples_read` samples, which are all unless the options leave out the last rows.
  Index missing_calls = 0;
  /// Sum of 2p(1 - p) over the variants, and the variants at which it is not 0. Both are 0 for `raw` and `king`.
  double variance_sum = 0;
  Index polymorphic_variants = 0;
  /// If the options ask for it, or the output is of pairs.
  GrmSurvey survey;
  Range rows;
  Index samples_read = 0;

  /// Takes in the summary of the rows that follow.
  void append(GrmSummary const& later);
};

/// Part of the result in host memory, valid until the callback returns.
struct GrmTile {
  Range rows;
  Range columns;
  /// By rows, without gaps.
  double const* values = nullptr;
  /// N in the same order, if the output asks for it.
  std::int32_t const* counts = nullptr;

  /// Both indices count from the corner of the whole matrix.
  Index position(Index row, Index column) const {
    return (row - rows.begin) * columns.size() + (column - columns.begin);
  }
  double const& operator()(Index row, Index column) const { return values[position(row, column)]; }

  /// How many of the row's values, from the tile's first column on, lie in the lower triangle.
  Index length_in_triangle(Index row) const { return larger(smaller(columns.end, row + 1) - columns.begin, 0); }
};

enum class GrmLayout { triangle, square };

/// The entries of the lower triangle that reach a cutoff, in batches, by row and then by column.
struct GrmPairOutput {
  double cutoff = 0;
  bool keeps_nan = false;
  /// Gets each batch, on the calling thread. Unless `room` supplied the memory, it is valid until this returns.
  std::function<void(GrmPair const* pairs, Index count)> take;
  /// Optional: supplies the memory for each batch, which is a device's if the output is `on_device`.
  std::function<GrmPair*(Index count)> room;
};

/// Where the result goes.
struct GrmOutput {
  GrmLayout layout = GrmLayout::triangle;

  /// Memory that the caller owns: a lower triangle by rows without gaps, or a square with rows `stride` values apart.
  void* data = nullptr;
  bool is_float = false;
  Index stride = 0;
  /// Whether `data` is device memory, which the host cannot write.
  bool on_device = false;

  /// If set, it gets the result in place of `data`.
  std::function<void(GrmTile const&)> callback;

  /// The samples that it was made for, which grm checks; -1 for any number.
  Index num_samples = -1;

  /// Optional: memory for N, of the same kind and layout as `data`.
  std::int32_t* counts = nullptr;
  /// Whether the callback's tiles have N.
  bool tiles_have_counts = false;

  /// If set, it gets part of the result in place of `data` and `callback`.
  std::optional<GrmPairOutput> pairs;

  /// For a triangle's callback: each tile is a few rows from column 0 to the last one's diagonal, in order.
  bool whole_rows = false;
  /// Optional: called on the calling thread whenever a panel has arrived, with the summary of all rows so far.
  std::function<void(GrmSummary const&)> after_panel;
};

/// The result tile by tile, on the calling thread, while later tiles are computed. The tiles of the lower triangle come
/// band by band, left to right; one on the diagonal is whole. For a square, each other tile is followed by its mirror.
inline GrmOutput grm_tiles(GrmLayout layout, std::function<void(GrmTile const&)> callback) {
  return {layout, nullptr, false, 0, false, std::move(callback)};
}

/// Only the entries with a value of at least `cutoff`, the diagonal's too. They are picked where they are computed.
inline GrmOutput grm_pairs(double cutoff, std::function<void(GrmPair const* pairs, Index count)> take) {
  GrmOutput output;
  output.pairs = {cutoff, false, std::move(take), {}};
  return output;
}

struct GrmKernelInfo {
  GrmKernel kernel;
  char const* name;
  char const* description;
};

/// All kernels, usable here or not, slowest first.
std::vector<GrmKernelInfo> const& grm_kernels();
char const* name_of(GrmKernel kernel);

/// Why this build or machine cannot run `kernel` (on GPU number `gpu`, if it needs one); empty if it can.
std::string why_unavailable(GrmKernel kernel, int gpu = 0);

/// The shapes of the wmma and mma kernels, as BLOCKxBLOCK/WARPxWARP in samples.
std::vector<std::string> grm_shapes();

}  // namespace bitkin
