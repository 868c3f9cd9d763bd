#pragma once

// The forms of a plan for any space: DIA, SELL-C-sigma and merge-path CSR. Each constructor also loads the values.

#include "core/array/arena.hpp"
#include "worklets/spmv/long_rows.hpp"
#include "worklets/spmv/merge_path.hpp"
#include "worklets/spmv/sell_kernels.hpp"

namespace bitkin::spmv_detail {

template <class Space, class Scalar>
class DiagonalForm final : public PlannedMatrix<Scalar> {
 public:
  DiagonalForm(Space const& space, Csr<Scalar> const& matrix, Buffer<int> offsets)
      : space_(space),
        pattern_(matrix),
        offsets_(std::move(offsets)),
        values_(space, pitch_for(matrix.num_rows) * offsets_.size()) {
    this->summary = {SpmvForm::diagonals, offsets_.size()};
    this->summary.bytes = offsets_.bytes() + values_.bytes();
    load(matrix.values);
  }

  void load(Scalar const* values) override {
    Conversions<Space, Scalar>::copy(space_, {pattern_, const_cast<Scalar*>(values)}, dia());
  }

  void multiply(Operands<Scalar> const& vectors) const override {
    Products<Space, Scalar>::multiply(space_, dia(), vectors, {});
  }

 private:
  Dia<Scalar> dia() const {
    return {pattern_, pitch_for(pattern_.num_rows), offsets_.size(), offsets_.data(), values_.data()};
  }

  Space space_;
  Pattern pattern_;
  Buffer<int> offsets_;
  Buffer<Scalar> values_;
};

template <class Space, class Scalar>
class SellForm final : public PlannedMatrix<Scalar> {
 public:
  static int offset_bytes(SellLayout const& layout) { return layout.offset_bits > 16 ? 3 : 2; }

  static Index bytes_for(SellLayout const& layout, LongRows const& long_rows) {
    return layout.bytes() + long_rows.bytes<Scalar>() + layout.num_steps * slice_rows * offset_bytes(layout) +
           (layout.num_steps * slice_rows * layout.runs.length + long_rows.num_entries) * Index{sizeof(Scalar)};
  }

  SellForm(Space const& space, Scalar const* values, SellLayout layout, LongRows long_rows, int team_threads)
      : space_(space), layout_(std::move(layout)), long_rows_(std::move(long_rows)) {
    // All arrays share one block, since each allocation on a GPU costs as much as several products.
    auto const lay_out_arrays = [&](detail::Arena& arena) {
      Index const lanes = layout_.num_steps * slice_rows;
      data_.values = arena.take<Scalar>(lanes * layout_.runs.length);
      data_.low = arena.take<std::uint16_t>(lanes);
      data_.high = offset_bytes(layout_) > 2 ? arena.take<std::uint8_t>(lanes) : nullptr;
      long_values_ = arena.take<Scalar>(long_rows_.num_entries);
      piece_sums_ = arena.take<Scalar>(long_rows_.pieces.size());
    };
    detail::Arena measure;
    lay_out_arrays(measure);
    block_ = {space, measure.used()};
    detail::Arena arena(block_.data());
    lay_out_arrays(arena);
    this->summary = {SpmvForm::slices,
                     0,
                     layout_.runs.length,
                     8 * offset_bytes(layout_),
                     team_threads,
                     long_rows_.count,
                     bytes_for(layout_, long_rows_)};
    fill(values, data_);
  }

  void load(Scalar const* values) override { fill(values, {nullptr, nullptr, data_.values}); }

  void multiply(Operands<Scalar> const& vectors) const override {
    multiply_sell(space_, layout_, data_, this->summary.threads, vectors);
    add_long_rows(space_, long_rows_, layout_.runs.pattern.columns, long_values_, piece_sums_, vectors);
  }

 private:
  void fill(Scalar const* values, SellData<Scalar> const& to) const {
    static std::string const slices = "bitkin::spmv::fill_sell";
    static std::string const pieces = "bitkin::spmv::fill_pieces";
    for_each_row(space_, slices, layout_.row_order.size(),
                 FillLane<Scalar>{layout_.runs, layout_.slices(), values, to, is_gpu<Space>});
    for_each_warp(space_, pieces, long_rows_.pieces.size(),
                  PackPiece<Scalar>{long_rows_.pieces.data(), values, long_values_});
  }

  Space space_;
  SellLayout layout_;
  LongRows long_rows_;
  Buffer<std::byte> block_;
  SellData<Scalar> data_{};
  Scalar* long_values_ = nullptr;
  Scalar* piece_sums_ = nullptr;
};

template <class Scalar>
struct CopyValue {
  Scalar const* from;
  Scalar* to;

  KOKKOS_FUNCTION void operator()(Index e) const { to[e] = from[e]; }
};

/// Used instead of Kokkos::deep_copy, which may fence.
template <class Space, class Scalar>
void enqueue_copy(Space const& space, Scalar const* from, Scalar* to, Index count) {
  static std::string const label = "bitkin::spmv::copy_values";
  Kokkos::parallel_for(label, range_policy(space, count), CopyValue<Scalar>{from, to});
}

struct FindFirstRow {
  MergePath path;
  int* first_rows;

  KOKKOS_FUNCTION void operator()(Index tile) const { first_rows[tile] = path.first_row(tile); }
};

template <class Space, class Scalar>
class MergePathForm final : public PlannedMatrix<Scalar> {
 public:
  MergePathForm(Space const& space, Csr<Scalar> const& matrix)
      : space_(space),
        path_{matrix},
        first_rows_(space, path_.num_tiles() + 1),
        values_(space, matrix.num_entries + path_.num_tiles()) {
    this->summary = {SpmvForm::tiles};
    this->summary.bytes = first_rows_.bytes() + values_.bytes();
    if (matrix.num_rows > 0)
      Kokkos::parallel_for("bitkin::spmv::find_tiles", range_policy(space, first_rows_.size()),
                           FindFirstRow{path_, first_rows_.data()});
    load(matrix.values);
  }

  void load(Scalar const* values) override { enqueue_copy(space_, values, values_.data(), path_.pattern.num_entries); }

  void multiply(Operands<Scalar> const& vectors) const override {
    static std::string const label = "bitkin::spmv::add_carries";
    TileIndex<Scalar> const index{first_rows_.data(), values_.data() + path_.pattern.num_entries};
    CsrMergePath<Space, Scalar, true>{{path_.pattern, values_.data()}, vectors, index}.launch(space_);
    if (path_.num_tiles() > 1)
      Kokkos::parallel_for(label, range_policy(space_, path_.num_tiles()),
                           AddCarries<Scalar>{path_.pattern, index, vectors});
  }

 private:
  Space space_;
  MergePath path_;
  Buffer<int> first_rows_;
  /// Holds the matrix's values, followed by one carry per tile.
  Buffer<Scalar> values_;
};

}  // namespace bitkin::spmv_detail
