#pragma once

#include <bitkin/worklets/grm/summary.hpp>

namespace bitkin {

/// Part of the result in host memory, valid until the callback returns.
struct GrmTile {
  Range rows;
  Range columns;
  /// Row-major, without padding.
  double const* values = nullptr;
  /// N in the same order, if the output asks for it.
  std::int32_t const* counts = nullptr;

  /// Both indices refer to the whole matrix, not to the tile.
  Index position(Index row, Index column) const {
    return (row - rows.begin) * columns.size() + (column - columns.begin);
  }
  double const& operator()(Index row, Index column) const { return values[position(row, column)]; }

  /// How many of the row's values, from the tile's first column on, lie in the lower triangle.
  Index length_in_triangle(Index row) const { return max(min(columns.end, row + 1) - columns.begin, 0); }
};

enum class GrmLayout { triangle, square };

/// Delivers the entries of the lower triangle that are at least `cutoff`, in batches, sorted by row and then by column.
struct GrmPairOutput {
  double cutoff = 0;
  bool keeps_nan = false;
  /// Receives each batch on the calling thread. The memory is valid until it returns, unless `allocate` supplied it.
  std::function<void(GrmPair const* pairs, Index count)> take;
  /// Optional: supplies the memory for each batch. It must be device memory if the output is `on_device`.
  std::function<GrmPair*(Index count)> allocate;
};

/// Where the result goes.
struct GrmOutput {
  GrmLayout layout = GrmLayout::triangle;

  /// Memory that the caller owns: a packed lower triangle by rows, or a square whose rows are `stride` values apart.
  void* data = nullptr;
  bool is_float = false;
  Index stride = 0;
  /// Whether `data` is device memory, which the host cannot write.
  bool on_device = false;

  /// If set, it receives the result instead of `data`.
  std::function<void(GrmTile const&)> callback;

  /// The number of samples that the output was made for, which grm checks; -1 accepts any number.
  Index num_samples = -1;

  /// Optional: memory for N, of the same kind and layout as `data`. grm_into(result, counts) checks its shape.
  std::int32_t* counts = nullptr;
  /// Whether the callback's tiles have N.
  bool tiles_have_counts = false;

  /// If set, it receives the selected pairs, and `data` and `callback` are not used.
  std::optional<GrmPairOutput> pairs;

  /// For a triangle's callback: tiles arrive in order, and each has a few rows from column 0 up to the diagonal.
  bool whole_rows = false;
  /// Optional: called on the calling thread after each panel has been delivered, with the summary of all rows so far.
  std::function<void(GrmSummary const&)> after_panel;
  /// Reserved for the code that made the output, such as a file writer. It runs just before `after_panel`.
  std::function<void(GrmSummary const&)> flush;
};

/// Delivers the result tile by tile on the calling thread, while later tiles are computed. The lower triangle arrives
/// from top to bottom and left to right, with whole diagonal tiles. For a square, other tiles are followed by their
/// transposes.
inline GrmOutput grm_tiles(GrmLayout layout, std::function<void(GrmTile const&)> callback) {
  GrmOutput output;
  output.layout = layout;
  output.callback = std::move(callback);
  return output;
}

/// Delivers only the entries of at least `cutoff`, diagonal included. They are selected on the computing device.
inline GrmOutput grm_pairs(double cutoff, std::function<void(GrmPair const* pairs, Index count)> take) {
  GrmOutput output;
  output.pairs = {cutoff, false, std::move(take), {}};
  return output;
}

}  // namespace bitkin
