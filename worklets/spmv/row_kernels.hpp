#pragma once

// Products in which each row belongs to one thread or one vector of lanes: CSR, ELL and DIA.

#include "worklets/spmv/loads.hpp"
#include "worklets/spmv/policies.hpp"

#include <bitkin/worklets/spmv/detail/raw.hpp>

#include <algorithm>
#include <cmath>

namespace bitkin::spmv_detail {

/// Sums values[e] x[columns[e]] for e = first, first + step, ... below `end`. Four independent accumulators let a GPU
/// overlap its loads, and a CPU its additions.
template <bool cached, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar sum_entries(Scalar const* values, int const* columns, Scalar const* x, Index first,
                                               Index end, Index step) {
  constexpr int ways = 4;
  Scalar sums[ways] = {};
  Index e = first;
  BITKIN_DO_NOT_UNROLL
  for (; e + (ways - 1) * step < end; e += ways * step) {
    BITKIN_UNROLL
    for (int w = 0; w < ways; ++w) sums[w] += values[e + w * step] * gather<cached>(x + columns[e + w * step]);
  }
  BITKIN_DO_NOT_UNROLL
  for (; e < end; e += step) sums[0] += values[e] * gather<cached>(x + columns[e]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <class Scalar, bool cached>
struct CsrScalar {
  Csr<Scalar> a;
  Operands<Scalar> vectors;

  KOKKOS_FUNCTION void operator()(Index row) const {
    Range const entries = a.row(row);
    vectors.store(row, sum_entries<cached>(a.values, a.columns, vectors.x, entries.begin, entries.end, 1));
  }
};

/// The number of vector lanes per row, by CUSP's rule.
inline int lanes_for(Index mean_row_length) {
  int lanes = 2;
  while (lanes < warp_lanes && lanes < mean_row_length) lanes *= 2;
  return lanes;
}

template <class Scalar, bool cached>
struct CsrVector {
  Csr<Scalar> a;
  Operands<Scalar> vectors;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& team, Index row) const {
    Range const entries = a.row(row);
    Scalar sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(team, entries.begin, entries.end),
        [&](Index e, Scalar& part) { part += a.values[e] * gather<cached>(vectors.x + a.columns[e]); }, sum);
    Kokkos::single(Kokkos::PerThread(team), [&] { vectors.store(row, sum); });
  }

  template <class Space>
  void launch(Space const& space) const {
    static std::string const label = "bitkin::spmv::csr_vector";
    // A host thread takes about the same number of entries at a time, whatever the row length.
    auto const host_rows = static_cast<int>(std::clamp<Index>(16384 / (a.mean_row_length() + 1), 1, 2048));
    for_each_vector(space, label, a.num_rows, lanes_for(a.mean_row_length()), 128, host_rows, *this);
  }
};

template <class Scalar, bool cached>
struct EllRow {
  Ell<Scalar> a;
  Operands<Scalar> vectors;

  KOKKOS_FUNCTION void operator()(Index row) const {
    constexpr int batch = 4;
    Range const slots = a.slots(row);
    Scalar sum = 0;
    for (Index first = slots.begin; first < slots.end; first += batch * a.pitch) {
      int columns[batch];
      Scalar values[batch];
      BITKIN_UNROLL
      for (int k = 0; k < batch; ++k) {
        Index const slot = first + k * a.pitch;
        columns[k] = slot < slots.end ? stream(a.columns + slot) : -1;
        values[k] = slot < slots.end ? stream(a.values + slot) : 0;
      }
      BITKIN_UNROLL
      for (int k = 0; k < batch; ++k) {
        Scalar const x = columns[k] >= 0 ? gather<cached>(vectors.x + columns[k]) : 0;
        sum += (columns[k] >= 0 ? values[k] : 0) * x;
      }
    }
    vectors.store(row, sum);
  }
};

template <class Scalar, bool cached>
struct DiaRow {
  Dia<Scalar> a;
  Operands<Scalar> vectors;

  KOKKOS_FORCEINLINE_FUNCTION Scalar sum(Index row) const {
    constexpr int batch = 8;
    Scalar total = 0;
    Scalar const* slots = a.values + row;
    for (Index first = 0; first < a.num_diagonals; first += batch) {
      auto const count = static_cast<int>(min(batch, a.num_diagonals - first));
      Scalar values[batch];
      Scalar xs[batch];
      BITKIN_UNROLL
      for (int d = 0; d < batch; ++d, slots += d <= count ? a.pitch : 0) values[d] = d < count ? stream(slots) : 0;
      BITKIN_UNROLL
      for (int d = 0; d < batch; ++d) {
        // A negative column wraps around to a large unsigned one, so one comparison checks both bounds.
        unsigned const column = d < count ? static_cast<unsigned>(row) + gather<true>(a.offsets + first + d) : ~0U;
        bool const inside = column < static_cast<unsigned>(a.num_columns);
        xs[d] = inside ? gather<cached>(vectors.x + column) : 0;
        values[d] = inside ? values[d] : 0;
      }
      BITKIN_UNROLL
      for (int d = 0; d < batch; ++d) total += values[d] * (is_padding(values[d]) ? 0 : xs[d]);
    }
    return total;
  }

  KOKKOS_FUNCTION void operator()(Index row) const { vectors.store(row, sum(row)); }
};

/// The CPU's DIA kernel, which handles a block of rows in vectorizable loops that multiply the padding too. Padding can
/// change a sum only by making it NaN, so only those rows are recomputed with DiaRow, which skips it.
template <class Scalar>
struct DiaBlock {
  static constexpr Index max_rows = 2048;
  Dia<Scalar> a;
  Operands<Scalar> vectors;
  Index block_rows;

  /// The subrange of `rows` in which diagonal d lies inside the matrix.
  Range inside(Range rows, Index d) const {
    return {max(rows.begin, -Index{a.offsets[d]}), min(rows.end, a.num_columns - a.offsets[d])};
  }

  /// Adds `count` diagonals in one loop, since a single stream of loads reaches only half of a core's bandwidth.
  template <int count>
  void add(Index first, Range rows, Scalar* sums) const {
    Scalar const* const values = a.values + first * a.pitch;
    Index offsets[count];
    std::copy_n(a.offsets + first, count, offsets);
    for (Index row = rows.begin; row < rows.end; ++row) {
      Scalar sum = sums[row - rows.begin];
      for (int d = 0; d < count; ++d) sum += values[d * a.pitch + row] * vectors.x[row + offsets[d]];
      sums[row - rows.begin] = sum;
    }
  }

  void operator()(Index block) const {
    Range const rows = piece_of({0, a.num_rows}, block_rows, block);
    Scalar sums[max_rows];
    std::fill_n(sums, rows.size(), 0);
    for (Index d = 0; d < a.num_diagonals;) {
      Index whole = 0;
      while (whole < 5 && d + whole < a.num_diagonals && inside(rows, d + whole).size() == rows.size()) ++whole;
      if (whole >= 3) {
        whole == 5 ? add<5>(d, rows, sums) : whole == 4 ? add<4>(d, rows, sums) : add<3>(d, rows, sums);
      } else if (whole == 2) {
        add<2>(d, rows, sums);
      } else if (Range const part = inside(rows, d); part.size() > 0) {
        add<1>(d, part, sums + (part.begin - rows.begin));
      }
      d += max(whole, 1);
    }
    for (Index row = rows.begin; row < rows.end; ++row) {
      Scalar const sum = sums[row - rows.begin];
      vectors.store(row, std::isnan(sum) ? DiaRow<Scalar, false>{a, vectors}.sum(row) : sum);
    }
  }
};

}  // namespace bitkin::spmv_detail
