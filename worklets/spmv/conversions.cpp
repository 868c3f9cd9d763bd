#include "worklets/spmv/policies.hpp"

#include <bitkin/worklets/spmv/detail/library.hpp>

namespace bitkin::spmv_detail {
namespace {

/// A binary search for device code: returns the index of the last of `count` sorted values that is at most `value`.
template <class T>
KOKKOS_FUNCTION Index last_not_above(T const* values, Index count, Index value) {
  Index first = 0;
  for (; count > 1; count -= count / 2) first += values[first + count / 2] <= value ? count / 2 : 0;
  return first;
}

/// Calls visit(column, value) for each of the row's entries.
template <class Scalar, class Visit>
KOKKOS_FUNCTION void for_each_entry(Dia<Scalar> const& a, Index row, Visit const& visit) {
  for (Index d = 0; d < a.num_diagonals; ++d) {
    Index const column = row + a.offsets[d];
    Scalar const value = a.values[d * a.pitch + row];
    if (column >= 0 && column < a.num_columns && !is_padding(value))
      visit(static_cast<int>(column), value == 0 ? 0 : value);
  }
}

template <class Scalar, class Visit>
KOKKOS_FUNCTION void for_each_entry(Ell<Scalar> const& a, Index row, Visit const& visit) {
  Range const slots = a.slots(row);
  for (Index slot = slots.begin; slot < slots.end; slot += a.pitch) {
    if (a.columns[slot] >= 0) visit(a.columns[slot], a.values[slot]);
  }
}

template <class Space, class Padded, class Scalar>
void unpack_rows(Space const& space, Padded const& from, std::function<Coo<Scalar>(Index)> const& allocate) {
  Buffer<Index> const buffer(space, from.num_rows);
  Index* const starts = buffer.data();
  auto const scan = KOKKOS_LAMBDA(Index row, Index & offset, bool is_final) {
    if (is_final) starts[row] = offset;
    for_each_entry(from, row, [&](int, Scalar) { ++offset; });
  };
  Index num_entries = 0;
  Kokkos::parallel_scan("bitkin::sparse::count_unpadded", range_policy(space, from.num_rows), scan, num_entries);
  Coo<Scalar> const to = allocate(num_entries);
  auto const unpack = KOKKOS_LAMBDA(Index row) {
    Index e = starts[row];
    for_each_entry(from, row, [&](int column, Scalar value) {
      to.rows[e] = static_cast<int>(row);
      to.columns[e] = column;
      to.values[e++] = value;
    });
  };
  Kokkos::parallel_for("bitkin::sparse::unpack", range_policy(space, from.num_rows), unpack);
}

/// Writes the permutation that sorts the entries by row and column to `order`, and the row offsets to `to`. Both arrays
/// must have the same integer width.
template <class Space>
void sort_entries(Space const& space, Pattern const& to, int const* rows, int* columns, Offsets order) {
  int const width = order.width();
  Buffer<std::byte> const buffer(space, to.num_entries * width);
  Offsets const by_column{buffer.data(), order.wide};
  Kokkos::parallel_for(
      "bitkin::sparse::number", range_policy(space, to.num_entries), KOKKOS_LAMBDA(Index e) { order.set(e, e); });
  {
    Buffer<std::byte> const column_offsets(space, (to.num_columns + 1) * width);
    group(space, to.num_entries, to.num_columns, columns, {order.data, width}, {column_offsets.data(), width},
          by_column.data);
  }
  // The result's column array is not filled yet, so it serves as scratch for the keys of the second sort.
  Kokkos::parallel_for(
      "bitkin::sparse::gather_rows", range_policy(space, to.num_entries),
      KOKKOS_LAMBDA(Index e) { to.columns[e] = rows[by_column[e]]; });
  group(space, to.num_entries, to.num_rows, to.columns, {by_column.data, width}, {to.offsets.data, width}, order.data);
}

}  // namespace

template <class Space, class Scalar>
void Conversions<Space, Scalar>::copy(Space const& space, Csr<Scalar> const& from, Index skipped,
                                      Coo<Scalar> const& to) {
  Buffer<Index> const buffer(space, from.num_rows);
  Index* const starts = buffer.data();
  auto const scan = KOKKOS_LAMBDA(Index row, Index & offset, bool is_final) {
    if (is_final) starts[row] = offset;
    offset += max(from.row(row).size() - skipped, 0);
  };
  Kokkos::parallel_scan("bitkin::sparse::lay_out_coo", range_policy(space, from.num_rows), scan);
  // Parallel over entries rather than rows, because a row may be very long.
  auto const fill = KOKKOS_LAMBDA(Index e) {
    Index const row = last_not_above(starts, from.num_rows, e);
    Index const source = from.offsets[row] + skipped + e - starts[row];
    to.rows[e] = static_cast<int>(row);
    to.columns[e] = from.columns[source];
    to.values[e] = from.values[source];
  };
  Kokkos::parallel_for("bitkin::sparse::fill_coo", range_policy(space, to.num_entries), fill);
}

template <class Space, class Scalar>
void Conversions<Space, Scalar>::copy(Space const& space, Csr<Scalar> const& from, Dia<Scalar> const& to) {
  static std::string const label = "bitkin::sparse::fill_dia";
  auto const fill = KOKKOS_LAMBDA(Index row) {
    Range const entries = row < from.num_rows ? from.row(row) : Range{};
    Scalar* const slots = to.values + row;
    // If the row's columns are sorted, each slot is written once and never read.
    Index written = 0;
    auto const put = [&](Index offset, Scalar value) {
      bool const is_next = written < to.num_diagonals && to.offsets[written] == offset;
      Index const d = is_next ? written : last_not_above(to.offsets, to.num_diagonals, offset);
      for (; written < d; ++written) slots[written * to.pitch] = 0;
      slots[d * to.pitch] = as_entry(d < written ? slots[d * to.pitch] + value : value);
      written = max(written, d + 1);
    };
    // Loads are batched by hand, since the compiler cannot move them ahead of a store that might alias.
    constexpr int batch = 8;
    for (Index first = entries.begin; first < entries.end; first += batch) {
      int columns[batch];
      Scalar values[batch];
      BITKIN_UNROLL
      for (int k = 0; k < batch; ++k) {
        columns[k] = from.columns[min(first + k, entries.end - 1)];
        values[k] = from.values[min(first + k, entries.end - 1)];
      }
      BITKIN_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (first + k < entries.end) put(columns[k] - row, values[k]);
      }
    }
    for (; written < to.num_diagonals; ++written) slots[written * to.pitch] = 0;
  };
  if (to.num_diagonals > 0) for_each_row(space, label, to.pitch, fill);
}

