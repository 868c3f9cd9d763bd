#pragma once

// How each kind of array is passed to a worklet. A Claim is constructed on the host and may throw. Its prepare()
// transfers the data, and its open() returns the portal that the kernel indexes.

#include <bitkin/core/array_handle.hpp>
#include <bitkin/core/implicit_arrays.hpp>

namespace bitkin::detail {

/// The length that a field must have; nothing for a whole array.
using Length = std::optional<Index>;

/// Defaults, which each Claim overrides as needed.
struct ArrayTraits {
  static constexpr bool is_array = true;
  static constexpr bool is_writable = false;
  static constexpr bool is_resizable = false;
  /// Whether a single index addresses a value.
  static constexpr bool is_linear = true;
  static constexpr bool is_contiguous = false;
  /// Whether an access can be out of range, and so needs in_bounds and an ErrorBuffer.
  static constexpr bool is_checked = false;
  template <class Space>
  static constexpr bool is_reachable = true;

  void prepare(AnySpace const& /*space*/) const {}
};

template <class Array, Use use, class = void>
struct Claim : ArrayTraits {
  static constexpr bool is_array = false;
  using Portal = Span<int>;
};

template <class ClaimType, bool has_values = ClaimType::is_array&& ClaimType::is_linear>
struct ValueIn {
  using type = int;
};
template <class ClaimType>
struct ValueIn<ClaimType, true> {
  using type = std::decay_t<decltype(std::declval<typename ClaimType::Portal const&>()[0])>;
};

/// The value type of a claimed array. It is int for a non-array, which checks.hpp reports.
template <class ClaimType>
using ValueOf = typename ValueIn<ClaimType>::type;

template <class T, Use use>
struct Claim<ArrayHandle<T>, use> : ArrayTraits {
  static constexpr bool is_writable = true;
  static constexpr bool is_resizable = true;
  static constexpr bool is_contiguous = true;
  using Value = std::conditional_t<use == Use::read, T const, T>;
  using Portal = Span<Value>;

  Claim(ArrayHandle<T> const& array, Length size)
      : lease(array.claim(use, use == Use::read ? "a worklet's input" : "a worklet's output", size)) {}
  void prepare(AnySpace const& space) const { lease.prepare(&space); }
  Portal open(AnySpace const& space) const { return {reinterpret_cast<Value*>(lease.open(&space)), lease.size()}; }

  Lease lease;
};

template <class View, Use use>
struct Claim<View, use, std::enable_if_t<Kokkos::is_view<View>::value>> : ArrayTraits {
  static constexpr bool is_writable = !std::is_const_v<typename View::value_type>;
  static constexpr bool is_linear = static_cast<int>(View::rank) == 1;
  static constexpr bool is_contiguous = is_linear && !std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>;
  template <class Space>
  static constexpr bool is_reachable = can_access<Space, typename View::memory_space>;
  using Portal = std::conditional_t<use == Use::read, typename View::const_type, View>;

  Claim(View const& array, Length /*size*/) : view(array) {}
  Portal open(AnySpace const& /*space*/) const { return view; }

  View const& view;
};

/// For an array that is its own portal.
template <class Array>
struct ComputedClaim : ArrayTraits {
  using Portal = Array;

  ComputedClaim(Array const& array, Length /*size*/) : portal(array) {}
  Portal open(AnySpace const& /*space*/) const { return portal; }

  Portal portal;
};

template <class T, Use use>
struct Claim<ConstantArray<T>, use> : ComputedClaim<ConstantArray<T>> {
  using ComputedClaim<ConstantArray<T>>::ComputedClaim;
};

template <class T, Use use>
struct Claim<CountingArray<T>, use> : ComputedClaim<CountingArray<T>> {
  using ComputedClaim<CountingArray<T>>::ComputedClaim;
};

template <class Inner, class Function>
struct TransformPortal {
  Inner inner;
  Function function;

  KOKKOS_FUNCTION Index size() const { return static_cast<Index>(inner.size()); }
  KOKKOS_FUNCTION auto operator[](Index i) const { return function(inner[i]); }
};

template <class Array, class Function, Use use>
struct Claim<TransformArray<Array, Function>, use> : ArrayTraits {
  using Inner = Claim<Array, Use::read>;
  static constexpr bool is_array =
      Inner::is_array && Inner::is_linear && std::is_invocable_v<Function const&, ValueOf<Inner>>;
  static constexpr bool is_checked = Inner::is_checked;
  template <class Space>
  static constexpr bool is_reachable = Inner::template is_reachable<Space>;
  using Portal = TransformPortal<typename Inner::Portal, Function>;

  Claim(TransformArray<Array, Function> const& array, Length size)
      : inner(array.array, size), function(array.function) {}
  void prepare(AnySpace const& space) const { inner.prepare(space); }
  Portal open(AnySpace const& space) const { return {inner.open(space), function}; }

  Inner inner;
  Function const& function;
};

template <class Indices, class Values>
struct PermutationPortal {
  Indices indices;
  Values values;

  KOKKOS_FUNCTION Index size() const { return static_cast<Index>(indices.size()); }
  KOKKOS_FUNCTION decltype(auto) operator[](Index i) const { return values[static_cast<Index>(indices[i])]; }
};

template <class IndexArray, class ValueArray, Use use>
struct Claim<PermutationArray<IndexArray, ValueArray>, use> : ArrayTraits {
  using Indices = Claim<IndexArray, Use::read>;
  using Values = Claim<ValueArray, use == Use::overwrite ? Use::patch : use>;
  static constexpr bool is_array = Indices::is_array && Indices::is_linear && std::is_integral_v<ValueOf<Indices>> &&
                                   Values::is_array && Values::is_linear;
  static constexpr bool is_writable = Values::is_writable;
  static constexpr bool is_checked = true;
  template <class Space>
  static constexpr bool is_reachable = Indices::template is_reachable<Space>&& Values::template is_reachable<Space>;
  using Portal = PermutationPortal<typename Indices::Portal, typename Values::Portal>;

  Claim(PermutationArray<IndexArray, ValueArray> const& array, Length size)
      : indices(array.indices, size), values(array.values, std::nullopt) {}
  void prepare(AnySpace const& space) const {
    indices.prepare(space);
    values.prepare(space);
  }
  Portal open(AnySpace const& space) const { return {indices.open(space), values.open(space)}; }

  Indices indices;
  Values values;
};

/// Whether portal[i] is a valid access, given that i is below the portal's size.
template <class Portal>
KOKKOS_FUNCTION bool in_bounds(Portal const& /*portal*/, Index /*i*/) {
  return true;
}

template <class Inner, class Function>
KOKKOS_FUNCTION bool in_bounds(TransformPortal<Inner, Function> const& portal, Index i) {
  return in_bounds(portal.inner, i);
}

template <class Indices, class Values>
KOKKOS_FUNCTION bool in_bounds(PermutationPortal<Indices, Values> const& portal, Index i) {
  if (!in_bounds(portal.indices, i)) return false;
  auto const index = static_cast<Index>(portal.indices[i]);
  return index >= 0 && index < static_cast<Index>(portal.values.size()) && in_bounds(portal.values, index);
}

}  // namespace bitkin::detail
