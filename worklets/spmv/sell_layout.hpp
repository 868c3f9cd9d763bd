#pragma once

// The layout of SpmvForm::slices, which is SELL-C-sigma with C = 32 and sigma = 4,096. The rows of each window of sigma
// rows are sorted by length and grouped into slices of C, one row per lane. A row is stored as a list of runs. A run is
// 1 to 4 adjacent columns, padded where they have no entry, that share one offset from the window's first column. A
// slice has one step for each run of its longest row.

#include "worklets/spmv/policies.hpp"

#include <bitkin/worklets/spmv/detail/raw.hpp>

namespace bitkin::spmv_detail {

inline constexpr Index slice_rows = warp_lanes;
inline constexpr Index window_rows = 4096;
inline constexpr Index window_slices = window_rows / slice_rows;
inline constexpr int longest_run = 4;
inline constexpr int max_offset_bits = 24;
/// A row's number of runs must fit in a byte.
inline constexpr Index longest_sliced_row = 255;

struct ColumnSpan {
  int first;
  int last;

  KOKKOS_FUNCTION void widen(ColumnSpan other) {
    first = other.first < first ? other.first : first;
    last = other.last > last ? other.last : last;
  }
};

/// Splits the rows of a pattern into runs of `length` columns.
struct Runs {
  Pattern pattern;
  int length;
  /// Longer rows are left out here and handled by LongRows.
  Index longest_row;

  /// Calls visit(first column, entries) for each run, and returns the number of runs. Columns increase within a run.
  template <class Visit>
  KOKKOS_FUNCTION int for_each(Index row, Visit const& visit) const {
    Range const entries = row < pattern.num_rows ? pattern.row(row) : Range{};
    if (entries.size() > longest_row) return 0;
    int count = 0;
    for (Index e = entries.begin; e < entries.end; ++count) {
      Index const begin = e;
      int column = pattern.columns[e];
      // A run must not extend past the end of x.
      auto const first = static_cast<int>(min(column, pattern.num_columns - length));
      while (++e < entries.end && column + 1 < first + length && pattern.columns[e] > column &&
             pattern.columns[e] < first + length) {
        column = pattern.columns[e];
      }
      visit(first, Range{begin, e});
    }
    return count;
  }
};

struct SellSlices {
  Index count;
  /// The first step of each slice, followed by the total number of steps.
  Index const* steps;
  /// For each lane, the index of its row within the window.
  std::uint16_t const* row_order;
  ColumnSpan const* windows;

  KOKKOS_FUNCTION Index row(Index slice, int lane) const {
    return slice / window_slices * window_rows + row_order[slice * slice_rows + lane];
  }
};

struct SellLayout {
  Runs runs;
  Buffer<Index> steps;
  Buffer<std::uint16_t> row_order;
  Buffer<ColumnSpan> windows;
  Index num_steps = 0;
  /// The number of bits that the largest column offset needs.
  int offset_bits = 0;

