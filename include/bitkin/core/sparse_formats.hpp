#pragma once

// Sparse matrices stored in Views, which copies share. In every format, duplicate entries are summed.

#include <bitkin/core/detail/kokkos_bridge.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

namespace bitkin {

/// Kokkos Kernels' own type. bitkin takes any CrsMatrix of float or double with `int` columns.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Offset = int>
using CsrMatrix =
    KokkosSparse::CrsMatrix<Scalar, int, Kokkos::Device<Space, typename Space::memory_space>, void, Offset>;

/// Entries in any order; products are fastest when they are sorted by row.
template <class Scalar, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct CooMatrix {
  Index num_rows = 0;
  Index num_columns = 0;
  Kokkos::View<int*, MemorySpace> rows;
  Kokkos::View<int*, MemorySpace> columns;
  Kokkos::View<Scalar*, MemorySpace> values;
};

/// values(i, d) is the entry in row i and column i + offsets(d). +0.0 is padding, so an explicit zero is -0.0. Values
/// that lie outside the matrix are ignored.
template <class Scalar, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct DiaMatrix {
  Index num_rows = 0;
  Index num_columns = 0;
  Kokkos::View<int*, MemorySpace> offsets;
  Kokkos::View<Scalar**, Kokkos::LayoutLeft, MemorySpace> values;
};

/// Slot k of row i is columns(i, k) and values(i, k). A negative column is padding.
template <class Scalar, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct EllMatrix {
  Index num_rows = 0;
  Index num_columns = 0;
  Kokkos::View<int**, Kokkos::LayoutLeft, MemorySpace> columns;
  Kokkos::View<Scalar**, Kokkos::LayoutLeft, MemorySpace> values;
};

/// The sum of two matrices of the same shape: `ell` has the first entries of each row, and `coo` the rest.
template <class Scalar, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct HybMatrix {
  EllMatrix<Scalar, MemorySpace> ell;
  CooMatrix<Scalar, MemorySpace> coo;
};

/// Each slice of `slice_height` rows is an ELL matrix with its own width, in cuSPARSE's layout. Slice s has the slots
/// [slice_offsets(s), slice_offsets(s + 1)).
template <class Scalar, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct SlicedEllMatrix {
  Index num_rows = 0;
  Index num_columns = 0;
  int slice_height = 1;
  Kokkos::View<Index*, MemorySpace> slice_offsets;
  Kokkos::View<int*, MemorySpace> columns;
  Kokkos::View<Scalar*, MemorySpace> values;
};

}  // namespace bitkin