template <class Space, class Scalar>
void Conversions<Space, Scalar>::copy(Space const& space, Csr<Scalar> const& from, Ell<Scalar> const& to) {
  auto const fill = KOKKOS_LAMBDA(Index row) {
    Range const entries = row < from.num_rows ? from.row(row) : Range{};
    Range const slots = to.slots(row);
    for (Index slot = slots.begin, e = entries.begin; slot < slots.end; slot += to.pitch, ++e) {
      to.columns[slot] = e < entries.end ? from.columns[e] : -1;
      to.values[slot] = e < entries.end ? from.values[e] : 0;
    }
  };
  if (from.num_rows > 0) for_each_row(space, "bitkin::sparse::fill_ell", round_up(from.num_rows, to.pitch), fill);
}

template <class Space, class Scalar>
void Conversions<Space, Scalar>::copy(Space const& space, Coo<Scalar> const& from, Csr<Scalar> const& to) {
  Patterns<Space>::check_indices(space, "to_csr", "row", from.rows, from.num_entries, from.num_rows);
  Patterns<Space>::check_indices(space, "to_csr", "column", from.columns, from.num_entries, from.num_columns);
  Buffer<std::byte> const buffer(space, from.num_entries * to.offsets.width());
  Offsets const order{buffer.data(), to.offsets.wide};
  sort_entries(space, to, from.rows, from.columns, order);
  auto const fill = KOKKOS_LAMBDA(Index e) {
    to.columns[e] = from.columns[order[e]];
    to.values[e] = from.values[order[e]];
  };
  Kokkos::parallel_for("bitkin::sparse::fill_csr", range_policy(space, from.num_entries), fill);
}

template <class Space, class Scalar>
void Conversions<Space, Scalar>::unpack(Space const& space, Dia<Scalar> const& from, Allocate const& allocate) {
  unpack_rows(space, from, allocate);
}

template <class Space, class Scalar>
void Conversions<Space, Scalar>::unpack(Space const& space, Ell<Scalar> const& from, Allocate const& allocate) {
  unpack_rows(space, from, allocate);
}

#define BITKIN_INSTANTIATE(Space)            \
  template struct Conversions<Space, float>; \
  template struct Conversions<Space, double>;
BITKIN_FOR_EACH_SPACE(BITKIN_INSTANTIATE)

}  // namespace bitkin::spmv_detail
