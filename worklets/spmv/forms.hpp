#pragma once

// The three forms of a plan. Each is complete once it is constructed.

#include <bitkin/core/carver.hpp>
#include <bitkin/worklets/spmv/long_rows.hpp>
#include <bitkin/worklets/spmv/merge_path.hpp>
#include <bitkin/worklets/spmv/slice_kernels.hpp>

namespace bitkin::spmv_detail {

template <class Scalar>
class DiagonalForm final : public PlannedMatrix<Scalar> {
 public:
  DiagonalForm(AnySpace const& space, Csr<Scalar> const& matrix, Buffer<int> offsets)
      : space_(space),
        pattern_(matrix),
        offsets_(std::move(offsets)),
        values_(space, pitch_for(matrix.num_rows) * offsets_.size()) {
    this->summary = {SpmvForm::diagonals, offsets_.size()};
    this->summary.bytes = offsets_.bytes() + values_.bytes();
    load(matrix.values);
  }

  void load(Scalar const* values) override {
    Conversions<Scalar>::copy(space_, {pattern_, const_cast<Scalar*>(values)}, dia());
  }

  void multiply(Operands<Scalar> const& vectors) const override {
    Products<Scalar>::multiply(space_, dia(), vectors, {});
  }

 private:
  Dia<Scalar> dia() const {
    return {pattern_, pitch_for(pattern_.num_rows), offsets_.size(), offsets_.data(), values_.data()};
  }

  AnySpace space_;
  Pattern pattern_;
  Buffer<int> offsets_;
  Buffer<Scalar> values_;
};

template <class Scalar>
class SliceForm final : public PlannedMatrix<Scalar> {
 public:
  static int offset_bytes(SliceLayout const& layout) { return layout.offset_bits > 16 ? 3 : 2; }

  static Index bytes_for(SliceLayout const& layout, LongRows const& long_rows) {
    return layout.bytes() + long_rows.bytes<Scalar>() + layout.num_steps * slice_rows * offset_bytes(layout) +
           (layout.num_steps * slice_rows * layout.runs.length + long_rows.num_entries) * Index{sizeof(Scalar)};
  }

  SliceForm(AnySpace const& space, Scalar const* values, SliceLayout layout, LongRows long_rows, int team_threads)
      : space_(space), layout_(std::move(layout)), long_rows_(std::move(long_rows)) {
    // One block, since each allocation on a GPU costs as much as several products.
    auto const carve = [&](detail::Carver& carver) {
      Index const lanes = layout_.num_steps * slice_rows;
      data_.values = carver.take_values<Scalar>(lanes * layout_.runs.length);
      data_.low = carver.take_values<std::uint16_t>(lanes);
      data_.high = offset_bytes(layout_) > 2 ? carver.take_values<std::uint8_t>(lanes) : nullptr;
      long_values_ = carver.take_values<Scalar>(long_rows_.num_entries);
      piece_sums_ = carver.take_values<Scalar>(long_rows_.pieces.size());
    };
    detail::Carver measure(nullptr);
    carve(measure);
    block_ = {space, measure.used()};
    detail::Carver carver(block_.data());
    carve(carver);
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
    multiply_slices(space_, layout_, data_, this->summary.threads, vectors);
    add_long_rows(space_, long_rows_, layout_.runs.pattern.columns, long_values_, piece_sums_, vectors);
  }

 private:
  void fill(Scalar const* values, SliceData<Scalar> const& to) const {
    static std::string const slices = "bitkin::spmv::fill_slices";
    static std::string const pieces = "bitkin::spmv::fill_pieces";
    for_each_row(space_, slices, layout_.places.size(),
                 FillLane<Scalar>{layout_.runs, layout_.slices(), values, to, !space_.on_host()});
    for_each_warp(space_, pieces, long_rows_.pieces.size(),
                  PackPiece<Scalar>{long_rows_.pieces.data(), values, long_values_});
  }

  AnySpace space_;
  SliceLayout layout_;
  LongRows long_rows_;
  Buffer<std::byte> block_;
  SliceData<Scalar> data_{};
  Scalar* long_values_ = nullptr;
  Scalar* piece_sums_ = nullptr;
};

/// Kokkos's deep_copy may fence.
template <class Scalar>
struct CopyValue {
  Scalar const* from;
  Scalar* to;

  KOKKOS_FUNCTION void operator()(Index e) const { to[e] = from[e]; }
};

struct FindFirstRow {
  MergePath path;
  int* first_rows;

  KOKKOS_FUNCTION void operator()(Index tile) const { first_rows[tile] = path.first_row(tile); }
};

template <class Scalar>
class TileForm final : public PlannedMatrix<Scalar> {
 public:
  TileForm(AnySpace const& space, Csr<Scalar> const& matrix, bool is_scattered)
      : space_(space),
        is_scattered_(is_scattered),
        path_{matrix},
        first_rows_(space, path_.num_tiles() + 1),
        values_(space, matrix.num_entries + path_.num_tiles()) {
    this->summary = {SpmvForm::tiles};
    this->summary.bytes = first_rows_.bytes() + values_.bytes();
    if (matrix.num_rows > 0)
      for_each(space, "bitkin::spmv::find_tiles", first_rows_.size(), FindFirstRow{path_, first_rows_.data()});
    load(matrix.values);
  }

  void load(Scalar const* values) override {
    static std::string const label = "bitkin::spmv::fill_tiles";
    for_each(space_, label, path_.pattern.num_entries, CopyValue<Scalar>{values, values_.data()});
  }

  void multiply(Operands<Scalar> const& vectors) const override {
    static std::string const label = "bitkin::spmv::add_carries";
    TileIndex<Scalar> const index{first_rows_.data(), values_.data() + path_.pattern.num_entries, is_scattered_};
    space_.visit([&](auto const& space) {
      using Kernel = CsrMergePath<std::decay_t<decltype(space)>, Scalar, true>;
      Kernel{{path_.pattern, values_.data()}, vectors, index}.launch(space);
    });
    if (path_.num_tiles() > 1)
      for_each(space_, label, path_.num_tiles(), AddCarries<Scalar>{path_.pattern, index, vectors});
  }

 private:
  AnySpace space_;
  bool is_scattered_;
  MergePath path_;
  Buffer<int> first_rows_;
  /// The tiles' carries follow the matrix's values.
  Buffer<Scalar> values_;
};

}  // namespace bitkin::spmv_detail
