#include "worklets/spmv/block_kernels.hpp"

#include <bitkin/worklets/spmv/detail/library.hpp>

namespace bitkin::spmv_detail {
namespace {

template <class Scalar>
struct ScaleRow {
  static constexpr int width = 1;
  BlockOperands<Scalar> blocks;

  KOKKOS_FUNCTION void operator()(Index row, Index column) const {
    Scalar& y = *blocks.y.at(row, column);
    y = blocks.beta == 0 ? 0 : blocks.beta * y;
  }
};

/// Adds a row's part of alpha A' X to Y.
template <class Matrix, class Scalar>
struct ScatterRow {
  static constexpr int width = 1;
  Matrix a;
  BlockOperands<Scalar> blocks;

  KOKKOS_FUNCTION void operator()(Index row, Index column) const {
    Slots const slots = slots_of(a, row);
    Scalar const x = *blocks.x.at(row, column);
    for (Index slot = slots.range.begin; slot < slots.range.end; slot += slots.step) {
      Entry<Scalar> const entry = entry_of(a, row, slot);
      if (entry.column >= 0) Kokkos::atomic_add(blocks.y.at(entry.column, column), blocks.alpha * (entry.value * x));
    }
  }
};

template <class Scalar>
struct AddEntry {
  static constexpr int width = 1;
  Coo<Scalar> a;
  BlockOperands<Scalar> blocks;

  KOKKOS_FUNCTION void operator()(Index e, Index column) const {
    Kokkos::atomic_add(blocks.y.at(a.rows[e], column),
                       blocks.alpha * (a.values[e] * *blocks.x.at(a.columns[e], column)));
  }
};

template <int width, class Space, class Matrix, class Scalar>
void multiply_rows(Space const& space, Matrix const& a, BlockOperands<Scalar> const& blocks) {
  static std::string const label = "bitkin::spmv::rows_times_block";
  for_each_pack(space, label, a.num_rows, blocks.columns, RowTimesBlock<Matrix, Scalar, width>{a, blocks});
}

template <class Space, class Matrix, class Scalar>
void scatter_rows(Space const& space, Matrix const& a, BlockOperands<Scalar> const& blocks) {
  static std::string const label = "bitkin::spmv::transposed";
  BlockProducts<Space, Scalar>::scale(space, a.num_columns, blocks);
  for_each_pack(space, label, a.num_rows, blocks.columns, ScatterRow<Matrix, Scalar>{a, blocks});
}

}  // namespace

template <class Space, class Scalar>
void BlockProducts<Space, Scalar>::scale(Space const& space, Index num_rows, Blocks const& blocks) {
  static std::string const label = "bitkin::spmv::scale_block";
  if (blocks.beta != 1) for_each_pack(space, label, num_rows, blocks.columns, ScaleRow<Scalar>{blocks});
}

template <class Space, class Scalar>
void BlockProducts<Space, Scalar>::multiply(Space const& space, Coo<Scalar> const& matrix, bool is_transposed,
                                            Blocks const& blocks) {
  static std::string const label = "bitkin::spmv::entries_times_block";
  Coo<Scalar> a = matrix;
  if (is_transposed) std::swap(a.rows, a.columns);
  scale(space, is_transposed ? a.num_columns : a.num_rows, blocks);
  for_each_pack(space, label, a.num_entries, blocks.columns, AddEntry<Scalar>{a, blocks});
}

template <class Space, class Scalar>
void BlockProducts<Space, Scalar>::multiply(Space const& space, Csr<Scalar> const& matrix, bool is_transposed,
                                            Blocks const& blocks) {
  if (is_transposed) return scatter_rows(space, matrix, blocks);
  with_widest_pack<Space>(blocks, [&](auto width) { multiply_rows<decltype(width)::value>(space, matrix, blocks); });
}

template <class Space, class Scalar>
void BlockProducts<Space, Scalar>::multiply(Space const& space, Dia<Scalar> const& matrix, bool is_transposed,
                                            Blocks const& blocks) {
  is_transposed ? scatter_rows(space, matrix, blocks) : multiply_rows<1>(space, matrix, blocks);
}

template <class Space, class Scalar>
void BlockProducts<Space, Scalar>::multiply(Space const& space, Ell<Scalar> const& matrix, bool is_transposed,
                                            Blocks const& blocks) {
  is_transposed ? scatter_rows(space, matrix, blocks) : multiply_rows<1>(space, matrix, blocks);
}

#define BITKIN_INSTANTIATE(Space)              \
  template struct BlockProducts<Space, float>; \
  template struct BlockProducts<Space, double>;
BITKIN_FOR_EACH_SPACE(BITKIN_INSTANTIATE)

}  // namespace bitkin::spmv_detail
