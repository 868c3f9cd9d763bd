#include "worklets/grm/engine.hpp"

#include "worklets/grm/diagonal_bound.hpp"
#include "worklets/grm/panel_scanner.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/errors.hpp>

#include <algorithm>
#include <chrono>
#include <utility>

namespace bitkin::grm_detail {
namespace {

/// Emits the band's part of the lower triangle, and for a square its transpose, in blocks `width` columns wide.
void emit_band(Engine& engine, Task const& task, Scaling const& scaling, Range band, Index width) {
  Range const left{0, band.begin};
  for (Index piece = 0; piece < ceil_div(left.size(), width); ++piece) {
    Range const columns = piece_of(left, width, piece);
    engine.emit({band, columns}, scaling);
    if (task.output.layout == GrmLayout::square) engine.emit({columns, band}, scaling);
  }
  engine.emit({band, band}, scaling);
}

void emit_whole_rows(Engine& engine, Task const& task, Scaling const& scaling, Range band) {
  Index const height = max(task.tile_entries() / band.end, 1);
  for (Index piece = 0; piece < ceil_div(band.size(), height); ++piece) {
    Range const rows = piece_of(band, height, piece);
    engine.emit({rows, {0, rows.end}}, scaling);
  }
}

Range overlap(Range a, Range b) { return {max(a.begin, b.begin), min(a.end, b.end)}; }

double pairs_in(Range rows) { return static_cast<double>(triangle_size(rows.end) - triangle_size(rows.begin)); }

/// A conservative estimate of the kernel's speed. It sizes the first panel, before any has been timed.
double estimated_pairs_per_second(Task const& task) {
  bool const is_portable = task.plan.kernel == GrmKernel::portable;
  double const on_host = is_portable ? 2e9 : 2e10 * host_threads(task.options.threads);
  double const on_device = is_portable || task.uses_dosages() ? 2e12 : 5e13;
  double const with_one_variant = task.plan.on_device ? on_device : on_host;
  return with_one_variant / static_cast<double>(task.source.num_variants + 1000);
}

/// The maximum number of pairs in the panel that begins at this row.
double pair_limit(Task const& task, Index row, double pairs_per_second) {
  if (task.options.panel_seconds == 0) return infinity;
  // With at least this many rows in a panel, the extra pass over the genotypes costs little.
  Index const efficient_rows = task.plan.on_device ? 16384 : 1024;
  constexpr double preferred_seconds = 5;
  return std::min(task.options.panel_seconds * pairs_per_second,
                  std::max(preferred_seconds * pairs_per_second, pairs_in({row, row + efficient_rows})));
}

void check_weighted(Task const& task, Totals const& totals) {
  if (task.options.method == GrmMethod::plink && totals.with_unseen_allele > 0) {
    throw InputError(
        "grm: at {} of the variants a sample has an allele whose given frequency is 0, so plink would divide by zero",
        totals.with_unseen_allele);
  }
}

void check_unweighted(Totals const& totals) {
  constexpr double tolerance = 1e-6;
  if (static_cast<double>(totals.rounding) > tolerance * static_cast<double>(totals.variances)) {
    throw InputError("grm: the variants are too many and too rare for an accuracy of 1e-6; leave out the rarest");
  }
}

}  // namespace

Scaling scaling_for(Task const& task, Totals const& totals) {
  GrmMethod const method = task.options.method;
  Scaling scaling{method};
  scaling.complete =
      static_cast<std::int32_t>(counts_pair_by_pair(method) ? totals.complete : task.source.num_variants);
  if (!task.centered()) return scaling;

  task.weighted() ? check_weighted(task, totals) : check_unweighted(totals);
  bool const normalized = method == GrmMethod::vanraden;
  if ((normalized || method == GrmMethod::gcta) && totals.polymorphic == 0) {
    throw InputError("no usable variant: none of the {} is polymorphic, so {} would divide by zero",
                     task.source.num_variants, normalized ? "vanraden" : "gcta");
  }
  scaling.has_missing_terms = task.weighted() || totals.missing_calls != 0;
  scaling.fraction_bits = task.fraction_bits();
  scaling.squares = totals.squares;
  scaling.divisor = normalized ? static_cast<double>(totals.variances) : std::ldexp(1.0, task.fraction_bits());
  if (task.uses_dosages()) scaling.divisor = std::ldexp(scaling.divisor, -task.fraction_bits());
  return scaling;
}

void Task::deliver(Block const& tile, void const* data) const {
  GrmTile const view{tile.rows, tile.columns, static_cast<double const*>(data),
                     Destination::of_tile(const_cast<void*>(data), tile, with_counts()).counts};
  std::optional<Destination> const to = destination();
  if (!to) {
    output.callback(view);
    return;
  }
  constexpr Index rows_per_piece = 16;
  for_each_piece(tile.rows, rows_per_piece, options.threads, [&](Range rows) {
    for (Index row = rows.begin; row < rows.end; ++row) {
      Index const count = to->stride == 0 ? view.length_in_triangle(row) : tile.columns.size();
      if (count == 0) continue;
      double const* const from = &view(row, tile.columns.begin);
      Index const position = to->position(row, tile.columns.begin);
      if (to->is_float) {
        std::transform(from, from + count, static_cast<float*>(to->data) + position,
                       [](double value) { return static_cast<float>(value); });
      } else {
        std::copy_n(from, count, static_cast<double*>(to->data) + position);
      }
      if (to->counts != nullptr) {
        std::copy_n(view.counts + view.position(row, tile.columns.begin), count, to->counts + position);
      }
    }
  });
}

Range Task::panel_from(Index row, double pair_limit) const {
  PanelSums const widest = widest_panel();
  Index const last = computed_rows().end;
  auto const fits = [&](PanelSums const& panel) {
    return panel.num_cells() <= widest.num_cells() && panel.num_missing_terms() <= widest.num_missing_terms() &&
           pairs_in(panel.rows) <= pair_limit;
  };
  Index end = row + block_side;
  while (end < last && fits({{row, min(end + block_side, last)}})) end += block_side;
  bool const has_tiles = !output.pairs && !output.whole_rows;
  if (has_tiles && end < last && end - row > options.tile) end -= (end - row) % options.tile;
  return {row, min(end, last)};
}

namespace {

class Driver {
 public:
  Driver(Engine& engine, Task const& task) : engine_(engine), task_(task), scanner_(engine, task, summary_.survey) {
    summary_.plan = task.plan;
    summary_.rows = {task.rows().begin, task.rows().begin};
  }

