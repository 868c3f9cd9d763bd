#pragma once

#include "worklets/spmv/row_kernels.hpp"
#include "worklets/spmv/sell_layout.hpp"

namespace bitkin::spmv_detail {

/// The position of a value within a step. Adjacent values belong to adjacent lanes on a GPU, and to one run on a CPU.
KOKKOS_FORCEINLINE_FUNCTION constexpr int slot_of(bool on_gpu, int run, int lane, int r) {
  return on_gpu ? r * warp_lanes + lane : lane * run + r;
}

/// For each lane, a step holds a run of values and a column offset, split into 16 low bits and optionally 8 high bits.
template <class Scalar>
struct SellData {
  std::uint16_t* low;
  std::uint8_t* high;
  Scalar* values;
};

/// Writes a lane's values, and its offsets unless `low` is null.
template <class Scalar>
struct FillLane {
  Runs runs;
  SellSlices slices;
  Scalar const* from;
  SellData<Scalar> to;
  bool on_gpu;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Index const slice = i / slice_rows;
    auto const lane = static_cast<int>(i % slice_rows);
    int const base = slices.windows[slice / window_slices].first;
    Index step = slices.steps[slice];
    auto const write = [&](int first, Range entries) {
      if (to.low != nullptr) to.low[step * slice_rows + lane] = static_cast<std::uint16_t>(first - base);
      if (to.high != nullptr) to.high[step * slice_rows + lane] = static_cast<std::uint8_t>((first - base) >> 16);
      for (int r = 0; r < runs.length; ++r) {
        bool const is_next = entries.size() > 0 && runs.pattern.columns[entries.begin] == first + r;
        to.values[step * runs.length * slice_rows + slot_of(on_gpu, runs.length, lane, r)] =
            is_next ? as_entry(from[entries.begin++]) : 0;
      }
      ++step;
    };
    runs.for_each(slices.row(slice, lane), write);
    while (step < slices.steps[slice + 1]) write(base, {});
  }
};

template <class Scalar, int run, bool has_high, bool on_gpu>
struct SellProduct {
  SellSlices slices;
  SellData<Scalar> data;
  Index num_rows;
  Operands<Scalar> vectors;

  KOKKOS_FORCEINLINE_FUNCTION Scalar const* x_of(Index slice) const {
    return vectors.x + slices.windows[slice / window_slices].first;
  }

  KOKKOS_FORCEINLINE_FUNCTION unsigned offset_at(Index index) const {
    unsigned const low = stream(data.low + index);
    return has_high ? low | unsigned{stream(data.high + index)} << 16 : low;
  }

