#pragma once

#include <bitkin/core/genotype_source.hpp>
#include <bitkin/worklets/grm/planes.hpp>
#include <bitkin/worklets/grm/types.hpp>

#include <optional>

namespace bitkin::grm_detail {

/// One call's checked arguments and its plan. It outlives the engine.
struct Task {
  GenotypeSource const& source;
  GrmOutput const& output;
  GrmOptions const& options;
  GrmPlan plan;

  bool centered() const { return options.method != GrmMethod::raw; }
  int fraction_bits() const { return fraction_bits_for(source.num_variants); }
  /// Values in the largest tile.
  Index tile_values() const {
    return smaller(options.tile, source.num_samples) * smaller(options.tile, source.num_samples);
  }

  /// The extents, without memory, of the panel that needs the most.
  PanelSums widest_panel() const {
    Index const width = round_up(source.num_samples, block_side);
    return {{width - plan.panel_rows, width}};
  }

  /// The caller's memory; nothing if the result goes to a callback.
  std::optional<Destination> destination() const {
    if (output.callback) return std::nullopt;
    return Destination{output.data, output.is_float, output.layout == GrmLayout::square ? output.stride : 0};
  }

  /// Passes a tile in host memory on to the callback, or copies it to the caller's host memory.
  void deliver(Block const& tile, double const* values) const;
};

/// A back end. run() takes it through each panel: start_panel; for each chunk, load and multiply; emit.
/// Calls may return before their work is done, but take effect in order.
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
  /// Adds the current chunk to C and D for these rows of the panel.
  virtual void multiply(Range rows) = 0;
  /// Waits for the chunks loaded. Missing calls are counted among the samples up to the panel's last.
  virtual Totals totals() = 0;
  /// Whether emit writes straight to the caller's memory, and so takes blocks of any size.
  virtual bool writes_in_place() const = 0;
  virtual void emit(Block const& block, Scaling const& scaling) = 0;
  /// Returns when all that was emitted has arrived.
  virtual void finish() = 0;
};

/// Throws if the totals leave the result undefined, or its accuracy in doubt.
Scaling scaling_for(Task const& task, Totals const& totals);

GrmSummary run(Engine& engine, Task const& task);

}  // namespace bitkin::grm_detail
