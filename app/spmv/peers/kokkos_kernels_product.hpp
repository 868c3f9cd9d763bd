#pragma once

#include <bitkin/core/sparse_formats.hpp>

#include <functional>

namespace bitkin::app {

/// Whether this Kokkos Kernels has handles, and a merge-path product of its own.
inline constexpr bool kokkos_kernels_has_handles = KOKKOS_VERSION >= 40300;

/// A function that enqueues y = A x by KokkosSparse::spmv, keeping its handle between calls. It is compiled for
/// Kokkos's default execution space and its default for the host.
template <class Space, class Scalar>
std::function<void()> kokkos_kernels_product(Space const& space, CsrMatrix<Scalar, Space> const& matrix,
                                             Scalar const* x, Scalar* y, bool merge_path = false);

}  // namespace bitkin::app
