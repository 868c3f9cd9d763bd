#pragma once

// Parallel conversions between any two sparse formats, into new Views in the memory of `space`. Each one fences `space`
// to learn the sizes, and throws an InputError if an index is out of range.

#include <bitkin/core/detail/assoc/grouping.hpp>
#include <bitkin/worklets/spmv/detail/views.hpp>

namespace bitkin {
namespace spmv_detail {

template <class Matrix>
inline constexpr bool is_csr = false;
template <class... Parameters>
inline constexpr bool is_csr<KokkosSparse::CrsMatrix<Parameters...>> = true;

template <class Space, class View, class... Extents>
void allocate(Space const& space, View& view, Extents... extents) {
  view = View(Kokkos::view_alloc(space, Kokkos::WithoutInitializing, std::string("bitkin::sparse")), extents...);
}

template <class Scalar, class Space>
CooMatrix<Scalar, typename Space::memory_space> new_coo(Space const& space, Shape shape, Index num_entries) {
  CooMatrix<Scalar, typename Space::memory_space> coo{shape.num_rows, shape.num_columns};
  allocate(space, coo.rows, num_entries);
  allocate(space, coo.columns, num_entries);
  allocate(space, coo.values, num_entries);
  return coo;
}

/// Returns the entries of a non-CSR matrix as COO, in any order.
template <class Space, class Scalar, class MemorySpace>
auto entries_in(Space const& /*space*/, CooMatrix<Scalar, MemorySpace> const& matrix) {
  return matrix;
}

template <class Space, class Matrix>
auto entries_in(Space const& space, Matrix const& matrix) {
  using Scalar = ScalarOf<Space, Matrix>;
  auto const from = raw<Space>("to_csr", matrix);
  Coo<Scalar> rest;
  if constexpr (std::is_same_v<decltype(from), Hyb<Scalar> const>) rest = from.rest;
  CooMatrix<Scalar, typename Space::memory_space> coo;
  Conversions<Space, Scalar>::unpack(space, from, [&](Index count) {
    coo = new_coo<Scalar>(space, from, count + rest.num_entries);
    detail::copy_values(space, coo.rows.data() + count, rest.rows, rest.num_entries);
    detail::copy_values(space, coo.columns.data() + count, rest.columns, rest.num_entries);
    detail::copy_values(space, coo.values.data() + count, rest.values, rest.num_entries);
    return raw<Space>("to_csr", coo);
  });
  return coo;
}

template <class Space, class Scalar>
auto coo_of(Space const& space, Csr<Scalar> const& from, Index skipped) {
  auto coo = new_coo<Scalar>(space, from, Patterns<Space>::count_entries_beyond(space, from, skipped));
  Conversions<Space, Scalar>::copy(space, from, skipped, raw<Space>("to_coo", coo));
  return coo;
}

template <class Space, class Scalar>
auto ell_of(Space const& space, Csr<Scalar> const& from, Index width) {
  EllMatrix<Scalar, typename Space::memory_space> ell{from.num_rows, from.num_columns};
  allocate(space, ell.columns, pitch_for(from.num_rows), width);
  allocate(space, ell.values, pitch_for(from.num_rows), width);
  Conversions<Space, Scalar>::copy(space, from, raw<Space>("to_ell", ell));
  return ell;
}

inline void require_fill(char const* format, Index slots, Index entries) {
  if (FillError::refuses(slots, entries)) throw FillError(format, slots, entries);
}

}  // namespace spmv_detail

/// Sorts each row by column. Duplicate entries are not merged.
template <class Offset = int, class Space, class Matrix>
auto to_csr(Space const& space, Matrix const& matrix) -> CsrMatrix<spmv_detail::ScalarOf<Space, Matrix>, Space, Offset>;

namespace spmv_detail {

/// Converts the matrix to CSR if necessary, checks it, and returns convert(csr, length of the longest row).
template <class Space, class Matrix, class Convert>
auto through_csr(Space const& space, char const* function, Matrix const& matrix, Convert const& convert) {
  if constexpr (is_csr<Matrix>) {
    auto const csr = raw<Space>(function, matrix);
    auto result = convert(csr, Patterns<Space>::check_pattern(space, function, csr));
    // The caller may free the matrix once this returns.
    fence(space, "bitkin::sparse::convert");
    return result;
  } else {
    return through_csr(space, function, to_csr<Index>(space, matrix), convert);
  }
}

}  // namespace spmv_detail

/// The entries of the result are sorted by row.
template <class Space, class Matrix>
auto to_coo(Space const& space, Matrix const& matrix) {
  return spmv_detail::through_csr(space, "to_coo", matrix,
                                  [&](auto const& csr, Index) { return spmv_detail::coo_of(space, csr, 0); });
}

template <class Offset, class Space, class Matrix>
auto to_csr(Space const& space, Matrix const& matrix)
    -> CsrMatrix<spmv_detail::ScalarOf<Space, Matrix>, Space, Offset> {
  using namespace spmv_detail;
  if constexpr (is_csr<Matrix>) {
    return to_csr<Offset>(space, to_coo(space, matrix));
  } else {
    using Scalar = ScalarOf<Space, Matrix>;
    using Result = CsrMatrix<Scalar, Space, Offset>;
    auto const coo = entries_in(space, matrix);
    Coo<Scalar> const from = raw<Space>("to_csr", coo);
    if (from.num_entries > detail::max_offset<Offset>) {
      throw InputError("to_csr: {} entries are too many for offsets of {} bits; name std::int64_t as the Offset",
                       from.num_entries, 8 * sizeof(Offset));
    }
    typename Result::row_map_type::non_const_type offsets;
    typename Result::index_type columns;
    typename Result::values_type values;
    allocate(space, offsets, from.num_rows + 1);
    allocate(space, columns, from.num_entries);
    allocate(space, values, from.num_entries);
    Result csr("bitkin::sparse", static_cast<int>(from.num_rows), static_cast<int>(from.num_columns),
               static_cast<Offset>(from.num_entries), values, offsets, columns);
    Conversions<Space, Scalar>::copy(space, from, raw<Space>("to_csr", csr));
    fence(space, "bitkin::sparse::convert");
    return csr;
  }
}

/// Orders the diagonals by offset, and sums duplicate entries. Throws a FillError if there are too many diagonals.
template <class Space, class Matrix>
auto to_dia(Space const& space, Matrix const& matrix) {
  using namespace spmv_detail;
  using Scalar = ScalarOf<Space, Matrix>;
  return through_csr(space, "to_dia", matrix, [&](Csr<Scalar> const& csr, Index) {
    DiaMatrix<Scalar, typename Space::memory_space> dia{csr.num_rows, csr.num_columns};
    Patterns<Space>::find_diagonals(space, csr, 1, [&](Index count) {
      require_fill("DIA", csr.num_rows * count, csr.num_entries);
      allocate(space, dia.offsets, count);
      allocate(space, dia.values, pitch_for(csr.num_rows), count);
      return dia.offsets.data();
    });
    Conversions<Space, Scalar>::copy(space, csr, raw<Space>("to_dia", dia));
    return dia;
  });
}

/// Throws a FillError if one row is much longer than most.
template <class Space, class Matrix>
auto to_ell(Space const& space, Matrix const& matrix) {
  return spmv_detail::through_csr(space, "to_ell", matrix, [&](auto const& csr, Index longest_row) {
    spmv_detail::require_fill("ELL", csr.num_rows * longest_row, csr.num_entries);
    return spmv_detail::ell_of(space, csr, longest_row);
  });
}

template <class Space, class Matrix>
auto to_hyb(Space const& space, Matrix const& matrix) {
  using namespace spmv_detail;
  using Scalar = ScalarOf<Space, Matrix>;
  return through_csr(space, "to_hyb", matrix, [&](Csr<Scalar> const& csr, Index longest_row) {
    Index const width = Patterns<Space>::hyb_width(space, csr, longest_row);
    return HybMatrix<Scalar, typename Space::memory_space>{ell_of(space, csr, width), coo_of(space, csr, width)};
  });
}

/// The slice height is clamped to the number of rows. Throws a FillError as to_ell does.
template <class Space, class Matrix>
auto to_sliced_ell(Space const& space, Matrix const& matrix, int slice_height = 32) {
  using namespace spmv_detail;
  using Scalar = ScalarOf<Space, Matrix>;
  require_slice_height("to_sliced_ell", slice_height);
  return through_csr(space, "to_sliced_ell", matrix, [&](Csr<Scalar> const& csr, Index) {
    auto const height = static_cast<int>(min(slice_height, max(csr.num_rows, 1)));
    SlicedEllMatrix<Scalar, typename Space::memory_space> ell{csr.num_rows, csr.num_columns, height};
    allocate(space, ell.slice_offsets, ceil_div(csr.num_rows, height) + 1);
    Index const slots = Patterns<Space>::lay_out_slices(space, csr, height, ell.slice_offsets.data());
    require_fill("sliced ELL", slots, csr.num_entries);
    allocate(space, ell.columns, slots);
    allocate(space, ell.values, slots);
    Conversions<Space, Scalar>::copy(space, csr, raw<Space>("to_sliced_ell", ell));
    return ell;
  });
}

/// Copies the entries to the memory of `space` in their given order, rounding the values to `Scalar`.
template <class Scalar = double, class Space>
CooMatrix<Scalar, typename Space::memory_space> upload(Space const& space, SparseEntries const& entries) {
  using namespace spmv_detail;
  require_count("upload", "row indices", entries.rows.size(), entries.size());
  require_count("upload", "column indices", entries.columns.size(), entries.size());
  auto coo = new_coo<Scalar>(space, shape_of<Scalar>("upload", entries.num_rows, entries.num_columns), entries.size());
  auto const send = [&](auto const& view, auto const& vector) {
    detail::upload_values(space, view.data(), vector.data(), entries.size());
  };
  send(coo.rows, entries.rows);
  send(coo.columns, entries.columns);
  if constexpr (std::is_same_v<Scalar, double>) {
    send(coo.values, entries.values);
  } else {
    send(coo.values, std::vector<Scalar>(entries.values.begin(), entries.values.end()));
  }
  return coo;
}

/// Copies the entries of a matrix in any format to the host, sorted by row.
template <class Space, class Matrix>
SparseEntries download(Space const& space, Matrix const& matrix) {
  auto const coo = to_coo(space, matrix);
  auto const fetch = [&](auto const& view) {
    std::vector<typename std::decay_t<decltype(view)>::value_type> values(view.extent(0));
    detail::download_values(space, values.data(), view.data(), static_cast<Index>(values.size()));
    return values;
  };
  auto const values = fetch(coo.values);
  return {coo.num_rows, coo.num_columns, fetch(coo.rows), fetch(coo.columns), {values.begin(), values.end()}};
}

}  // namespace bitkin
