#pragma once

#include <bitkin/worklets/grm/summary.hpp>

namespace bitkin {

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
  Index length_in_triangle(Index row) const { return max(min(columns.end, row + 1) - columns.begin, 0); }
};

enum class GrmLayout { triangle, square };

/// The entries of the lower triangle that reach a cutoff, in batches, by row and then by column.
struct GrmPairOutput {
  double cutoff = 0;
  bool keeps_nan = false;
  /// Gets each batch, on the calling thread. Unless `allocate` supplied the memory, it is valid until this returns.
  std::function<void(GrmPair const* pairs, Index count)> take;
  /// Optional: supplies the memory for each batch, which is a device's if the output is `on_device`.
  std::function<GrmPair*(Index count)> allocate;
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

  /// Optional: memory for N, of the same kind and layout as `data`. grm_into(result, counts) checks its shape.
  std::int32_t* counts = nullptr;
  /// Whether the callback's tiles have N.
  bool tiles_have_counts = false;

  /// If set, it gets part of the result in place of `data` and `callback`.
  std::optional<GrmPairOutput> pairs;

  /// For a triangle's callback: each tile is a few rows from column 0 to the last one's diagonal, in order.
  bool whole_rows = false;
  /// Optional: called on the calling thread whenever a panel has arrived, with the summary of all rows so far.
  std::function<void(GrmSummary const&)> after_panel;
  /// Belongs to whatever made the output: a writer of files finishes its work here. It runs just before `after_panel`.
  std::function<void(GrmSummary const&)> flush;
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

}  // namespace bitkin
