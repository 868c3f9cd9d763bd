#pragma once

#include <bitkin/core/detail/kokkos_bridge.hpp>

namespace bitkin {

struct RowsAndValues {
  Index rows = 0;
  Index values = 0;
};

/// Hands out a row's number and the range of its values in one 64-bit atomic, so that ranges follow one another in the
/// order of their rows. It starts at zero when its bytes do, as after `AtomicPairCounter counter{}`. All calls on one
/// counter must name the same `limit`, of up to 2^40 rows.
///
/// Rows take the bits of limit.rows + 2^21 in the word, and values that need more than the rest of 63 do not fit.
class AtomicPairCounter {
 public:
  /// The rows and values before the new row, whose `size` is not negative. If it does not fit, `rows` is -1.
  KOKKOS_FUNCTION RowsAndValues reserve(Index size, RowsAndValues limit) {
    int const shift = row_bits(limit);
    Index const room = room_for_values(limit);
    auto const fits = [&](Word word) {
      RowsAndValues const before = unpack(word, shift);
      return before.rows < limit.rows && size <= room - before.values;
    };
    Word const step = static_cast<Word>(size) << shift | 1U;
    // Looking first means that each thread oversteps the limit at most once, which the word has room for.
    Word seen = atomic_read(&word_);
    while (fits(seen)) {
      if (size < (Index{1} << (63 - shift)) >> thread_bits) {
        seen = Kokkos::atomic_fetch_add(&word_, step);
        if (fits(seen)) return unpack(seen, shift);
        if (is_within(seen, limit)) last_within_ = seen;
        return {-1, 0};
      }
      // It has no room for a row this long from each thread.
      Word const found = Kokkos::atomic_compare_exchange(&word_, seen, seen + step);
      if (found == seen) return unpack(seen, shift);
      seen = found;
    }
    Kokkos::atomic_add(&refused_rows_, Index{1});
    Kokkos::atomic_add(&refused_values_, size);
    return {-1, 0};
  }

  /// What was handed out. This and `wanted` are for when all calls to reserve are over.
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
  KOKKOS_FUNCTION static Index room_for_values(RowsAndValues limit) {
    return min(limit.values, (Index{1} << (63 - row_bits(limit))) - 1);
  }
  KOKKOS_FUNCTION static RowsAndValues unpack(Word word, int shift) {
    return {static_cast<Index>(word & ((Word{1} << shift) - 1)), static_cast<Index>(word >> shift)};
  }
  KOKKOS_FUNCTION static bool is_within(Word word, RowsAndValues limit) {
    RowsAndValues const counted = unpack(word, row_bits(limit));
    return counted.rows <= limit.rows && counted.values <= room_for_values(limit);
  }

  /// Values in the high bits, rows in the low ones.
  Word word_;
  /// What the word was when a thread first took it past the limit.
  Word last_within_;
  Index refused_rows_;
  Index refused_values_;
};

}  // namespace bitkin
