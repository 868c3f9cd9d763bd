#pragma once

// Arrays without storage: each value is computed when a worklet reads it.

#include <bitkin/core/detail/kokkos_bridge.hpp>
#include <bitkin/core/errors.hpp>

namespace bitkin {

template <class T>
struct ConstantArray {
  Index length;
  T value;

  KOKKOS_FUNCTION Index size() const { return length; }
  KOKKOS_FUNCTION T operator[](Index /*i*/) const { return value; }
};

template <class T>
struct CountingArray {
  Index length;
  T first;
  T step;

  KOKKOS_FUNCTION Index size() const { return length; }
  KOKKOS_FUNCTION T operator[](Index i) const {
    // Unsigned, because the product may overflow even if the sum fits.
    using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
    return static_cast<T>(static_cast<Wide>(first) + static_cast<Wide>(i) * static_cast<Wide>(step));
  }
};

template <class Array, class Function>
struct TransformArray {
  Array array;
  Function function;

  Index size() const { return static_cast<Index>(array.size()); }
};

template <class Indices, class Values>
struct PermutationArray {
  Indices indices;
  Values values;

  Index size() const { return static_cast<Index>(indices.size()); }
};

namespace detail {
inline Index checked_length(char const* function, Index size) {
  if (size < 0) throw InputError("{}: cannot hold {} values", function, size);
  return size;
}
}  // namespace detail

template <class T>
ConstantArray<T> constant_array(Index size, T const& value) {
  return {detail::checked_length("constant_array", size), value};
}

/// first, first + step, ...; by default the indices themselves.
template <class T = Index>
CountingArray<T> counting_array(Index size, T first = 0, T step = 1) {
  if constexpr (std::is_integral_v<T>) {
    T last = 0;
    if (size > 0 && __builtin_add_overflow(first, __int128_t{size - 1} * step, &last)) {
      throw InputError(
          "counting_array: {} values from {} in steps of {} do not fit in {} bits; name a wider type, as in "
          "counting_array<Index>",
          size, +first, +step, 8 * sizeof(T));
    }
  }
  return {detail::checked_length("counting_array", size), first, step};
}

/// A read-only array of function(array[i]). It shares `array`, and so sees later changes to it.
template <class Array, class Function>
TransformArray<Array, Function> transform_array(Array const& array, Function const& function) {
  return {array, function};
}

/// An array of values[indices[i]]. Writing to it scatters: the indices must be distinct, and other values are kept. As
/// a field, its indices are checked, so the invocation waits for the kernel.
template <class Indices, class Values>
PermutationArray<Indices, Values> permutation_array(Indices const& indices, Values const& values) {
  return {indices, values};
}

}  // namespace bitkin