  GrmSummary run() && {
    using Clock = std::chrono::steady_clock;
    double pairs_per_second = estimated_pairs_per_second(task_);
    Range const all = task_.computed_rows();
    for (Range panel{all.begin, all.begin}; panel.end < all.end;) {
      panel = task_.panel_from(panel.end, pair_limit(task_, panel.end, pairs_per_second));
      Clock::time_point const start = Clock::now();
      compute(panel);
      if (panel.end == all.end || task_.output.flush || task_.output.after_panel || task_.options.panel_seconds > 0)
        finish_panel(panel);
      pairs_per_second = pairs_in(panel) / std::chrono::duration<double>(Clock::now() - start).count();
    }
    return std::move(summary_);
  }

 private:
  Index num_chunks() const { return ceil_div(task_.source.num_variants, task_.plan.chunk_variants); }
  Range chunk(Index number) const {
    return piece_of({0, task_.source.num_variants}, task_.plan.chunk_variants, number);
  }

  /// Adds all chunks to the panel's sums, or with `bounds_only` to those of the first pass of screening. Returns
  /// whether the last chunk is left to be multiplied in bands, so that one band is output while the next is computed.
  bool add_chunks(Range panel, bool bounds_only) {
    engine_.start_panel(panel);
    products_ = (bounds_only ? screening_products_of : products_of)(task_.options.method, task_.plan.kernel);
    totals_ = {};
    unmeasured_ = 0;
    for (Index c = 0; c < num_chunks(); ++c) {
      engine_.load(chunk(c));
      if (task_.has_rounds() && c + 1 < num_chunks()) engine_.prefetch(chunk(c + 1));
      ChunkSteps const steps = task_.has_rounds() ? examine(panel, chunk(c), bounds_only) : ChunkSteps{};
      GroupSizes const sizes = task_.has_rounds() ? count_groups(*calls_, steps) : GroupSizes{};
      bool const multiplies_missing = steps.expansion.multiplies_missing;
      // Rounds do not go by bands, because they would have to be prepared again for each.
      if (c + 1 == num_chunks() && !task_.weighted() && !multiplies_missing && !task_.output.pairs) return true;
      if (bounds_only) engine_.screening()->add_sample_calls();
      if (!multiplies_missing) multiply(panel);
      if (task_.has_rounds()) run_steps(*calls_, task_.round_limits(), steps, sizes);
      report_progress(panel, chunk(c));
    }
    return false;
  }

  /// Finds the panel's pairs by screening. Returns false if that leaves too many candidates.
  bool screen(Range panel) {
    add_chunks(panel, true);
    Totals totals = engine_.totals();
    // The second pass subtracts the variants that a pair lacks.
    totals.complete += totals.incomplete;
    Scaling const scaling = scaling_for(task_, totals);
    Index const candidates = engine_.screening()->mark_candidates(scaling, task_.output.pairs->cutoff);
    // A candidate takes about a thousand times as long as a pair in a product.
    if (static_cast<double>(candidates - panel.size()) > pairs_in(panel) / 1000 && !task_.forces_screening)
      return false;
    for (Index c = 0; c < num_chunks(); ++c) {
      engine_.load(chunk(c));
      engine_.screening()->add_candidate_sums();
    }
    summary_.survey.least = not_a_number;
    scanner_.visit(overlap(panel, task_.rows()), scaling);
    return true;
  }

