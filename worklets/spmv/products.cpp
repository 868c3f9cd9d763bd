#include <bitkin/worklets/spmv/coo_flat.hpp>
#include <bitkin/worklets/spmv/library.hpp>
#include <bitkin/worklets/spmv/merge_path.hpp>

namespace bitkin::spmv_detail {
namespace {

/// Calls launch(space, cached) with the instance as its own type, and as a constant whether x goes through the
/// read-only cache.
template <class Launch>
void dispatch(AnySpace const& where, SpmvOptions options, Launch const& launch) {
  where.visit([&](auto const& space) {
    if constexpr (is_gpu<std::decay_t<decltype(space)>>) {
      if (options.read_only_cache) return launch(space, std::true_type{});
    }
    launch(space, std::false_type{});
  });
}

template <class Scalar>
struct Scale {
  Operands<Scalar> vectors;

  KOKKOS_FUNCTION void operator()(Index row) const {
    vectors.y[row] = vectors.beta == 0 ? 0 : vectors.beta * vectors.y[row];
  }
};

}  // namespace

template <class Scalar>
void Products<Scalar>::scale(AnySpace const& space, Index num_rows, Vectors const& vectors) {
  static std::string const label = "bitkin::spmv::scale";
  if (vectors.beta != 1) for_each(space, label, num_rows, Scale<Scalar>{vectors});
}

template <class Scalar>
void Products<Scalar>::multiply(AnySpace const& space, Coo<Scalar> const& matrix, Vectors const& vectors,
                                SpmvOptions options) {
  scale(space, matrix.num_rows, vectors);
  dispatch(space, options, [&](auto const& instance, auto cached) {
    CooFlat<std::decay_t<decltype(instance)>, Scalar, decltype(cached)::value>{matrix, vectors}.launch(instance);
  });
}

template <class Scalar>
void Products<Scalar>::multiply(AnySpace const& space, Csr<Scalar> const& matrix, Vectors const& vectors,
                                SpmvOptions options) {
  static std::string const scalar = "bitkin::spmv::csr_scalar";
  if (matrix.num_rows == 0) return;
  dispatch(space, options, [&](auto const& instance, auto cached) {
    constexpr bool is_cached = decltype(cached)::value;
    if (options.csr_kernel == CsrKernel::scalar) {
      Kokkos::parallel_for(scalar, range_policy(instance, matrix.num_rows),
                           CsrScalar<Scalar, is_cached>{matrix, vectors});
    } else if (options.csr_kernel == CsrKernel::vector) {
      CsrVector<Scalar, is_cached>{matrix, vectors}.launch(instance);
    } else {
      scale(space, matrix.num_rows, vectors);
      CsrMergePath<std::decay_t<decltype(instance)>, Scalar, is_cached>{matrix, vectors}.launch(instance);
    }
  });
}

template <class Scalar>
void Products<Scalar>::multiply(AnySpace const& space, Dia<Scalar> const& matrix, Vectors const& vectors,
                                SpmvOptions options) {
  static std::string const label = "bitkin::spmv::dia";
  dispatch(space, options, [&](auto const& instance, auto cached) {
    if constexpr (is_gpu<std::decay_t<decltype(instance)>>) {
      Kokkos::parallel_for(label, range_policy(instance, matrix.num_rows),
                           DiaRow<Scalar, decltype(cached)::value>{matrix, vectors});
    } else {
      // Whole cache lines, and a block for each thread.
      Index const share = 16 * ceil_div(larger(matrix.num_rows, 1), 16 * instance.concurrency());
      Index const block_rows = smaller(share, DiaBlock<Scalar>::most_rows);
      Kokkos::parallel_for(label, range_policy(instance, ceil_div(matrix.num_rows, block_rows)),
                           DiaBlock<Scalar>{matrix, vectors, block_rows});
    }
  });
}

template <class Scalar>
void Products<Scalar>::multiply(AnySpace const& space, Ell<Scalar> const& matrix, Vectors const& vectors,
                                SpmvOptions options) {
  static std::string const label = "bitkin::spmv::ell";
  dispatch(space, options, [&](auto const& instance, auto cached) {
    Kokkos::parallel_for(label, range_policy(instance, matrix.num_rows),
                         EllRow<Scalar, decltype(cached)::value>{matrix, vectors});
  });
}

template struct Products<float>;
template struct Products<double>;

}  // namespace bitkin::spmv_detail
