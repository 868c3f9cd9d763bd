#pragma once

// The build steps of an association for one key, value or row. AssocBuilder runs them in parallel.

#include <bitkin/core/detail/assoc/counters.hpp>
#include <bitkin/core/detail/assoc/pair_counter.hpp>
#include <bitkin/core/detail/assoc/status.hpp>
#include <bitkin/core/spans.hpp>

#include <new>

namespace bitkin {

/// A row that the caller is to write. If it did not fit, `index` is -1 and `values` is empty.
template <class Value>
struct AssocRow {
  Index index = -1;
  Span<Value> values;
};

namespace detail {

/// An association's state apart from its three arrays. It starts as zero bytes.
struct AssocState {
  enum class Phase : Index { open, filling, appended };

  CountErrors counting;
  AtomicPairCounter rows;
  Index counted;
  Index lost;
  Index out_of_order;
  Phase phase;
};

/// The counts are separate from the offsets, so that filling a key too often cannot overwrite its neighbour.
template <class Value, class Offset>
struct AssocSteps {
  using Count = CountFor<Offset>;
  using Phase = AssocState::Phase;

  Offset* offsets = nullptr;
  Count* counts = nullptr;
  Value* contents = nullptr;
  AssocState* state = nullptr;
  RowsAndValues limit;

  KOKKOS_FUNCTION Counts<Count> counters() const { return {counts, limit.rows, &state->counting}; }
  KOKKOS_FUNCTION bool is_open() const { return state->phase == Phase::open; }
  KOKKOS_FUNCTION bool has_rows() const { return state->rows.wanted(limit).rows > 0; }

  KOKKOS_FUNCTION bool expect(Phase phase) const {
    if (state->phase == phase) return true;
    Kokkos::atomic_add(&state->out_of_order, Index{1});
    return false;
  }

  /// Called for each key from 0 to limit.rows inclusive.
  KOKKOS_FUNCTION void zero(Index key) const {
    offsets[key] = 0;
    if (key < limit.rows) counts[key] = 0;
    if (key == limit.rows) *state = {};
  }

  /// Filling decrements the key's count, which gives the value's distance from the end of the key's range.
  KOKKOS_FUNCTION bool fill(Index key, Value const& value) const {
    if (expect(Phase::filling) && counters().admit(key)) {
      Count const left = Kokkos::atomic_fetch_sub(&counts[key], Count{1});
      Offset const end = offsets[key + 1];
      if (left - 1 < static_cast<Count>(end - offsets[key])) {
        new (&contents[end - left]) Value(value);
        return true;
      }
      // The count has wrapped below zero, perhaps by several threads. Undo that, or it would look like a huge count.
      if (Count{0} - left < Count{1} << 21) Kokkos::atomic_add(&counts[key], Count{1});
    }
    Kokkos::atomic_add(&state->lost, Index{1});
    return false;
  }

  KOKKOS_FUNCTION AssocRow<Value> reserve_row(Index size) const {
    if (size < 0) {
      Kokkos::atomic_add(&state->counting.negative, Index{1});
      return {};
    }
    if (!expect(Phase::open)) {
      Kokkos::atomic_add(&state->lost, size);
      return {};
    }
    RowsAndValues const before = state->rows.reserve(size, limit);
    if (before.rows < 0) return {};
    offsets[before.rows + 1] = static_cast<Offset>(before.values + size);
    return {before.rows, {contents + before.values, size}};
  }

  /// Clamps the key's end offset to the capacity.
  KOKKOS_FUNCTION void end_key(Index key, Index counted_through) const {
    offsets[key + 1] = static_cast<Offset>(min(counted_through, limit.values));
  }

  KOKKOS_FUNCTION void empty_if_unused(Index row) const {
    RowsAndValues const used = state->rows.granted(limit);
    if (row >= used.rows) end_key(row, used.values);
  }

  KOKKOS_FUNCTION void close() const {
    if (is_open()) state->phase = has_rows() ? Phase::appended : Phase::filling;
  }

  /// What was counted for `key` and not filled.
  KOKKOS_FUNCTION Index left_over(Index key) const {
    auto const left = static_cast<Index>(counts[key]);
    return state->phase == Phase::filling ? min(left, offsets[key + 1] - offsets[key]) : left;
  }
};

/// `left_over` is the sum over all keys.
KOKKOS_INLINE_FUNCTION AssocStatus status_from(AssocState const& state, RowsAndValues limit, Index left_over) {
  RowsAndValues const wanted = state.rows.wanted(limit);
  bool const is_filling = state.phase == AssocState::Phase::filling;
  AssocStatus status;
  status.num_keys = limit.rows;
  status.capacity = limit.values;
  status.keys_needed = max(limit.rows, max(state.counting.keys_needed, wanted.rows));
  status.values_needed = (is_filling ? state.counted : left_over) + state.counting.uncounted + wanted.values;
  status.lost = max(state.lost, state.counting.uncounted) + wanted.values - state.rows.granted(limit).values;
  status.unfilled = is_filling ? left_over : 0;
  status.negative = state.counting.negative;
  status.out_of_order = state.out_of_order + (wanted.rows > 0 ? left_over : 0);
  status.finalized = state.phase != AssocState::Phase::open;
  return status;
}

template <class Steps>
struct ZeroKeys {
  Steps steps;
  KOKKOS_FUNCTION void operator()(Index key) const { steps.zero(key); }
};

template <class Steps>
struct ScanKeys {
  using value_type = Index;
  Steps steps;

  KOKKOS_FUNCTION void operator()(Index key, Index& counted, bool is_final) const {
    counted += static_cast<Index>(steps.counts[key]);
    if (!is_final || !steps.is_open()) return;
    if (steps.has_rows()) return steps.empty_if_unused(key);
    steps.end_key(key, counted);
    if (key == steps.limit.rows - 1) steps.state->counted = counted;
  }
};

template <class Steps>
struct CloseKeys {
  Steps steps;
  KOKKOS_FUNCTION void operator()(Index /*only*/) const { steps.close(); }
};

template <class Steps>
struct SumLeftOver {
  Steps steps;
  KOKKOS_FUNCTION void operator()(Index key, Index& sum) const { sum += steps.left_over(key); }
};

}  // namespace detail
}  // namespace bitkin
