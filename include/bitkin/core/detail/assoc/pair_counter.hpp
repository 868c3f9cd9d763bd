#pragma once

#include <bitkin/core/detail/kokkos_bridge.hpp>

namespace bitkin {

struct RowsAndValues {
  Index rows = 0;
  Index values = 0;
};

/// Reserves a row number and the range of the row's values with one 64-bit atomic, so that the ranges are adjacent and
/// in row order. Value-initialize it: `AtomicPairCounter counter{}`. All calls on one counter must pass the same
/// `limit`, of up to 2^40 rows.
///
/// The row count takes as many bits as limit.rows + 2^21 needs. The value count must fit in the rest of 63 bits.
class AtomicPairCounter {
 public:
  /// Returns the rows and values before the new row, or rows = -1 if it does not fit. `size` must not be negative.
  KOKKOS_FUNCTION RowsAndValues reserve(Index size, RowsAndValues limit) {
    int const shift = row_bits(limit);
    Index const max_values = value_limit(limit);
    auto const fits = [&](Word word) {
      RowsAndValues const before = unpack(word, shift);
      return before.rows < limit.rows && size <= max_values - before.values;
    };
    Word const step = static_cast<Word>(size) << shift | 1U;
    // Checking before adding means that each thread overshoots the limit at most once, which the word can hold.
    Word seen = atomic_read(&word_);
    while (fits(seen)) {
      if (size < (Index{1} << (63 - shift)) >> thread_bits) {
        seen = Kokkos::atomic_fetch_add(&word_, step);
        if (fits(seen)) return unpack(seen, shift);
        if (is_within(seen, limit)) last_within_ = seen;
        return {-1, 0};
      }
      // The word could overflow if every thread added a row this long, so compare-and-swap instead.
      Word const found = Kokkos::atomic_compare_exchange(&word_, seen, seen + step);
      if (found == seen) return unpack(seen, shift);
      seen = found;
    }
    Kokkos::atomic_add(&refused_rows_, Index{1});
    Kokkos::atomic_add(&refused_values_, size);
    return {-1, 0};
  }

  /// The rows and values reserved. Call this and `wanted` only after all calls to reserve have finished.
  KOKKOS_FUNCTION RowsAndValues granted(RowsAndValues limit) const {
    return unpack(is_within(word_, limit) ? word_ : last_within_, row_bits(limit));
  }

  /// The limit under which nothing would have been refused.
  KOKKOS_FUNCTION RowsAndValues wanted(RowsAndValues limit) const {
    RowsAndValues const counted = unpack(word_, row_bits(limit));
    return {counted.rows + refused_rows_, counted.values + refused_values_};
  }

 private:
  using Word = unsigned long long;

  /// No device runs 2^21 threads at once.
  static constexpr int thread_bits = 21;

  KOKKOS_FUNCTION static constexpr int row_bits(RowsAndValues limit) {
    return bit_width(limit.rows + (Index{1} << thread_bits));
  }
  KOKKOS_FUNCTION static Index value_limit(RowsAndValues limit) {
    return min(limit.values, (Index{1} << (63 - row_bits(limit))) - 1);
  }
  KOKKOS_FUNCTION static RowsAndValues unpack(Word word, int shift) {
    return {static_cast<Index>(word & ((Word{1} << shift) - 1)), static_cast<Index>(word >> shift)};
  }
  KOKKOS_FUNCTION static bool is_within(Word word, RowsAndValues limit) {
    RowsAndValues const counted = unpack(word, row_bits(limit));
    return counted.rows <= limit.rows && counted.values <= value_limit(limit);
  }

  /// Values in the high bits, rows in the low ones.
  Word word_;
  /// What the word was when a thread first took it past the limit.
  Word last_within_;
  Index refused_rows_;
  Index refused_values_;
};

}  // namespace bitkin
