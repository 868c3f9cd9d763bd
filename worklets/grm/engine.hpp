#pragma once

#include "worklets/grm/product_job.hpp"
#include "worklets/grm/rounds.hpp"
#include "worklets/grm/segments.hpp"

#include <bitkin/core/genotype_source.hpp>

#include <optional>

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

  bool centered() const { return is_centered(options.method); }
  bool weighted() const { return is_weighted(options.method); }
  int fraction_bits() const { return weighted() ? weighted_fraction_bits : fraction_bits_for(source.num_variants); }

  /// The given frequencies of these variants, in host memory; null if there are none.
  double const* frequencies(Range variants) const {
    std::vector<double> const& given = frequencies_of(source, options);
    return centered() && !given.empty() ? given.data() + variants.begin : nullptr;
  }
  /// `chunk_frequencies` is a copy of the chunk's given frequencies that kernels can read, or null.
  Weighting weighting(double const* chunk_frequencies) const {
    return {options.method, fraction_bits(), source.num_samples, chunk_frequencies};
  }

  /// The number of planes allocated for a chunk by the portable and tensor-core kernels. Rounds reuse that memory.
  int plane_capacity() const { return weighted() ? max_planes : planes_of(options.method).count; }
  Index plane_words() const { return plane_capacity() * widest_panel().width() * plan.chunk_variants / 32; }
  /// The most variants in a round: as many as fit into the planes, so that padding seldom causes an extra round.
  Index round_variants() const {
    return weighted() ? plan.chunk_variants / step_variants * plane_capacity() / dosage_planes.count * step_variants
                      : 0;
  }

  /// The chunk of these variants, whose planes cover the samples up to the last row of `panel`.
  Chunk chunk(std::uint8_t const* packed, Range variants, std::uint32_t* planes, PanelSums const& panel) const {
    return {packed,
            source.pitch(),
            source.num_samples,
            variants.size(),
            {planes, panel.width(), ceil_div(variants.size(), step_variants), planes_of(options.method)}};
  }

  bool with_counts() const { return output.callback ? output.tiles_have_counts : output.counts != nullptr; }
  Index entry_bytes() const { return Index{sizeof(double)} + (with_counts() ? Index{sizeof(std::int32_t)} : 0); }
  /// The number of entries in the largest tile.
  Index tile_entries() const {
    Index const side = min(options.tile, source.num_samples);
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

/// A back end. For each panel, run() calls start_panel; then load, multiply and any multiply_round for each chunk; then
/// emit, survey and select. Calls may be asynchronous, but take effect in order.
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
  /// Adds the current chunk to D and to the counters of products_of(method), for these rows of the panel.
  virtual void multiply(Range rows) = 0;

  /// Waits for the factors of the current chunk. They stay valid in host memory until the next chunk is loaded.
  virtual VariantFactor const* factors() = 0;
  virtual RoundShape round_shape() const = 0;
  /// Multiplies a round for the whole panel. It overwrites the chunk's planes, so multiply cannot be called after it.
  virtual void multiply_round(Round const& round) = 0;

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

GrmSummary run(Engine& engine, Task const& task);

}  // namespace bitkin::grm_detail
