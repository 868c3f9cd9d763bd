#include "app/spmv/peers/kokkos_kernels_product.hpp"

#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

#include <memory>

namespace bitkin::app {

template <class Space, class Scalar>
std::function<void()> kokkos_kernels_product([[maybe_unused]] Space const& space,
                                             CsrMatrix<Scalar, Space> const& matrix, Scalar const* x, Scalar* y,
                                             [[maybe_unused]] bool merge_path) {
  using Device = typename CsrMatrix<Scalar, Space>::device_type;
#if KOKKOS_VERSION >= 40300
  using X = Kokkos::View<Scalar const*, Device>;
  using Y = Kokkos::View<Scalar*, Device>;
  auto const handle = std::make_shared<KokkosSparse::SPMVHandle<Device, CsrMatrix<Scalar, Space>, X, Y>>(
      merge_path ? KokkosSparse::SPMV_NATIVE_MERGE_PATH : KokkosSparse::SPMV_DEFAULT);
  return [space, handle, matrix, from = X(x, matrix.numCols()), to = Y(y, matrix.numRows())] {
    KokkosSparse::spmv(space, handle.get(), "N", Scalar{1}, matrix, from, Scalar{0}, to);
  };
#else
  // LayoutStride makes the same loop compile from the headers. Linking Debian's precompiled one would load BLAS, and
  // start its threads, in every run of the command.
  Kokkos::View<Scalar const*, Kokkos::LayoutStride, Device> const from(x, Kokkos::LayoutStride(matrix.numCols(), 1));
  Kokkos::View<Scalar*, Kokkos::LayoutStride, Device> const to(y, Kokkos::LayoutStride(matrix.numRows(), 1));
  return [=] { KokkosSparse::spmv("N", Scalar{1}, matrix, from, Scalar{0}, to); };
#endif
}

#define BITKIN_INSTANTIATE_FOR(Space, Scalar)                                                                         \
  template std::function<void()> kokkos_kernels_product(Space const&, CsrMatrix<Scalar, Space> const&, Scalar const*, \
                                                        Scalar*, bool);
#define BITKIN_INSTANTIATE(Space) BITKIN_INSTANTIATE_FOR(Space, float) BITKIN_INSTANTIATE_FOR(Space, double)
BITKIN_INSTANTIATE(Kokkos::DefaultHostExecutionSpace)
BITKIN_IF_CUDA(BITKIN_INSTANTIATE)
BITKIN_IF_HIP(BITKIN_INSTANTIATE)

}  // namespace bitkin::app
