#include <bitkin/worklets/spmv/peers/kokkos_kernels_product.hpp>

#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

#include <memory>

namespace bitkin::spmv_detail {
namespace {

template <class Space, class Scalar>
std::function<void()> product_on([[maybe_unused]] Space const& space, Csr<Scalar> const& a, Scalar const* x, Scalar* y,
                                 [[maybe_unused]] bool merge_path) {
  using Device = Kokkos::Device<Space, typename Space::memory_space>;
  using Matrix = KokkosSparse::CrsMatrix<Scalar, int, Device, void, int>;
  Matrix const matrix("bitkin::spmv::peer", static_cast<int>(a.num_rows), static_cast<int>(a.num_columns),
                      static_cast<int>(a.num_entries), typename Matrix::values_type(a.values, a.num_entries),
                      typename Matrix::row_map_type(static_cast<int const*>(a.offsets.data), a.num_rows + 1),
                      typename Matrix::index_type(a.columns, a.num_entries));
#if KOKKOS_VERSION >= 40300
  using X = Kokkos::View<Scalar const*, Device>;
  using Y = Kokkos::View<Scalar*, Device>;
  auto const handle = std::make_shared<KokkosSparse::SPMVHandle<Device, Matrix, X, Y>>(
      merge_path ? KokkosSparse::SPMV_NATIVE_MERGE_PATH : KokkosSparse::SPMV_DEFAULT);
  return [space, handle, matrix, from = X(x, a.num_columns), to = Y(y, a.num_rows)] {
    KokkosSparse::spmv(space, handle.get(), "N", Scalar{1}, matrix, from, Scalar{0}, to);
  };
#else
  // With this layout the same loop comes from the headers. Debian's library would load BLAS, and start its threads,
  // in every run of the command.
  Kokkos::View<Scalar const*, Kokkos::LayoutStride, Device> const from(x, Kokkos::LayoutStride(a.num_columns, 1));
  Kokkos::View<Scalar*, Kokkos::LayoutStride, Device> const to(y, Kokkos::LayoutStride(a.num_rows, 1));
  return [=] { KokkosSparse::spmv("N", Scalar{1}, matrix, from, Scalar{0}, to); };
#endif
}

}  // namespace

template <class Scalar>
std::function<void()> kokkos_kernels_product(AnySpace const& space, Csr<Scalar> const& matrix, Scalar const* x,
                                             Scalar* y, bool merge_path) {
  if (auto const* const host = space.as<Kokkos::DefaultHostExecutionSpace>())
    return product_on(*host, matrix, x, y, merge_path);
  return product_on(*space.as<Kokkos::DefaultExecutionSpace>(), matrix, x, y, merge_path);
}

template std::function<void()> kokkos_kernels_product(AnySpace const&, Csr<float> const&, float const*, float*, bool);
template std::function<void()> kokkos_kernels_product(AnySpace const&, Csr<double> const&, double const*, double*,
                                                      bool);

}  // namespace bitkin::spmv_detail
