#pragma once

#include "unittests/support/default_spaces.hpp"
#include "unittests/support/sparse_samples.hpp"

#include <bitkin/worklets/spmv.hpp>

#include <numeric>

namespace bitkin::test {

template <class T, class Space, class Values>
Kokkos::View<T*, typename Space::memory_space> view_on(Space const& space, Values const& values) {
  std::vector<T> const converted(values.begin(), values.end());
  Kokkos::View<T*, typename Space::memory_space> view("test::view", converted.size());
  detail::upload_values(space, view.data(), converted.data(), static_cast<Index>(converted.size()));
  return view;
}

template <class T = double, class View>
std::vector<T> values_in(AnySpace const& space, View const& view) {
  std::vector<typename View::non_const_value_type> values(view.size());
  detail::download_values(space, values.data(), view.data(), static_cast<Index>(values.size()));
  return {values.begin(), values.end()};
}

/// Builds a CSR matrix without bitkin's conversions, as a user would, so the entries keep their order.
template <class Scalar, class Offset = int, class Space>
CsrMatrix<Scalar, Space, Offset> users_csr(Space const& space, SparseEntries const& entries) {
  std::vector<Index> offsets(entries.num_rows + 1);
  for (int const row : entries.rows) ++offsets[row + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return {"test",
          static_cast<int>(entries.num_rows),
          static_cast<int>(entries.num_columns),
          static_cast<Offset>(entries.size()),
          view_on<Scalar>(space, entries.values),
          view_on<Offset>(space, offsets),
          view_on<int>(space, entries.columns)};
}

}  // namespace bitkin::test
