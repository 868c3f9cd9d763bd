#pragma once

// How the portable and tensor-core kernels divide one product of bit planes into units of work.

#include "worklets/grm/products.hpp"

namespace bitkin::grm_detail {

/// The top left corner of a block of the result, and the steps of variants that one unit of work adds to it.
struct WorkUnit {
  Index row;
  Index column;
  Range steps;
};

/// Adds one product of the planes to the blocks on or below the diagonal in `rows`.
struct ProductJob {
  Planes planes;
  PanelSums sums;
  Range rows;
  /// Blocks are numbered column by column within bands of this many rows, so that concurrent blocks share operands.
  Index band = block_side;
  /// Each of the last `split_blocks` blocks is split into `pieces` ranges of steps, to occupy idle multiprocessors.
  Index split_blocks = 0;
  Index pieces = 1;
  Product product;
  /// These three are copied from a Round. If `runs` is null, all factors are 1.
  Run const* runs = nullptr;
  int num_runs = 0;
  int shift = 0;
  /// Whether the counter holds nothing yet, so that results are stored instead of added. No block may then be split.
  bool overwrites = false;

  /// `device_runs` is a copy of the round's runs that kernels can read.
  void set_round(Round const& round, GrmKernel kernel, Run const* device_runs) {
    product = square_of(round.plane, kernel);
    runs = device_runs;
    num_runs = round.num_runs;
    shift = round.shift;
  }

  /// A number past the end gives the last run.
  BITKIN_INLINE Run run(int number) const {
    if (runs == nullptr) return {static_cast<std::int32_t>(planes.steps * step_variants)};
    return runs[number < num_runs ? number : num_runs - 1];
  }

  /// Computes the product over `steps` with one set of 32-bit accumulators, for runs of whole granules. add(count)
  /// accumulates the next `count` granules of the current term, and scale(factor) multiplies the accumulators.
  ///
  /// A second set would not fit into the registers. So the accumulators are divided by a run's factor before the run
  /// and multiplied by it afterwards, modulo 2^32, where every odd number has an inverse. The final result fits.
  template <int Granule = step_variants, class Scale, class Add>
  BITKIN_INLINE void walk(Range steps, Scale const& scale, Add const& add) const {
    auto const begin = static_cast<int>(steps.begin * (step_variants / Granule));
    auto const end = static_cast<int>(steps.end * (step_variants / Granule));
    int first = 0;
    for (int stride = 1 << 15; stride > 0; stride /= 2) {
      if (first + stride < num_runs && runs[first + stride - 1].end <= begin * Granule) first += stride;
    }
    std::uint32_t pending_factor = 1;
    BITKIN_DO_NOT_UNROLL
    for (int term = 0; term < product.num_terms; ++term) {
      Run next = run(first);
      BITKIN_DO_NOT_UNROLL
      for (int position = begin, number = first; position < end;) {
        Run const current = next;
        next = run(++number);
        // The last run includes the padding of the last step.
        int const run_end = current.end / Granule;
        int const count = (number < num_runs && run_end < end ? run_end : end) - position;
        scale(pending_factor * current.inverse);
        add(count);
        pending_factor = static_cast<std::uint32_t>(current.factor);
        position += count;
      }
      pending_factor *= static_cast<std::uint32_t>(product.term(term).then_times);
    }
    scale(pending_factor);
  }

  BITKIN_INLINE Index num_blocks() const {
    return triangle_size(ceil_div(rows.end, block_side)) - triangle_size(rows.begin / block_side);
  }
  BITKIN_INLINE Index num_units() const { return num_blocks() + split_blocks * (pieces - 1); }

  /// Chooses the split of the last, partial wave of blocks that takes the least time.
  void balance(Index concurrent) {
    constexpr Index min_steps = 4;
    constexpr Index overhead_steps = 2;
    split_blocks = num_blocks() % concurrent;
    auto const time = [&](Index cuts) {
      return ceil_div(split_blocks * cuts, concurrent) * (ceil_div(planes.steps, cuts) + overhead_steps);
    };
    pieces = 1;
    for (Index cuts = 2; cuts <= min(concurrent, planes.steps / min_steps); ++cuts) {
      if (time(cuts) < time(pieces)) pieces = cuts;
    }
  }

  BITKIN_INLINE WorkUnit unit(Index number) const {
    Range steps{0, planes.steps};
    Index const whole_blocks = num_blocks() - split_blocks;
    if (number >= whole_blocks) {
      Index const piece = (number - whole_blocks) / split_blocks;
      steps = {planes.steps * piece / pieces, planes.steps * (piece + 1) / pieces};
      number -= piece * split_blocks;
    }
    Index const bottom = ceil_div(rows.end, block_side);
    Index top = rows.begin / block_side;
    Index height = min(band / block_side, bottom - top);
    while (number >= top * height + triangle_size(height)) {
      number -= top * height + triangle_size(height);
      top += height;
      height = min(height, bottom - top);
    }
    if (number < top * height) return {(top + number % height) * block_side, number / height * block_side, steps};
    for (number -= top * height; number >= height; ++top, --height) number -= height;
    return {(top + number) * block_side, top * block_side, steps};
  }

  /// For kernels that cover a block with several tiles. `number` is less than num_tiles().
  template <int TileRows, int TileColumns>
  BITKIN_INLINE WorkUnit tile(Index number) const {
    constexpr Index down = block_side / TileRows;
    constexpr Index across = block_side / TileColumns;
    WorkUnit work = unit(number / (down * across));
    work.row += number % down * TileRows;
    work.column += number / down % across * TileColumns;
    return work;
  }

  template <int TileRows, int TileColumns>
  Index num_tiles() const {
    return num_units() * (block_side / TileRows) * (block_side / TileColumns);
  }

  /// Whether a tile of `height` rows intersects the lower triangle and holds more than padding.
  BITKIN_INLINE bool needs(WorkUnit const& work, Index height) const {
    return work.row < rows.end && work.column < min(work.row + height, rows.end);
  }
};

}  // namespace bitkin::grm_detail
