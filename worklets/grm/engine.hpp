#pragma once

#include "worklets/grm/product_job.hpp"
#include "worklets/grm/screen.hpp"
#include "worklets/grm/strategy.hpp"

#include <bitkin/core/genotype_source.hpp>

#include <optional>

namespace bitkin {
class AnySpace;
}

namespace bitkin::grm_detail {

/// The frequencies of the options, or else of the source. If the result is empty, they are computed from the calls.
inline std::vector<double> const& frequencies_of(GenotypeSource const& source, GrmOptions const& options) {
  if (!options.frequencies.empty() || !source.frequencies) return options.frequencies;
  bool const of_founders = options.method == GrmMethod::plink && !source.frequencies->of_founders.empty();
  return of_founders ? source.frequencies->of_founders : source.frequencies->given;
}

/// One call's checked arguments and its plan. It outlives the engine.
struct Task {
  GenotypeSource const& source;
  GrmOutput const& output;
  GrmOptions const& options;
  GrmPlan plan;
  /// Tests set these to reach every way of computing with small inputs.
  std::optional<Strategy> forced_strategy;
  bool forces_screening = false;
  /// For gcta with given frequencies, or null: each variant's w in the place of 1 / 2p(1 - p), from 0 to 1 / p.
  double const* given_weights = nullptr;

  bool uses_dosages() const { return source.read_dosages && options.method != GrmMethod::king; }
  bool centered() const { return is_centered(options.method); }
  bool weighted() const { return is_weighted(options.method); }
  int fraction_bits() const { return weighted() ? weighted_fraction_bits : fraction_bits_for(source.num_variants); }

  /// The given frequencies of these variants, in host memory; null if there are none.
  double const* frequencies(Range variants) const {
    std::vector<double> const& given = frequencies_of(source, options);
    return centered() && !given.empty() ? given.data() + variants.begin : nullptr;
  }
  double const* weights(Range variants) const {
    return given_weights == nullptr ? nullptr : given_weights + variants.begin;
  }
  /// The arguments are copies of the chunk's given values that kernels can read, or null.
  Weighting weighting(double const* chunk_frequencies, double const* chunk_weights = nullptr) const {
    // At these limits, gathering a variant's calls costs as much as the three or four rounds that it saves.
    KernelCosts const costs = costs_of(plan.kernel, source.num_samples);
    double const calls_per_product = static_cast<double>(source.num_samples) / costs.gather;
    return {options.method,
            fraction_bits(),
            source.num_samples,
            chunk_frequencies,
            has_rounds(),
            static_cast<Index>(3.5 * (costs.dosages - 1) * calls_per_product),
            static_cast<Index>(4 * calls_per_product),
            false,
            chunk_weights};
  }

  /// With few variants, rounds would not pay for an unweighted method, and its results can keep all their bits.
  bool has_rounds() const {
    return !uses_dosages() && (weighted() || (centered() && source.num_variants >= step_variants));
  }

  /// Whether the search for pairs is large enough for screening, and its cutoff clear of the slack in the bounds.
  bool may_screen() const {
    if (!output.pairs || !counts_pair_by_pair(options.method) || options.survey || uses_simd(plan.kernel) ||
        uses_dosages())
      return false;
    return forces_screening || (plan.on_device && output.pairs->cutoff >= 0.02 && source.num_samples >= 16384 &&
                                source.num_variants >= 16384);
  }

  PlaneSet planes() const { return planes_of(options.method, plan.kernel); }
  /// The number of planes allocated for a chunk by the portable and tensor-core kernels. Rounds reuse that memory.
  int plane_capacity() const { return weighted() ? max_planes : planes().count; }
  Index plane_words() const { return plane_capacity() * widest_panel().width() * plan.chunk_variants / 32; }

  /// A round has as many variants as fit into the planes, so that padding seldom causes an extra round.
  RoundLimits round_limits() const {
    if (!has_rounds()) return {costs_of(plan.kernel, source.num_samples)};
    Index const steps = plan.chunk_variants / step_variants;
    Index const round_steps =
        uses_simd(plan.kernel) ? steps : steps * plane_capacity() / planes_of(all_dosages, plan.kernel).count;
    return {costs_of(plan.kernel, source.num_samples), plan.chunk_variants, round_steps * step_variants};
  }

  /// The chunk of these variants, whose planes cover the samples up to the last row of `panel`.
  Chunk chunk(std::uint8_t const* packed, Range variants, std::uint32_t* words, PanelSums const& panel) const {
    return {packed,
            source.pitch(),
            source.num_samples,
            variants.size(),
            {words, panel.width(), ceil_div(variants.size(), step_variants), planes()}};
  }

