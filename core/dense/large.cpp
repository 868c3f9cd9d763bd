#include "core/dense/large.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <numeric>

namespace bitkin::dense {
namespace {

constexpr Index block_side = 256;

class HostAlgebra final : public LargeAlgebra {
 public:
  explicit HostAlgebra(int threads) : threads_(threads) {}

  LargeMatrix allocate(Index rows, Index columns) const override {
    std::shared_ptr<double[]> const values(new double[rows * columns]);
    return {{values.get(), rows, columns}, values};
  }

  void copy(Matrix const& from, Matrix const& to) const override { add(1, from, 0, to); }

  void add(double alpha, Factor const& a, double beta, Matrix const& c) const override {
    for_each_block(c, a.is_transposed ? 64 : tile_side, [&](Range rows, Range columns) {
      for (Index j = columns.begin; j < columns.end; ++j) {
        for (Index i = rows.begin; i < rows.end; ++i)
          c(i, j) = alpha * (a.is_transposed ? a.matrix(j, i) : a.matrix(i, j)) + (beta == 0 ? 0 : beta * c(i, j));
      }
    });
  }

  void gemm(double alpha, Factor const& a, Factor const& b, double beta, Matrix const& c) const override {
    for_each_block(c, tile_side, [&](Range rows, Range columns) {
      blas().gemm(alpha, {a.is_transposed ? a.matrix.with_columns(rows) : a.matrix.with_rows(rows), a.is_transposed},
                  {b.is_transposed ? b.matrix.with_rows(columns) : b.matrix.with_columns(columns), b.is_transposed},
                  beta, c.block(rows, columns));
    });
  }

  void subtract_square(Matrix const& a, Matrix const& c) const override {
    for_each_block(c, tile_side, [&](Range rows, Range columns) {
      if (rows.begin == columns.begin) blas().syrk(-1, a.with_rows(rows), 1, c.block(rows, rows));
      if (rows.begin < columns.begin)
        blas().gemm(-1, a.with_rows(rows), transposed(a.with_rows(columns)), 1, c.block(rows, columns));
    });
  }

  std::vector<double> column_products(Matrix const& a, Matrix const& b) const override {
    std::vector<double> products(a.columns);
    for_each_tile(a.columns, threads_,
                  [&](Index c) { products[c] = std::inner_product(&a(0, c), &a(0, c) + a.rows, &b(0, c), 0.0); });
    return products;
  }

 private:
  static constexpr Index tile_side = 512;

  template <class Body>
  void for_each_block(Matrix const& c, Index side, Body const& body) const {
    Index const down = ceil_div(c.rows, side);
    for_each_tile(down * ceil_div(c.columns, side), threads_, [&](Index tile) {
      body(piece_of({0, c.rows}, side, tile % down), piece_of({0, c.columns}, side, tile / down));
    });
  }

  int threads_;
};

}  // namespace

std::unique_ptr<LargeAlgebra> LargeAlgebra::make(int gpu, int threads) {
  return gpu >= 0 ? make_gpu_algebra(gpu) : std::make_unique<HostAlgebra>(threads);
}

OwnedMatrix LargeAlgebra::download(Matrix const& a) const {
  OwnedMatrix on_host(a.rows, a.columns);
  copy(a, on_host);
  return on_host;
}

LargeMatrix LargeAlgebra::upload(Matrix const& a) const {
  LargeMatrix there = allocate(a.rows, a.columns);
  copy(a, there);
  return there;
}

void LargeAlgebra::add_to_diagonal(double value, Matrix const& a) const {
  std::vector<double> values(a.columns, value);
  add(1, upload({values.data(), 1, a.columns}), 1, a.diagonal());
}

void LargeAlgebra::mirror(Matrix const& a) const {
  for (Index piece = 0; piece < ceil_div(a.rows, block_side); ++piece) {
    Range const own = piece_of({0, a.rows}, block_side, piece);
    if (piece > 0) add(1, transposed(a.block({0, own.begin}, own)), 0, a.block(own, {0, own.begin}));
    OwnedMatrix const block = download(a.block(own, own));
    for (Index j = 0; j < block.columns; ++j) {
      for (Index i = 0; i < j; ++i) block(j, i) = block(i, j);
    }
    copy(block, a.block(own, own));
  }
}

// The sweep operator, a block at a time. It takes as many operations as LAPACK's potrf and potri, but all except the
// factorizations of the diagonal blocks are matrix products, which either device can divide among its threads.
std::optional<double> LargeAlgebra::invert(Matrix const& a) const {
  Index const n = a.rows;
  Index const width = min(block_side, n);
  LargeMatrix const columns = allocate(n, 2 * width);
  LargeMatrix const small = allocate(width, width);
  double log_determinant = 0;
  for (Index piece = 0; piece < ceil_div(n, block_side); ++piece) {
    Range const own = piece_of({0, n}, block_side, piece);
    Range const before{0, own.begin};
    Range const after{own.end, n};
    OwnedMatrix const pivot = download(a.block(own, own));
    Blas::Factorization const found = blas().invert_factor(pivot);
    if (found.columns < own.size()) return std::nullopt;
    log_determinant += found.log_determinant;
    Matrix const inverse_factor = small.block({0, own.size()}, {0, own.size()});
    copy(pivot, inverse_factor);

    // With -I in the place of the pivot block D, the last product leaves the inverse of -D there.
    Matrix const panel = columns.with_columns({0, own.size()});
    Matrix const scaled = columns.with_columns({width, width + own.size()});
    OwnedMatrix const minus_identity(own.size(), own.size());
    for (Index c = 0; c < own.size(); ++c) minus_identity(c, c) = -1;
    copy(minus_identity, panel.with_rows(own));
    add(1, a.block(before, own), 0, panel.with_rows(before));
    if (after.size() > 0) add(1, transposed(a.block(own, after)), 0, panel.with_rows(after));
    gemm(1, panel, inverse_factor, 0, scaled);
    subtract_square(scaled, a);
    gemm(1, scaled, transposed(inverse_factor), 0, panel);
    add(1, panel.with_rows({0, own.end}), 0, a.block({0, own.end}, own));
    if (after.size() > 0) add(1, transposed(panel.with_rows(after)), 0, a.block(own, after));
  }
  mirror(a);
  add(-1, a, 0, a);
  return log_determinant;
}

Index LargeAlgebra::bytes_to_invert(Index side) {
  return Index{sizeof(double)} * (2 * side + 3 * block_side) * block_side;
}

}  // namespace bitkin::dense
