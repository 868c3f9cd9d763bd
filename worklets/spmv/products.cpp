#include "worklets/spmv/coo_flat.hpp"
#include "worklets/spmv/merge_path.hpp"

#include <bitkin/worklets/spmv/detail/library.hpp>

namespace bitkin::spmv_detail {
namespace {

/// Calls launch(cached), where `cached` is a compile-time constant that says whether x uses the read-only cache.
template <class Space, class Launch>
void with_cache_choice(SpmvOptions options, Launch const& launch) {
  if constexpr (is_gpu<Space>) {
    if (options.read_only_cache) return launch(std::true_type{});
  }
  launch(std::false_type{});
}

template <class Scalar>
struct Scale {
  Operands<Scalar> vectors;

  KOKKOS_FUNCTION void operator()(Index row) const {
    vectors.y[row] = vectors.beta == 0 ? 0 : vectors.beta * vectors.y[row];
  }
};

}  // namespace

template <class Space, class Scalar>
void Products<Space, Scalar>::scale(Space const& space, Index num_rows, Vectors const& vectors) {
  static std::string const label = "bitkin::spmv::scale";
  if (vectors.beta != 1) Kokkos::parallel_for(label, range_policy(space, num_rows), Scale<Scalar>{vectors});
}

template <class Space, class Scalar>
void Products<Space, Scalar>::multiply(Space const& space, Coo<Scalar> const& matrix, Vectors const& vectors,
                                       SpmvOptions options) {
  scale(space, matrix.num_rows, vectors);
  with_cache_choice<Space>(options, [&](auto cached) {
    CooFlat<Space, Scalar, decltype(cached)::value>{matrix, vectors}.launch(space);
  });
}

template <class Space, class Scalar>
void Products<Space, Scalar>::multiply(Space const& space, Csr<Scalar> const& matrix, Vectors const& vectors,
                                       SpmvOptions options) {
  static std::string const scalar = "bitkin::spmv::csr_scalar";
  if (matrix.num_rows == 0) return;
  with_cache_choice<Space>(options, [&](auto cached) {
    constexpr bool is_cached = decltype(cached)::value;
    if (options.csr_kernel == CsrKernel::scalar) {
      Kokkos::parallel_for(scalar, range_policy(space, matrix.num_rows), CsrScalar<Scalar, is_cached>{matrix, vectors});
    } else if (options.csr_kernel == CsrKernel::vector) {
      CsrVector<Scalar, is_cached>{matrix, vectors}.launch(space);
    } else {
      scale(space, matrix.num_rows, vectors);
      CsrMergePath<Space, Scalar, is_cached>{matrix, vectors}.launch(space);
    }
  });
}

template <class Space, class Scalar>
void Products<Space, Scalar>::multiply(Space const& space, Dia<Scalar> const& matrix, Vectors const& vectors,
                                       SpmvOptions options) {
  static std::string const label = "bitkin::spmv::dia";
  with_cache_choice<Space>(options, [&]([[maybe_unused]] auto cached) {
    if constexpr (is_gpu<Space>) {
      Kokkos::parallel_for(label, range_policy(space, matrix.num_rows),
                           DiaRow<Scalar, decltype(cached)::value>{matrix, vectors});
    } else {
      // Blocks are whole cache lines, and small enough that every thread gets one.
      Index const thread_rows = 16 * ceil_div(max(matrix.num_rows, 1), 16 * space.concurrency());
      Index const block_rows = min(thread_rows, DiaBlock<Scalar>::max_rows);
      Kokkos::parallel_for(label, range_policy(space, ceil_div(matrix.num_rows, block_rows)),
                           DiaBlock<Scalar>{matrix, vectors, block_rows});
    }
  });
}

template <class Space, class Scalar>
void Products<Space, Scalar>::multiply(Space const& space, Ell<Scalar> const& matrix, Vectors const& vectors,
                                       SpmvOptions options) {
  static std::string const label = "bitkin::spmv::ell";
  with_cache_choice<Space>(options, [&](auto cached) {
    Kokkos::parallel_for(label, range_policy(space, matrix.num_rows),
                         EllRow<Scalar, decltype(cached)::value>{matrix, vectors});
  });
}

#define BITKIN_INSTANTIATE(Space)         \
  template struct Products<Space, float>; \
  template struct Products<Space, double>;
BITKIN_FOR_EACH_SPACE(BITKIN_INSTANTIATE)

}  // namespace bitkin::spmv_detail
