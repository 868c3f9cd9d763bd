#include "worklets/spmv/policies.hpp"

#include <bitkin/core/detail/bits.hpp>
#include <bitkin/worklets/spmv/detail/library.hpp>

namespace bitkin::spmv_detail {

template <class Space>
void Patterns<Space>::check_indices(Space const& space, char const* function, char const* kind, int const* indices,
                                    Index count, Index limit) {
  auto const find_wrong = KOKKOS_LAMBDA(Index e, Index & lowest) {
    if (indices[e] < 0 || indices[e] >= limit) lowest = min(lowest, e);
  };
  Index first = count;
  Kokkos::parallel_reduce("bitkin::sparse::check_indices", range_policy(space, count), find_wrong,
                          Kokkos::Min<Index>(first));
  if (first >= count) return;
  int index = 0;
  detail::download_values(space, &index, indices + first, 1);
  throw InputError("{0}: entry {1} is in {2} {3}, but the matrix has {4} {2}s, numbered from 0", function, first, kind,
                   index, limit);
}

template <class Space>
Index Patterns<Space>::check_pattern(Space const& space, char const* function, Pattern const& pattern) {
  // An invalid row gets an impossible length, so one reduction both checks the rows and finds the longest.
  auto const measure = KOKKOS_LAMBDA(Index row, Index & longest) {
    Range const entries = pattern.row(row);
    bool const is_wrong = entries.begin < 0 || entries.end < entries.begin || (row == 0 && entries.begin != 0) ||
                          (row + 1 == pattern.num_rows && entries.end != pattern.num_entries);
    longest = max(longest, is_wrong ? pattern.num_entries + 1 : entries.size());
  };
  Index longest_row = 0;
  Kokkos::parallel_reduce("bitkin::sparse::check_offsets", range_policy(space, pattern.num_rows), measure,
                          Kokkos::Max<Index>(longest_row));
  if (longest_row > pattern.num_entries || (pattern.num_rows == 0 && pattern.num_entries > 0)) {
    throw InputError("{}: the row offsets must start at 0, never fall, and end at the number of entries, {}", function,
                     pattern.num_entries);
  }
  check_indices(space, function, "column", pattern.columns, pattern.num_entries, pattern.num_columns);
  return max(longest_row, 0);
}

template <class Space>
Index Patterns<Space>::count_entries_beyond(Space const& space, Pattern const& pattern, Index skipped) {
  auto const add = KOKKOS_LAMBDA(Index row, Index & sum) { sum += max(pattern.row(row).size() - skipped, 0); };
  Index count = 0;
  Kokkos::parallel_reduce("bitkin::sparse::count_entries", range_policy(space, pattern.num_rows), add, count);
  return count;
}

template <class Space>
Index Patterns<Space>::count_rows_longer(Space const& space, Pattern const& pattern, Index length) {
  auto const add = KOKKOS_LAMBDA(Index row, Index & sum) { sum += pattern.row(row).size() > length ? 1 : 0; };
  Index count = 0;
  Kokkos::parallel_reduce("bitkin::sparse::count_rows", range_policy(space, pattern.num_rows), add, count);
  return count;
}

template <class Space>
Index Patterns<Space>::hyb_width(Space const& space, Pattern const& pattern, Index longest_row) {
  Range widths{0, longest_row};
  while (widths.size() > 0) {
    Index const width = (widths.begin + widths.end) / 2;
    Index const longer = count_rows_longer(space, pattern, width);
    widths = 3 * longer < pattern.num_rows || longer < 4096 ? Range{widths.begin, width} : Range{width + 1, widths.end};
  }
  return widths.begin;
}

template <class Space>
Index Patterns<Space>::lay_out_slices(Space const& space, Pattern const& pattern, Index height, Index* slice_offsets) {
  auto const scan = KOKKOS_LAMBDA(Index slice, Index & offset, bool is_final) {
    if (is_final) slice_offsets[slice] = offset;
    Range const rows = piece_of({0, pattern.num_rows}, height, slice);
    Index width = 0;
    for (Index row = rows.begin; row < rows.end; ++row) width = max(width, pattern.row(row).size());
    offset += width * height;
  };
  Index slots = 0;
  Kokkos::parallel_scan("bitkin::sparse::lay_out_slices", range_policy(space, ceil_div(pattern.num_rows, height) + 1),
                        scan, slots);
  return slots;
}

template <class Space>
Index Patterns<Space>::find_diagonals(Space const& space, Pattern const& pattern, Index step,
                                      std::function<int*(Index)> const& allocate) {
  // Bit b stands for the diagonal of offset b - num_rows.
  Buffer<std::uint32_t> const occupied(space, ceil_div(pattern.num_rows + pattern.num_columns, 32));
  std::uint32_t* const words = occupied.data();
  Kokkos::parallel_for(
      "bitkin::sparse::clear_diagonals", range_policy(space, occupied.size()),
      KOKKOS_LAMBDA(Index w) { words[w] = 0; });

  auto const mark = KOKKOS_LAMBDA(Index i) {
    Index const row = i * step;
    Range const entries = pattern.row(row);
    Range const above = i > 0 ? pattern.row(row - step) : Range{};
    // Skips diagonals that the previous sampled row marks, or all rows of a stencil would contend for a few words.
    auto const is_new = [&](Index k) {
      return k >= above.size() || pattern.columns[above.begin + k] + step != pattern.columns[entries.begin + k];
    };
    // This read-only pass, whose loads can overlap, shows that most rows have nothing to mark.
    bool has_new = entries.size() > above.size();
    for (Index k = 0; k < min(entries.size(), above.size()); ++k) has_new |= is_new(k);
    for (Index k = 0; has_new && k < entries.size(); ++k) {
      if (!is_new(k)) continue;
      Index const bit = pattern.columns[entries.begin + k] - row + pattern.num_rows;
      std::uint32_t const mask = 1U << bit % 32;
      if ((atomic_read(words + bit / 32) & mask) == 0) Kokkos::atomic_fetch_or(words + bit / 32, mask);
    }
  };
  for_each_row(space, "bitkin::sparse::mark_diagonals", ceil_div(pattern.num_rows, step), mark);

  auto const each_word = range_policy(space, occupied.size());
  Index count = 0;
  Kokkos::parallel_reduce(
      "bitkin::sparse::count_diagonals", each_word, KOKKOS_LAMBDA(Index w, Index & sum) { sum += popcount(words[w]); },
      count);
  int* const offsets = allocate(count);
  auto const list = KOKKOS_LAMBDA(Index w, Index & slot, bool is_final) {
    for (std::uint32_t bits = words[w]; bits != 0; bits &= bits - 1, ++slot) {
      if (is_final) offsets[slot] = static_cast<int>(32 * w + lowest_bit(bits) - pattern.num_rows);
    }
  };
  if (offsets != nullptr) Kokkos::parallel_scan("bitkin::sparse::list_diagonals", each_word, list);
  return count;
}

#define BITKIN_INSTANTIATE(Space) template struct Patterns<Space>;
BITKIN_FOR_EACH_SPACE(BITKIN_INSTANTIATE)

}  // namespace bitkin::spmv_detail
