#pragma once

#include <bitkin/core/sparse_formats.hpp>

#include <functional>

namespace bitkin::app {

/// Whether this Kokkos Kernels has handles, and a merge-path product of its own.
inline constexpr bool kokkos_kernels_has_handles = KOKKOS_VERSION >= 40300;

/// Returns a function that enqueues y = A x with KokkosSparse::spmv, and keeps its handle between calls. It is
/// instantiated for Kokkos's default execution space and default host execution space.
template <class Space, class Scalar>
std::function<void()> kokkos_kernels_product(Space const& space, CsrMatrix<Scalar, Space> const& matrix,
                                             Scalar const* x, Scalar* y, bool merge_path = false);

}  // namespace bitkin::app
