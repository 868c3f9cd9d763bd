#include "core/dense/tall.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <algorithm>

namespace bitkin::dense {
namespace {

constexpr Index piece_rows = 1024;

}  // namespace

OwnedMatrix TallAlgebra::inner(Matrix const& a, Matrix const& b) const {
  Index const length = round_up(max(ceil_div(a.rows, 64), 1), piece_rows);
  std::vector<OwnedMatrix> parts(ceil_div(a.rows, length));
  for_each_piece({0, a.rows}, length, threads_, [&](Range rows) {
    OwnedMatrix& part = parts[rows.begin / length] = OwnedMatrix(a.columns, b.columns);
    gemm(1, transposed(a.with_rows(rows)), b.with_rows(rows), 0, part);
  });
  OwnedMatrix sum(a.columns, b.columns);
  for (OwnedMatrix const& part : parts)
    std::transform(part.data, part.data + a.columns * b.columns, sum.data, sum.data, std::plus<>());
  return sum;
}

void TallAlgebra::add_product(double alpha, Matrix const& a, Matrix const& small, Matrix const& c) const {
  for_each_piece({0, a.rows}, piece_rows, threads_,
                 [&](Range rows) { gemm(alpha, a.with_rows(rows), small, 1, c.with_rows(rows)); });
}

void TallAlgebra::set_product(Matrix const& a, Matrix const& small, Matrix const& c) const {
  for_each_piece({0, a.rows}, piece_rows, threads_, [&](Range rows) {
    OwnedMatrix const part(rows.size(), c.columns);
    gemm(1, a.with_rows(rows), small, 0, part);
    for (Index column = 0; column < c.columns; ++column)
      std::copy_n(&part(0, column), rows.size(), &c(rows.begin, column));
  });
}

void TallAlgebra::copy(Matrix const& from, Matrix const& to) const {
  for_each_tile(from.columns, threads_,
                [&](Index column) { std::copy_n(&from(0, column), from.rows, &to(0, column)); });
}

}  // namespace bitkin::dense
