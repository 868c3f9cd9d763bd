#pragma once

// Compressed sparse blocks (after Buluc and others, 2009), for scattered columns on a CPU. One thread takes a band of
// rows, block by block, so the part of x that it reads at random stays in its cache. An entry has 16-bit coordinates.

#include "worklets/spmv/row_kernels.hpp"

#include <bitkin/worklets/spmv/detail/library.hpp>

namespace bitkin::spmv_detail {

template <class Scalar>
struct SparseBlocks {
  static constexpr int block_columns = (128 << 10) / sizeof(Scalar);

  struct Place {
    std::uint16_t row;
    std::uint16_t column;
  };

  Pattern pattern;
  Index bands;
  Index blocks_across = ceil_div(pattern.num_columns, block_columns);
  /// The end of each block's entries. Those of a band begin where they do in the pattern.
  Index* ends = nullptr;
  Place* places = nullptr;
  Scalar* values = nullptr;

  /// A band's share of the rows and its share of the entries add up to the same in all bands. So no band has much more
  /// than twice the mean number of either.
  KOKKOS_FUNCTION Index first_row(Index band) const {
    if (band == bands) return pattern.num_rows;
    auto const entries = static_cast<double>(max(pattern.num_entries, 1));
    double const share = 2 * static_cast<double>(band) / static_cast<double>(bands);
    return first_where({0, pattern.num_rows}, [&](Index row) {
      return static_cast<double>(pattern.offsets[row]) / entries +
                 static_cast<double>(row) / static_cast<double>(pattern.num_rows) >=
             share;
    });
  }

  KOKKOS_FUNCTION Range rows_of(Index band) const { return {first_row(band), first_row(band + 1)}; }
};

/// A counting sort of a band's entries by block.
template <class Scalar>
struct FillBand : SparseBlocks<Scalar> {
  Scalar const* from;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& /*team*/, Index band) const {
    constexpr int width = SparseBlocks<Scalar>::block_columns;
    Pattern const& a = this->pattern;
    Range const rows = this->rows_of(band);
    Index* const next = this->ends + band * this->blocks_across;
    for (Index b = 0; b < this->blocks_across; ++b) next[b] = 0;
    for (Index e = a.offsets[rows.begin]; e < a.offsets[rows.end]; ++e) ++next[a.columns[e] / width];
    for (Index b = 0, begin = a.offsets[rows.begin]; b < this->blocks_across; ++b) {
      begin += next[b];
      next[b] = begin - next[b];
    }
    for (Index row = rows.begin; row < rows.end; ++row) {
      Range const entries = a.row(row);
      for (Index e = entries.begin; e < entries.end; ++e) {
        Index const to = next[a.columns[e] / width]++;
        this->places[to] = {static_cast<std::uint16_t>(row - rows.begin),
                            static_cast<std::uint16_t>(a.columns[e] % width)};
        this->values[to] = from[e];
      }
    }
  }
};

template <class Scalar>
struct MultiplyBand {
  SparseBlocks<Scalar> a;
  Operands<Scalar> vectors;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& /*team*/, Index band) const {
    constexpr Index line = 64 / sizeof(Scalar);
    Range const rows = a.rows_of(band);
    Scalar const alpha = vectors.alpha;
    Scalar* const y = vectors.y + rows.begin;
    for (Index i = 0; i < rows.size(); ++i) y[i] = vectors.beta == 0 ? 0 : vectors.beta * y[i];
    Index e = a.pattern.offsets[rows.begin];
    for (Index b = 0; b < a.blocks_across; ++b) {
      Scalar const* const x = vectors.x + b * a.block_columns;
      Index const end = a.ends[band * a.blocks_across + b];
      // Meanwhile the next block's part of x is fetched in order, which is much faster than at random.
      Range next = piece_of({0, a.pattern.num_columns}, a.block_columns, b + 1);
      if (line * (end - e) < next.size() / 2) next = {};
      for (; e + line <= end; e += line) {
        prefetch_ahead(a.values + e, line);
        prefetch_ahead(a.places + e, line);
        for (int k = 0; k < line && next.size() > 0; k += 2, next.begin += line) prefetch(vectors.x + next.begin);
        // The compiler must assume that y aliases x, so x is loaded before any store.
        Scalar products[line];
        BITKIN_UNROLL
        for (int k = 0; k < line; ++k) products[k] = a.values[e + k] * x[a.places[e + k].column];
        if (a.places[e].row == a.places[e + line - 1].row) {
          // Additions to one place in memory would wait longer for each other. Their order and rounding stay the same.
          Scalar sum = y[a.places[e].row];
          for (Scalar const product : products) sum += alpha * product;
          y[a.places[e].row] = sum;
          continue;
        }
        BITKIN_UNROLL
        for (int k = 0; k < line; ++k) y[a.places[e + k].row] += alpha * products[k];
      }
      for (; e < end; ++e) y[a.places[e].row] += alpha * (a.values[e] * x[a.places[e].column]);
    }
  }
};

template <class Space, class Scalar>
class BlockForm final : public PlannedMatrix<Scalar> {
 public:
  using Blocks = SparseBlocks<Scalar>;

  static Blocks layout_of(Space const& space, Pattern const& pattern) {
    // A band has up to twice this many rows, which 16 bits must be able to number.
    constexpr Index mean_rows = 32000;
    return {pattern, round_up(ceil_div(pattern.num_rows, mean_rows), is_gpu<Space> ? 1 : space.concurrency())};
  }

  static Index bytes_for(Blocks const& blocks) {
    return blocks.bands * blocks.blocks_across * Index{sizeof(Index)} +
           blocks.pattern.num_entries * Index{sizeof(typename Blocks::Place) + sizeof(Scalar)};
  }

  BlockForm(Space const& space, Csr<Scalar> const& matrix)
      : space_(space),
        blocks_(layout_of(space, matrix)),
        ends_(space, blocks_.bands * blocks_.blocks_across),
        places_(space, matrix.num_entries),
        values_(space, matrix.num_entries) {
    blocks_.ends = ends_.data();
    blocks_.places = places_.data();
    blocks_.values = values_.data();
    this->summary = {SpmvForm::blocks};
    this->summary.bytes = bytes_for(blocks_);
    load(matrix.values);
  }

  void load(Scalar const* values) override {
    static std::string const label = "bitkin::spmv::fill_blocks";
    for_each_vector(space_, label, blocks_.bands, 1, 1, 1, FillBand<Scalar>{blocks_, values});
  }

  void multiply(Operands<Scalar> const& vectors) const override {
    static std::string const label = "bitkin::spmv::blocks";
    for_each_vector(space_, label, blocks_.bands, 1, 1, 1, MultiplyBand<Scalar>{blocks_, vectors});
  }

 private:
  Space space_;
  Blocks blocks_;
  Buffer<Index> ends_;
  Buffer<typename Blocks::Place> places_;
  Buffer<Scalar> values_;
};

}  // namespace bitkin::spmv_detail