  void compute(Range panel) {
    double const done_before = done_;
    if (screens_ && screen(panel)) return;
    // If one panel has too many candidates, the others probably do too, so they are not screened.
    screens_ = false;
    done_ = done_before;
    bool const by_bands = add_chunks(panel, false);
    Scaling const scaling = scaling_for(task_, task_.options.method == GrmMethod::raw ? Totals{} : engine_.totals());
    Index const side = engine_.writes_in_place() ? task_.source.num_samples : task_.options.tile;
    for (Index b = 0; !task_.output.pairs && b < ceil_div(panel.size(), side); ++b) {
      Range const band = piece_of(panel, side, b);
      if (by_bands) {
        multiply(band);
        report_progress(band, chunk(num_chunks() - 1));
      }
      task_.output.whole_rows ? emit_whole_rows(engine_, task_, scaling, overlap(band, task_.rows()))
                              : emit_band(engine_, task_, scaling, overlap(band, task_.rows()), side);
    }
    if (task_.segment_capacity() > 0) scanner_.visit(overlap(panel, task_.rows()), scaling);
  }

  /// Waits for the statistics of the current chunk, and chooses its steps.
  ChunkSteps examine(Range panel, Range variants, bool bounds_only) {
    Totals own = engine_.totals();
    // The engine's totals cover the panel so far. Subtracting the previous ones leaves this chunk's.
    own.add(std::exchange(totals_, own), [](Fixed& now, Fixed before) { now -= before; });
    check_diagonal(own.weights);
    may_have_missing_ = own.missing_calls > 0;
    // Missing calls are counted only up to the last row of the panel, so extrapolate to all samples.
    own.missing_calls = own.missing_calls * task_.source.num_samples / panel.end;
    return choose_steps(
        *calls_, task_.round_limits(),
        {task_.source.num_samples, variants.size(), own, task_.weighted(), task_.fraction_bits(), bounds_only},
        task_.forced_strategy);
  }

  void check_diagonal(Fixed chunk_weights) {
    if (unmeasured_ + chunk_weights <= unmeasured_weights) {
      unmeasured_ += chunk_weights;
      return;
    }
    std::vector<Fixed> const squares = calls_->add_heavy_squares();
    auto const largest = std::max_element(squares.begin(), squares.end());
    if (*largest <= max_heavy_squares) return;
    throw InputError(
        "grm: sample number {} has too many rare alleles: their weights 1 / 2p(1 - p) add up to more than {:.2g}; "
        "leave out that sample or the rarest variants",
        largest - squares.begin() + 1, static_cast<double>(max_heavy_squares));
  }

  void multiply(Range rows) {
    engine_.multiply(products_, rows);
    if (calls_ != nullptr && task_.centered() && may_have_missing_) calls_->add_missing_terms(rows);
  }

  void report_progress(Range rows, Range variants) {
    done_ += pairs_in(rows) / pairs_in(task_.computed_rows()) * static_cast<double>(variants.size()) /
             static_cast<double>(task_.source.num_variants);
    reported_ = std::clamp(done_, reported_, 1.0);
    if (task_.options.progress) task_.options.progress(reported_);
  }

  void finish_panel(Range panel) {
    engine_.finish();
    Totals const totals = engine_.totals();
    summary_.rows.end = overlap(panel, task_.rows()).end;
    summary_.samples_read = panel.end;
    summary_.missing_calls = static_cast<Index>(totals.missing_calls);
    summary_.variance_sum = std::ldexp(static_cast<double>(totals.variances), -task_.fraction_bits());
    summary_.polymorphic_variants = static_cast<Index>(totals.polymorphic);
    if (task_.output.flush) task_.output.flush(summary_);
    if (task_.output.after_panel) task_.output.after_panel(summary_);
  }

  Engine& engine_;
  HardCallEngine* calls_ = engine_.hard_calls();
  Task const& task_;
  GrmSummary summary_;
  PanelScanner scanner_;
  /// Unless the genotypes are on the device, the second pass pays only in tall panels.
  bool screens_ = task_.may_screen() && (task_.forces_screening || task_.plan.keeps_genotypes ||
                                         task_.source.on_device || task_.plan.panel_rows >= 8192);
  std::vector<Product> products_;
  /// `done_` is reset when a panel is computed again without screening. The reported progress never decreases.
  double done_ = 0;
  double reported_ = 0;
  /// These two cover the panel's chunks so far.
  Totals totals_;
  Fixed unmeasured_ = 0;
  /// For the current chunk.
  bool may_have_missing_ = true;
};

}  // namespace

GrmSummary run(Engine& engine, Task const& task) { return Driver(engine, task).run(); }

}  // namespace bitkin::grm_detail