  bool with_counts() const { return output.callback ? output.tiles_have_counts : output.counts != nullptr; }
  Index entry_bytes() const { return Index{sizeof(double)} + (with_counts() ? Index{sizeof(std::int32_t)} : 0); }
  /// The number of entries in the largest tile.
  Index tile_entries() const {
    // On a CPU, tiles of whole rows are small enough to be still in the cache when the callback reads them.
    Index const edge = output.whole_rows && !plan.on_device ? min(options.tile, 1024) : options.tile;
    Index const side = min(edge, source.num_samples);
    return output.pairs ? 0 : max(side * side, output.whole_rows ? source.num_samples : 0);
  }
  Index tile_bytes() const { return round_up(tile_entries() * entry_bytes(), 256); }

  /// The maximum numbers of segments surveyed at a time, and of pairs selected at a time.
  Index segment_capacity() const {
    return options.survey || output.pairs ? min(Segments{{0, source.num_samples}}.count(), max_segments) : 0;
  }
  Index pair_capacity() const {
    if (output.pairs) return min(triangle_size(source.num_samples), max_pairs);
    return options.survey ? min(source.num_samples, segment_columns) : 0;
  }

  /// The rows that the caller wants.
  Range rows() const {
    return {min(options.rows.begin, source.num_samples), min(options.rows.end, source.num_samples)};
  }
  /// The rows that the panels cover: rows(), widened to block boundaries.
  Range computed_rows() const {
    Range const own = rows();
    if (own.size() == 0) return own;
    return {own.begin - own.begin % block_side, min(round_up(own.end, block_side), source.num_samples)};
  }

  /// The extents of the last panel, without memory. No other panel needs more.
  PanelSums widest_panel() const {
    Index const width = round_up(computed_rows().end, block_side);
    return {{width - plan.panel_rows, width}};
  }
  /// The tallest panel from this row that fits and has at most `pair_limit` pairs. It is at least one block tall.
  Range panel_from(Index row, double pair_limit = infinity) const;

  /// The caller's memory for a dense result; empty for a callback or an output of pairs.
  std::optional<Destination> destination() const {
    if (output.callback || output.pairs) return std::nullopt;
    return Destination{output.data, output.is_float, output.layout == GrmLayout::square ? output.stride : 0, 0,
                       0,           output.counts};
  }

  /// Passes a tile in host memory, laid out by Destination::of_tile, to the callback or to the caller's host memory.
  void deliver(Block const& tile, void const* data) const;
};

/// The steps of an engine that only hard calls need.
class HardCallEngine : public RoundEngine {
 public:
  /// Gathers the terms of the current chunk's missing calls into D, for these rows of the panel.
  virtual void add_missing_terms(Range rows) = 0;
  /// Adds the current chunk to PanelSums::heavy_squares, and waits for a copy of them.
  virtual std::vector<Fixed> add_heavy_squares() = 0;

 protected:
  ~HardCallEngine() = default;
};

/// A back end. For each panel, run() calls start_panel; then load, multiply, add_missing_terms and run_steps for each
/// chunk; then emit, survey and select. Calls may be asynchronous, but take effect in order.
class Engine {
 public:
  Engine() = default;
  Engine(Engine const&) = delete;
  Engine& operator=(Engine const&) = delete;
  virtual ~Engine() = default;

  /// Zeroes the sums and totals.
  virtual void start_panel(Range rows) = 0;
  /// Makes these variants the current chunk, and adds them to the totals and to u.
  virtual void load(Range variants) = 0;
  /// A hint that these variants will be loaded next.
  virtual void prefetch(Range /*variants*/) {}
  /// Adds the current chunk to the counters of these products, for these rows of the panel.
  virtual void multiply(std::vector<Product> const& products, Range rows) = 0;
  /// Null for dosages.
  virtual HardCallEngine* hard_calls() { return nullptr; }
  /// Not null if the task may screen.
  virtual ScreeningEngine* screening() { return nullptr; }
  /// Waits for the totals of the loaded chunks. Missing calls are counted in the samples up to the panel's last row.
  virtual Totals totals() = 0;
  /// Whether emit writes directly to the caller's memory, and so takes blocks of any size.
  virtual bool writes_in_place() const = 0;
  virtual void emit(Block const& block, Scaling const& scaling) = 0;

  /// Both are synchronous. `found` and the batch's offsets are in host memory, as are its pairs unless `on_device`.
  virtual void survey(Segments const& segments, Scaling const& scaling, Selection const& selection,
                      SegmentSurvey* found) = 0;
  virtual void select(Segments const& segments, Scaling const& scaling, Selection const& selection,
                      PairBatch const& batch, bool on_device) = 0;

  /// Waits until everything that was emitted has been delivered.
  virtual void finish() = 0;
};

/// Throws if the totals leave the result undefined, or its accuracy in doubt.
Scaling scaling_for(Task const& task, Totals const& totals);

/// Makes the engine of the task's kernel, and runs it.
GrmSummary compute(AnySpace const& space, Task const& task);

GrmSummary run(Engine& engine, Task const& task);

}  // namespace bitkin::grm_detail