  SellSlices slices() const { return {row_order.size() / slice_rows, steps.data(), row_order.data(), windows.data()}; }
  Index bytes() const { return steps.bytes() + row_order.bytes() + windows.bytes(); }
};

/// Counts the runs in rows 0, step, 2 step, ...
template <class Space>
Index count_runs(Space const& space, Runs const& runs, Index step) {
  auto const add = KOKKOS_LAMBDA(Index i, Index & sum) {
    sum += runs.for_each(i * step, [](int, Range) {});
  };
  Index count = 0;
  Kokkos::parallel_reduce("bitkin::spmv::count_runs", range_policy(space, ceil_div(runs.pattern.num_rows, step)), add,
                          count);
  return count;
}

/// Whether most entries of rows 0, step, 2 step, ... are in rows with a wide span of columns, and are near neither the
/// previous entry nor the one in the row above. Each load of x then misses the L1 cache, whatever the format.
template <class Space>
bool is_scattered(Space const& space, Pattern const& pattern, Index step) {
  auto const vote = KOKKOS_LAMBDA(Index i, Index & votes) {
    constexpr Index near = 16;
    constexpr Index far = 32768;
    Range const entries = pattern.row(i * step);
    Range const above = i > 0 ? pattern.row(i * step - 1) : Range{};
    Index const count = min(entries.size(), 32);
    if (count == 0) return;
    auto const is_near = [&](Index e, Index other) {
      Index const difference = Index{pattern.columns[e]} - pattern.columns[other];
      return -near < difference && difference < near;
    };
    ColumnSpan span{pattern.columns[entries.end - 1], pattern.columns[entries.end - 1]};
    Index alone = 0;
    for (Index k = 0; k < count; ++k) {
      Index const e = entries.begin + k;
      span.widen({pattern.columns[e], pattern.columns[e]});
      alone += (k > 0 && is_near(e, e - 1)) || (k < above.size() && is_near(e, above.begin + k)) ? 0 : 1;
    }
    votes += span.last - span.first < far ? -count : 2 * alone - count;
  };
  Index majority = 0;
  Kokkos::parallel_reduce("bitkin::spmv::count_scattered", range_policy(space, ceil_div(pattern.num_rows, step)), vote,
                          majority);
  return majority > 0;
}

template <class Space>
SellLayout lay_out_runs(Space const& space, Runs const& runs) {
  Index const lanes = round_up(runs.pattern.num_rows, slice_rows);
  Index const num_slices = lanes / slice_rows;
  Index const num_windows = ceil_div(lanes, window_rows);
  SellLayout layout{runs, {space, num_slices + 1}, {space, lanes}, {space, num_windows}};
  ColumnSpan* const windows = layout.windows.data();
  auto const no_columns = ColumnSpan{std::numeric_limits<int>::max(), 0};
  Kokkos::parallel_for(
      "bitkin::spmv::clear_windows", range_policy(space, num_windows),
      KOKKOS_LAMBDA(Index w) { windows[w] = no_columns; });

  // The keys sort the rows by window, and then by decreasing number of runs.
  Index const window_keys = runs.longest_row + 1;
  Buffer<int> const key_buffer(space, lanes);
  Buffer<std::uint16_t> const row_buffer(space, lanes);
  int* const keys = key_buffer.data();
  std::uint16_t* const unsorted = row_buffer.data();
  Buffer<ColumnSpan> span_buffer(space, lanes);
  ColumnSpan* const spans = span_buffer.data();
  auto const measure_row = KOKKOS_LAMBDA(Index row) {
    ColumnSpan span = no_columns;
    int const count = runs.for_each(row, [&](int first, Range) { span.widen({first, first}); });
    keys[row] = static_cast<int>(row / window_rows * window_keys + runs.longest_row - count);
    unsorted[row] = static_cast<std::uint16_t>(row % window_rows);
    spans[row] = span;
  };
  for_each_row(space, "bitkin::spmv::find_row_spans", lanes, measure_row);
  auto const widen_window = KOKKOS_LAMBDA(Index slice) {
    ColumnSpan span = no_columns;
    for (Index lane = 0; lane < slice_rows; ++lane) span.widen(spans[slice * slice_rows + lane]);
    Kokkos::atomic_fetch_min(&windows[slice / window_slices].first, span.first);
    Kokkos::atomic_fetch_max(&windows[slice / window_slices].last, span.last);
  };
  Kokkos::parallel_for("bitkin::spmv::find_window_spans", range_policy(space, num_slices), widen_window);
  span_buffer = {};

  Buffer<std::uint32_t> const key_offsets(space, num_windows * window_keys + 1);
  group(space, lanes, num_windows * window_keys, keys, {unsorted, 2}, {key_offsets.data(), 4}, layout.row_order.data());

  SellSlices const slices = layout.slices();
  Index* const steps = layout.steps.data();
  auto const scan = KOKKOS_LAMBDA(Index slice, Index & step, bool is_final) {
    if (is_final) steps[slice] = step;
    if (slice < num_slices) step += runs.longest_row - keys[slices.row(slice, 0)] % window_keys;
  };
  Kokkos::parallel_scan("bitkin::spmv::lay_out_runs", range_policy(space, num_slices + 1), scan, layout.num_steps);
  auto const measure = KOKKOS_LAMBDA(Index w, Index & widest) {
    widest = max(widest, Index{windows[w].last} - windows[w].first);
  };
  Index max_offset = 0;
  Kokkos::parallel_reduce("bitkin::spmv::widest_window", range_policy(space, num_windows), measure,
                          Kokkos::Max<Index>(max_offset));
  layout.offset_bits = bit_width(max(max_offset, 0));
  return layout;
}

}  // namespace bitkin::spmv_detail
