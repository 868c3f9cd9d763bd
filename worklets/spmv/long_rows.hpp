#pragma once

// A row that would occupy one thread for too long is split into pieces, and one warp sums each piece. The partial sums
// are added in a fixed order, so results are reproducible.

#include "worklets/spmv/row_kernels.hpp"

#include <bitkin/worklets/spmv/detail/library.hpp>

namespace bitkin::spmv_detail {

struct Piece {
  static constexpr Index max_entries = 512;

  /// The index of the piece's first column in the pattern, and that of its first value in the plan's copy.
  Index entry;
  Index stored;
  int row;
  std::int16_t size;
  bool is_whole_row;
};

struct LongRow {
  Index stored;
  Index first_piece;
  int row;
};

/// A row of several pieces.
struct SplitRow {
  Range pieces;
  int row;
};

/// The values of the long rows are stored contiguously; their columns are read from the pattern.
struct LongRows {
  Index count = 0;
  Index num_entries = 0;
  Buffer<Piece> pieces;
  Buffer<SplitRow> split_rows;

  template <class Scalar>
  Index bytes() const {
    return pieces.bytes() + split_rows.bytes() + pieces.size() * Index{sizeof(Scalar)};
  }
};

template <class Space>
LongRows find_long_rows(Space const& space, Pattern const& pattern, Index longest_row, Index limit) {
  LongRows found;
  if (longest_row <= limit) return found;
  found.count = Patterns<Space>::count_rows_longer(space, pattern, limit);
  Buffer<LongRow> const buffer(space, found.count);
  LongRow* const rows = buffer.data();
  auto const list_rows = KOKKOS_LAMBDA(Index row, Index & slot, bool is_final) {
    if (pattern.row(row).size() <= limit) return;
    if (is_final) rows[slot].row = static_cast<int>(row);
    ++slot;
  };
  Kokkos::parallel_scan("bitkin::spmv::list_long_rows", range_policy(space, pattern.num_rows), list_rows);
  auto const each_long_row = range_policy(space, found.count);
  auto const place_values = KOKKOS_LAMBDA(Index i, Index & offset, bool is_final) {
    if (is_final) rows[i].stored = offset;
    offset += pattern.row(rows[i].row).size();
  };
  Kokkos::parallel_scan("bitkin::spmv::lay_out_long_rows", each_long_row, place_values, found.num_entries);
  auto const place_pieces = KOKKOS_LAMBDA(Index i, Index & offset, bool is_final) {
    if (is_final) rows[i].first_piece = offset;
    offset += ceil_div(pattern.row(rows[i].row).size(), Piece::max_entries);
  };
  Index num_pieces = 0;
  Kokkos::parallel_scan("bitkin::spmv::count_pieces", each_long_row, place_pieces, num_pieces);
  found.pieces = {space, num_pieces};
  found.split_rows = {space, Patterns<Space>::count_rows_longer(space, pattern, Piece::max_entries)};
  Piece* const pieces = found.pieces.data();
  SplitRow* const split_rows = found.split_rows.data();
  auto const list_pieces = KOKKOS_LAMBDA(Index i, Index & slot, bool is_final) {
    LongRow const long_row = rows[i];
    Range const entries = pattern.row(long_row.row);
    Index const count = ceil_div(entries.size(), Piece::max_entries);
    if (is_final && count > 1) split_rows[slot] = {{long_row.first_piece, long_row.first_piece + count}, long_row.row};
    slot += count > 1 ? 1 : 0;
    for (Index p = 0; is_final && p < count; ++p) {
      Range const piece = piece_of(entries, Piece::max_entries, p);
      pieces[long_row.first_piece + p] = {piece.begin, long_row.stored + piece.begin - entries.begin, long_row.row,
                                          static_cast<std::int16_t>(piece.size()), count == 1};
    }
  };
  Kokkos::parallel_scan("bitkin::spmv::list_pieces", each_long_row, list_pieces);
  return found;
}

template <class Scalar>
struct PackPiece {
  Piece const* pieces;
  Scalar const* from;
  Scalar* to;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team, Index p) const {
    Piece const piece = pieces[p];
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, int{piece.size}),
                         [&](int i) { to[piece.stored + i] = from[piece.entry + i]; });
  }
};

template <class Scalar>
struct SumPiece {
  Piece const* pieces;
  int const* columns;
  Scalar const* values;
  Scalar* sums;
  Operands<Scalar> vectors;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team, Index p) const {
    Piece const piece = pieces[p];
    constexpr int lanes = is_gpu<typename Team::execution_space> ? warp_lanes : 1;
    auto const add_lane = [&](int lane, Scalar& part) {
      part += sum_entries<true>(values + piece.stored, columns + piece.entry, vectors.x, lane, piece.size, lanes);
    };
    Scalar sum = 0;
    Kokkos::parallel_reduce(Kokkos::ThreadVectorRange(team, int{lanes}), add_lane, sum);
    Kokkos::single(Kokkos::PerThread(team), [&] {
      if (piece.is_whole_row) {
        vectors.y[piece.row] += vectors.alpha * sum;
      } else {
        sums[p] = sum;
      }
    });
  }
};

template <class Scalar>
struct JoinPieces {
  SplitRow const* split_rows;
  Scalar const* sums;
  Operands<Scalar> vectors;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team, Index i) const {
    SplitRow const split = split_rows[i];
    Scalar total = 0;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(team, split.pieces.size()),
        [&](Index p, Scalar& sum) { sum += sums[split.pieces.begin + p]; }, total);
    Kokkos::single(Kokkos::PerThread(team), [&] { vectors.y[split.row] += vectors.alpha * total; });
  }
};

template <class Space, class Body>
void for_each_warp(Space const& space, std::string const& label, Index count, Body const& body) {
  for_each_vector(space, label, count, warp_lanes, 128, 32, body);
}

/// Adds alpha times the long rows' products to y. `sums` is scratch memory with one element per piece.
template <class Space, class Scalar>
void add_long_rows(Space const& space, LongRows const& rows, int const* columns, Scalar const* values, Scalar* sums,
                   Operands<Scalar> const& vectors) {
  static std::string const sum = "bitkin::spmv::sum_pieces";
  static std::string const join = "bitkin::spmv::join_pieces";
  for_each_warp(space, sum, rows.pieces.size(), SumPiece<Scalar>{rows.pieces.data(), columns, values, sums, vectors});
  for_each_warp(space, join, rows.split_rows.size(), JoinPieces<Scalar>{rows.split_rows.data(), sums, vectors});
}

}  // namespace bitkin::spmv_detail