  /// Sums one row in batches of steps, so that all loads of a batch are in flight together.
  KOKKOS_FORCEINLINE_FUNCTION Scalar sum(Index slice, int lane) const {
    constexpr int batch = 8 / run;
    Scalar const* const x = x_of(slice);
    Index const first = slices.steps[slice];
    Index index = first * slice_rows + lane;
    Scalar const* slots = data.values + first * run * slice_rows + slot_of(on_gpu, run, lane, 0);
    Scalar total = 0;
    for (auto left = static_cast<int>(slices.steps[slice + 1] - first); left > 0; left -= batch) {
      unsigned offsets[batch];
      Scalar values[batch * run];
      Scalar xs[batch * run];
      BITKIN_UNROLL
      for (int k = 0; k < batch; ++k) offsets[k] = k < left ? offset_at(index + k * slice_rows) : 0;
      BITKIN_UNROLL
      for (int i = 0; i < batch * run; ++i)
        // NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result): a small constant once unrolled
        values[i] = i / run < left ? stream(slots + i / run * run * slice_rows + slot_of(on_gpu, run, 0, i % run)) : 0;
      BITKIN_UNROLL
      for (int i = 0; i < batch * run; ++i) xs[i] = i / run < left ? gather<true>(x + offsets[i / run] + i % run) : 0;
      BITKIN_UNROLL
      for (int i = 0; i < batch * run; ++i) total += values[i] * (is_padding(values[i]) ? 0 : xs[i]);
      index += batch * slice_rows;
      if (left > batch) slots += slice_rows * batch * run;
    }
    return total;
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team, Index slice) const {
    if constexpr (on_gpu) {
      Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, int{slice_rows}), [&](int lane) {
        Index const row = slices.row(slice, lane);
        Scalar const total = sum(slice, lane);
        if (row < num_rows) vectors.store(row, total);
      });
    } else {
      multiply_on_host(slice);
    }
  }

  /// Several steps at once save loads and stores of the sums.
  template <int count>
  KOKKOS_FORCEINLINE_FUNCTION void add_steps(Scalar const* x, Index step, Scalar (&sums)[slice_rows][run]) const {
    constexpr Index step_values = run * slice_rows;
    Scalar const* const values = data.values + step * step_values;
    prefetch_ahead(data.low + step * slice_rows, count * slice_rows);
    for (Index lane = 0; lane < slice_rows; ++lane) {
      prefetch_ahead(values + lane * count * run, count * run);
      Scalar own[run];
      for (int r = 0; r < run; ++r) own[r] = sums[lane][r];
      BITKIN_UNROLL
      for (int k = 0; k < count; ++k) {
        Scalar const* const xs = x + offset_at((step + k) * slice_rows + lane);
        for (int r = 0; r < run; ++r) own[r] += values[k * step_values + lane * run + r] * xs[r];
      }
      for (int r = 0; r < run; ++r) sums[lane][r] = own[r];
    }
  }

  /// Out of line, so that the loop that rarely calls it keeps its registers.
  [[gnu::noinline, gnu::cold]] KOKKOS_FUNCTION Scalar sum_again(Index slice, int lane) const {
    return sum(slice, lane);
  }

  /// Reads the slice in memory order. Like DiaBlock, it multiplies the padding too, and recomputes NaN rows.
  KOKKOS_FUNCTION void multiply_on_host(Index slice) const {
    // One accumulator per position in a run, so that the vectorized loop needs no shuffles.
    Scalar sums[slice_rows][run] = {};
    Index step = slices.steps[slice];
    for (; step + 4 <= slices.steps[slice + 1]; step += 4) add_steps<4>(x_of(slice), step, sums);
    Index const left = slices.steps[slice + 1] - step;
    if (left == 3) add_steps<3>(x_of(slice), step, sums);
    if (left == 2) add_steps<2>(x_of(slice), step, sums);
    if (left == 1) add_steps<1>(x_of(slice), step, sums);
    // A local copy cannot alias y, so alpha and beta stay in registers.
    Operands<Scalar> const operands = vectors;
    for (int lane = 0; lane < slice_rows; ++lane) {
      Index const row = slices.row(slice, lane);
      Scalar total = sums[lane][0];
      for (int r = 1; r < run; ++r) total += sums[lane][r];
      if (row < num_rows) operands.store(row, std::isnan(total) ? sum_again(slice, lane) : total);
    }
  }
};

template <class Space, class Scalar, int run = longest_run>
void multiply_sell(Space const& space, SellLayout const& layout, SellData<Scalar> const& data, int team_threads,
                   Operands<Scalar> const& vectors) {
  if constexpr (run > 1) {
    if (layout.runs.length < run)
      return multiply_sell<Space, Scalar, run - 1>(space, layout, data, team_threads, vectors);
  }
  static std::string const label = "bitkin::spmv::sell";
  SellSlices const slices = layout.slices();
  Index const num_rows = layout.runs.pattern.num_rows;
  constexpr bool on_gpu = is_gpu<Space>;
  auto const launch = [&](auto const& product) {
    for_each_vector(space, label, slices.count, warp_lanes, team_threads, 32, product);
  };
  if (data.high != nullptr) return launch(SellProduct<Scalar, run, true, on_gpu>{slices, data, num_rows, vectors});
  launch(SellProduct<Scalar, run, false, on_gpu>{slices, data, num_rows, vectors});
}

}  // namespace bitkin::spmv_detail
