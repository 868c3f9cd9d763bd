#pragma once

// Products with several columns. The vector lanes of a row each take a few adjacent columns, so that in LayoutRight
// they read a row of X together.

#include "worklets/spmv/row_kernels.hpp"

namespace bitkin::spmv_detail {

/// Padding has a negative column and the value 0.
template <class Scalar>
struct Entry {
  int column = -1;
  Scalar value = 0;
};

struct Slots {
  Range range;
  Index step;
};

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Slots slots_of(Csr<Scalar> const& a, Index row) {
  return {a.row(row), 1};
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Slots slots_of(Ell<Scalar> const& a, Index row) {
  return {a.slots(row), a.pitch};
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Slots slots_of(Dia<Scalar> const& a, Index /*row*/) {
  return {{0, a.num_diagonals}, 1};
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Entry<Scalar> entry_of(Csr<Scalar> const& a, Index /*row*/, Index slot) {
  return {gather<true>(a.columns + slot), gather<true>(a.values + slot)};
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Entry<Scalar> entry_of(Ell<Scalar> const& a, Index /*row*/, Index slot) {
  return a.columns[slot] < 0 ? Entry<Scalar>() : Entry<Scalar>{a.columns[slot], a.values[slot]};
}

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Entry<Scalar> entry_of(Dia<Scalar> const& a, Index row, Index diagonal) {
  Index const column = row + a.offsets[diagonal];
  Scalar const value = a.values[diagonal * a.pitch + row];
  if (column < 0 || column >= a.num_columns || is_padding(value)) return {};
  return {static_cast<int>(column), value};
}

/// Adjacent columns of one row, which a GPU moves with one instruction.
template <class Scalar, int width>
struct Pack {
  Scalar values[width];

  static KOKKOS_FORCEINLINE_FUNCTION Pack at(Scalar const* from) {
    Pack pack;
#ifdef __CUDA_ARCH__
    if constexpr (sizeof pack == sizeof(int4)) {
      int4 const bits = __ldg(reinterpret_cast<int4 const*>(from));
      memcpy(&pack, &bits, sizeof pack);
      return pack;
    }
#endif
    for (int w = 0; w < width; ++w) pack.values[w] = from[w];
    return pack;
  }

  /// With beta = 0, Y is not read.
  KOKKOS_FORCEINLINE_FUNCTION void store(Scalar alpha, Scalar beta, Scalar* to) const {
    Pack pack;
    for (int w = 0; w < width; ++w) pack.values[w] = beta == 0 ? alpha * values[w] : alpha * values[w] + beta * to[w];
#ifdef __CUDA_ARCH__
    if constexpr (sizeof pack == sizeof(int4)) {
      int4 bits;
      memcpy(&bits, &pack, sizeof pack);
      // Y is evicted first, so that X stays in cache.
      return __stcs(reinterpret_cast<int4*>(to), bits);
    }
#endif
    for (int w = 0; w < width; ++w) to[w] = pack.values[w];
  }
};

/// Sums the slots' values times `width` columns of X, from `column` on.
template <int width, class Matrix, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Pack<Scalar, width> sum_slots(Matrix const& a, Index row, Slots slots,
                                                          Strided<Scalar const> const& x, Index column) {
#ifdef BITKIN_ON_DEVICE
  constexpr int batch = 4;
#else
  constexpr int batch = 1;
#endif
  using Values = Pack<Scalar, width>;
  Scalar const* const first = x.at(0, column);
  Values sums{};
  BITKIN_DO_NOT_UNROLL
  for (Index slot = slots.range.begin; slot < slots.range.end; slot += batch * slots.step) {
    Entry<Scalar> entries[batch];
    Values xs[batch];
    BITKIN_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (k == 0 || k * slots.step < slots.range.end - slot) entries[k] = entry_of(a, row, slot + k * slots.step);
    }
    BITKIN_UNROLL
    for (int k = 0; k < batch; ++k)
      xs[k] = entries[k].column >= 0 ? Values::at(first + entries[k].column * x.row_stride) : Values{};
    BITKIN_UNROLL
    for (int k = 0; k < batch; ++k) {
      for (int w = 0; w < width; ++w) sums.values[w] += entries[k].value * xs[k].values[w];
    }
  }
  return sums;
}

/// On a GPU, each item has 2^lane_bits adjacent threads.
template <class Body>
struct PacksOfThread {
  Body body;
  int lane_bits;
  int columns;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    BITKIN_DO_NOT_UNROLL
    for (auto column = static_cast<int>(thread & ((1 << lane_bits) - 1)) * Body::width; column < columns;
         column += Body::width << lane_bits)
      body(thread >> lane_bits, column);
  }
};

template <class Body>
struct PacksOfItem {
  Body body;
  Index columns;

  template <class Team>
  KOKKOS_FUNCTION void operator()(Team const& /*team*/, Index item) const {
    for (Index column = 0; column < columns; column += Body::width) body(item, column);
  }
};

/// Calls body(item, column) for each item and each Body::width columns.
template <class Space, class Body>
void for_each_pack(Space const& space, std::string const& label, Index count, Index columns, Body const& body) {
  if constexpr (is_gpu<Space>) {
    int const lane_bits = bit_width(std::clamp<Index>(columns / Body::width, 1, warp_lanes) - 1);
    // The loads wait for each other, so many resident threads matter more than registers.
    using Policy = Kokkos::RangePolicy<Space, Kokkos::IndexType<Index>, Kokkos::LaunchBounds<128, 10>>;
    Kokkos::parallel_for(label, Policy(space, 0, count << lane_bits),
                         PacksOfThread<Body>{body, lane_bits, static_cast<int>(columns)});
  } else {
    for_each_vector(space, label, count, 1, 1, 512, PacksOfItem<Body>{body, columns});
  }
}

/// Calls launch(width) with the widest pack that the operands allow, as a compile-time constant.
template <class Space, class Scalar, class Launch>
void with_widest_pack(BlockOperands<Scalar> const& blocks, Launch const& launch) {
  auto const fits = [&](Index width) {
    auto const is_aligned = [&](auto const& block) {
      return reinterpret_cast<std::uintptr_t>(block.data) % (width * sizeof(Scalar)) == 0 &&
             block.row_stride % width == 0;
    };
    return blocks.x.column_stride == 1 && blocks.y.column_stride == 1 && blocks.columns % width == 0 &&
           (!is_gpu<Space> || (is_aligned(blocks.x) && is_aligned(blocks.y)));
  };
  constexpr int widest = is_gpu<Space> ? 16 / sizeof(Scalar) : 8;
  if (fits(widest)) return launch(std::integral_constant<int, widest>());
  if constexpr (!is_gpu<Space>) {
    if (fits(2)) return launch(std::integral_constant<int, 2>());
  }
  launch(std::integral_constant<int, 1>());
}

/// Y = alpha A X + beta Y in the rows that have at most `longest` slots.
template <class Matrix, class Scalar, int pack_width>
struct RowTimesBlock {
  static constexpr int width = pack_width;
  Matrix a;
  BlockOperands<Scalar> blocks;
  Index longest = std::numeric_limits<Index>::max();

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index row, Index column) const {
    Slots const slots = slots_of(a, row);
    if (slots.range.size() > longest) return;
    sum_slots<width>(a, row, slots, blocks.x, column).store(blocks.alpha, blocks.beta, blocks.y.at(row, column));
  }
};

}  // namespace bitkin::spmv_detail
