#include <bitkin/core/errors.hpp>
#include <bitkin/core/host_tiles.hpp>
#include <bitkin/worklets/grm/engine.hpp>
#include <bitkin/worklets/grm/surveyor.hpp>

#include <algorithm>

namespace bitkin::grm_detail {
namespace {

/// Emits the band's part of the lower triangle, and for a square its mirror, in blocks `width` columns wide.
void emit_band(Engine& engine, Task const& task, Scaling const& scaling, Range band, Index width) {
  Range const left{0, band.begin};
  for (Index piece = 0; piece < ceil_div(left.size(), width); ++piece) {
    Range const columns = piece_of(left, width, piece);
    engine.emit({band, columns}, scaling);
    if (task.output.layout == GrmLayout::square) engine.emit({columns, band}, scaling);
  }
  engine.emit({band, band}, scaling);
}

void check_weighted(Task const& task, Totals const& totals) {
  if (totals.weights >= most_weight_sum) {
    throw InputError(concat("grm: the variants are too many and too rare: their weights 1 / 2p(1 - p) add up to ",
                            static_cast<double>(totals.weights), ", and the limit is ",
                            static_cast<double>(most_weight_sum), "; leave out the rarest"));
  }
  if (task.options.method == GrmMethod::plink && totals.contradicted > 0) {
    throw InputError(concat("grm: at ", totals.contradicted,
                            " of the variants a sample has an allele whose given "
                            "frequency is 0, so plink would divide by zero"));
  }
}

void check_unweighted(Totals const& totals) {
  // Rounding the weights moves a result by at most four last bits a polymorphic variant.
  constexpr double tolerance = 1e-6;
  if (4 * static_cast<double>(totals.polymorphic) > tolerance * static_cast<double>(totals.variances)) {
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
    throw InputError(concat("no usable variant: none of the ", task.source.num_variants, " is polymorphic, so ",
                            normalized ? "vanraden" : "gcta", " would divide by zero"));
  }
  scaling.has_missing_terms = task.weighted() || totals.missing_calls != 0;
  scaling.fraction_bits = task.fraction_bits();
  scaling.squares = totals.squares;
  scaling.divisor = normalized ? static_cast<double>(totals.variances) : std::ldexp(1.0, task.fraction_bits());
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

GrmSummary run(Engine& engine, Task const& task) {
  Range const samples{0, task.source.num_samples};
  Range const variants{0, task.source.num_variants};
  Index const chunks = ceil_div(variants.size(), task.plan.chunk_variants);
  Index const side = engine.writes_in_place() ? samples.size() : task.options.tile;

  double done = 0;
  auto const multiply = [&](Range rows, Range chunk) {
    engine.multiply(rows);
    if (task.weighted()) {
      for_each_round(engine.factors(), chunk.size(), engine.round_shape(),
                     [&](Round const& round) { engine.multiply_round(round); });
    }
    done += static_cast<double>(triangle_size(rows.end) - triangle_size(rows.begin)) /
            static_cast<double>(triangle_size(samples.end)) * static_cast<double>(chunk.size()) /
            static_cast<double>(variants.size());
    if (task.options.progress) task.options.progress(std::min(done, 1.0));
  };

  // The last chunk goes band by band, so that one band leaves while the next is computed. Rounds would have to be
  // prepared again for each band.
  bool const by_bands = chunks > 0 && !task.weighted() && !task.output.pairs;
  Surveyor surveyor(engine, task);
  for (Index p = 0; p < ceil_div(samples.size(), task.plan.panel_rows); ++p) {
    Range const panel = piece_of(samples, task.plan.panel_rows, p);
    engine.start_panel(panel);
    Range chunk;
    for (Index c = 0; c < chunks; ++c) {
      chunk = piece_of(variants, task.plan.chunk_variants, c);
      engine.load(chunk);
      if (c + 1 < chunks || !by_bands) multiply(panel, chunk);
    }
    Scaling const scaling = scaling_for(task, task.centered() ? engine.totals() : Totals{});
    for (Index b = 0; !task.output.pairs && b < ceil_div(panel.size(), side); ++b) {
      Range const band = piece_of(panel, side, b);
      if (by_bands) multiply(band, chunk);
      emit_band(engine, task, scaling, band, side);
    }
    if (task.segment_slots() > 0) surveyor.visit(panel, scaling);
  }
  engine.finish();
  Totals const totals = engine.totals();
  return {task.plan, static_cast<Index>(totals.missing_calls),
          std::ldexp(static_cast<double>(totals.variances), -task.fraction_bits()),
          static_cast<Index>(totals.polymorphic), surveyor.survey()};
}

}  // namespace bitkin::grm_detail
