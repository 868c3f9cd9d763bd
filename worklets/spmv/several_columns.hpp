#pragma once

// A plan's product with several columns, on a copy of the CSR values. Long rows are summed in pieces.

#include "worklets/spmv/block_kernels.hpp"
#include "worklets/spmv/forms.hpp"

namespace bitkin::spmv_detail {

/// The most columns that one pass over the matrix takes.
inline constexpr Index pass_columns = 32;

template <class Scalar, int pack_width>
struct PieceTimesBlock {
  static constexpr int width = pack_width;
  Csr<Scalar> a;
  Piece const* pieces;
  Scalar* sums;
  BlockOperands<Scalar> blocks;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index p, Index column) const {
    Piece const piece = pieces[p];
    auto const sum = sum_slots<width>(a, piece.row, {{piece.entry, piece.entry + piece.size}, 1}, blocks.x, column);
    if (piece.is_whole_row) return sum.store(blocks.alpha, blocks.beta, blocks.y.at(piece.row, column));
    sum.store(1, 0, sums + p * pass_columns + column);
  }
};

template <class Scalar>
struct JoinBlockPieces {
  static constexpr int width = 1;
  SplitRow const* split_rows;
  Scalar const* sums;
  BlockOperands<Scalar> blocks;

  KOKKOS_FUNCTION void operator()(Index i, Index column) const {
    constexpr int batch = 16;
    SplitRow const split = split_rows[i];
    Pack<Scalar, 1> sum{};
    for (Index p = split.pieces.begin; p < split.pieces.end; p += batch) {
      Scalar parts[batch];
      BITKIN_UNROLL
      for (int k = 0; k < batch; ++k)
        parts[k] = gather<true>(sums + min(p + k, split.pieces.end - 1) * pass_columns + column);
      BITKIN_UNROLL
      for (int k = 0; k < batch; ++k) sum.values[0] += p + k < split.pieces.end ? parts[k] : 0;
    }
    sum.store(blocks.alpha, blocks.beta, blocks.y.at(split.row, column));
  }
};

template <class Space, class Scalar>
class WithSeveralColumns final : public PlannedMatrix<Scalar> {
 public:
  WithSeveralColumns(Space const& space, Csr<Scalar> const& matrix, Index longest_row,
                     std::unique_ptr<PlannedMatrix<Scalar>> form)
      : space_(space),
        form_(std::move(form)),
        values_(space, matrix.num_entries),
        matrix_{matrix, values_.data()},
        long_rows_(find_long_rows(space, matrix, longest_row, longest_whole_row)),
        sums_(space, long_rows_.pieces.size() * pass_columns) {
    this->summary = form_->summary;
    this->summary.bytes += values_.bytes() + long_rows_.pieces.bytes() + long_rows_.split_rows.bytes() + sums_.bytes();
    enqueue_copy(space_, matrix.values, values_.data(), values_.size());
  }

  void load(Scalar const* values) override {
    form_->load(values);
    enqueue_copy(space_, values, values_.data(), values_.size());
  }

  void multiply(Operands<Scalar> const& vectors) const override { form_->multiply(vectors); }

  void multiply_by_rows(BlockOperands<Scalar> const& blocks) const override {
    for (Index pass = 0; pass < ceil_div(blocks.columns, pass_columns); ++pass) {
      BlockOperands<Scalar> const some = blocks.some(piece_of({0, blocks.columns}, pass_columns, pass));
      with_widest_pack<Space>(some, [&](auto width) { this->template multiply_some<decltype(width)::value>(some); });
    }
  }

 private:
  /// The lanes of a longer row would keep the rest of their warp waiting.
  static constexpr Index longest_whole_row = 128;

  template <int width>
  void multiply_some(BlockOperands<Scalar> const& blocks) const {
    static std::string const rows = "bitkin::spmv::rows_times_block";
    static std::string const pieces = "bitkin::spmv::pieces_times_block";
    static std::string const join = "bitkin::spmv::join_block_pieces";
    for_each_pack(space_, rows, matrix_.num_rows, blocks.columns,
                  RowTimesBlock<Csr<Scalar>, Scalar, width>{matrix_, blocks, longest_whole_row});
    for_each_pack(space_, pieces, long_rows_.pieces.size(), blocks.columns,
                  PieceTimesBlock<Scalar, width>{matrix_, long_rows_.pieces.data(), sums_.data(), blocks});
    for_each_pack(space_, join, long_rows_.split_rows.size(), blocks.columns,
                  JoinBlockPieces<Scalar>{long_rows_.split_rows.data(), sums_.data(), blocks});
  }

  Space space_;
  std::unique_ptr<PlannedMatrix<Scalar>> form_;
  Buffer<Scalar> values_;
  Csr<Scalar> matrix_;
  LongRows long_rows_;
  Buffer<Scalar> sums_;
};

}  // namespace bitkin::spmv_detail
