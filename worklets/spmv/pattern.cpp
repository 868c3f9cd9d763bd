// What conversions and plans need to know about a pattern.

#include <bitkin/worklets/spmv/launch.hpp>
#include <bitkin/worklets/spmv/library.hpp>

namespace bitkin::spmv_detail {

void check_indices(AnySpace const& space, char const* function, char const* kind, int const* indices, Index count,
                   Index limit) {
  auto const rest_if_wrong = KOKKOS_LAMBDA(Index e) { return indices[e] < 0 || indices[e] >= limit ? count - e : 0; };
  Index const first = count - max_of(space, "bitkin::sparse::check_indices", count, rest_if_wrong);
  if (first == count) return;
  int index = 0;
  detail::download_values(space, &index, indices + first, 1);
  throw InputError(concat(function, ": entry ", first, " is in ", kind, ' ', index, ", but the matrix has ", limit, ' ',
                          kind, "s, numbered from 0"));
}

Index check_pattern(AnySpace const& space, char const* function, Pattern const& pattern) {
  auto const length = KOKKOS_LAMBDA(Index row) {
    Range const entries = pattern.row(row);
    bool const is_wrong = entries.begin < 0 || entries.end < entries.begin || (row == 0 && entries.begin != 0) ||
                          (row + 1 == pattern.num_rows && entries.end != pattern.num_entries);
    return is_wrong ? pattern.num_entries + 1 : entries.size();
  };
  Index const longest = max_of(space, "bitkin::sparse::check_offsets", pattern.num_rows, length);
  if (longest > pattern.num_entries || (pattern.num_rows == 0 && pattern.num_entries > 0)) {
    throw InputError(concat(function,
                            ": the row offsets must start at 0, never fall, and end at the number of entries, ",
                            pattern.num_entries));
  }
  check_indices(space, function, "column", pattern.columns, pattern.num_entries, pattern.num_columns);
  return longest;
}

Index count_entries_beyond(AnySpace const& space, Pattern const& pattern, Index skipped) {
  auto const beyond = KOKKOS_LAMBDA(Index row) { return larger(pattern.row(row).size() - skipped, 0); };
  return sum_of(space, "bitkin::sparse::count_entries", pattern.num_rows, beyond);
}

Index count_rows_longer(AnySpace const& space, Pattern const& pattern, Index length) {
  auto const is_longer = KOKKOS_LAMBDA(Index row) { return Index{pattern.row(row).size() > length}; };
  return sum_of(space, "bitkin::sparse::count_rows", pattern.num_rows, is_longer);
}

Index hyb_width(AnySpace const& space, Pattern const& pattern, Index longest_row) {
  Range widths{0, longest_row};
  while (widths.size() > 0) {
    Index const width = (widths.begin + widths.end) / 2;
    Index const longer = count_rows_longer(space, pattern, width);
    widths = 3 * longer < pattern.num_rows || longer < 4096 ? Range{widths.begin, width} : Range{width + 1, widths.end};
  }
  return widths.begin;
}

Index lay_out_slices(AnySpace const& space, Pattern const& pattern, Index height, Index* slice_offsets) {
  auto const slots = KOKKOS_LAMBDA(Index slice) {
    Range const rows = piece_of({0, pattern.num_rows}, height, slice);
    Index width = 0;
    for (Index row = rows.begin; row < rows.end; ++row) width = larger(width, pattern.row(row).size());
    return width * height;
  };
  auto const place = KOKKOS_LAMBDA(Index slice, Range places) { slice_offsets[slice] = places.begin; };
  return lay_out(space, "bitkin::sparse::lay_out_slices", ceil_div(pattern.num_rows, height) + 1, slots, place);
}

Index find_diagonals(AnySpace const& space, Pattern const& pattern, Index step,
                     std::function<int*(Index)> const& room) {
  // Bit b stands for the diagonal of offset b - num_rows.
  Buffer<std::uint32_t> const occupied(space, ceil_div(pattern.num_rows + pattern.num_columns, 32));
  std::uint32_t* const words = occupied.data();
  for_each(
      space, "bitkin::sparse::clear_diagonals", occupied.size(), KOKKOS_LAMBDA(Index w) { words[w] = 0; });

  auto const mark = KOKKOS_LAMBDA(Index i) {
    Index const row = i * step;
    Range const entries = pattern.row(row);
    Range const above = i > 0 ? pattern.row(row - step) : Range{};
    // Otherwise all rows of a stencil would queue for the same few words.
    auto const is_new = [&](Index k) {
      return k >= above.size() || pattern.columns[above.begin + k] + step != pattern.columns[entries.begin + k];
    };
    // A pass without stores, whose loads can overlap, settles most of them.
    bool has_new = entries.size() > above.size();
    for (Index k = 0; k < smaller(entries.size(), above.size()); ++k) has_new |= is_new(k);
    for (Index k = 0; has_new && k < entries.size(); ++k) {
      if (!is_new(k)) continue;
      Index const bit = pattern.columns[entries.begin + k] - row + pattern.num_rows;
      std::uint32_t const mask = 1U << bit % 32;
      if ((atomic_read(words + bit / 32) & mask) == 0) Kokkos::atomic_fetch_or(words + bit / 32, mask);
    }
  };
  for_each_row(space, "bitkin::sparse::mark_diagonals", ceil_div(pattern.num_rows, step), mark);

  auto const in_word = KOKKOS_LAMBDA(Index w) { return Index{popcount(words[w])}; };
  Index const count = sum_of(space, "bitkin::sparse::count_diagonals", occupied.size(), in_word);
  int* const offsets = room(count);
  auto const list = KOKKOS_LAMBDA(Index w, Range places) {
    for (std::uint32_t bits = words[w]; bits != 0; bits &= bits - 1)
      offsets[places.begin++] = static_cast<int>(32 * w + lowest_bit(bits) - pattern.num_rows);
  };
  if (offsets != nullptr) lay_out(space, "bitkin::sparse::list_diagonals", occupied.size(), in_word, list);
  return count;
}

}  // namespace bitkin::spmv_detail
