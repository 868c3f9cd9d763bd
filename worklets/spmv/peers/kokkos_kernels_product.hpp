#pragma once

#include <bitkin/core/any_space.hpp>
#include <bitkin/worklets/spmv/raw.hpp>

#include <functional>

namespace bitkin::spmv_detail {

/// Whether this Kokkos Kernels has handles, and a merge-path product of its own.
inline constexpr bool kokkos_kernels_has_handles = KOKKOS_VERSION >= 40300;

/// A function that enqueues y = A x by KokkosSparse::spmv, keeping its handle between calls. `space` is Kokkos's
/// default or its default for the host, and the offsets have 32 bits.
template <class Scalar>
std::function<void()> kokkos_kernels_product(AnySpace const& space, Csr<Scalar> const& matrix, Scalar const* x,
                                             Scalar* y, bool merge_path = false);

}  // namespace bitkin::spmv_detail
