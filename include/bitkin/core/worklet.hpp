#pragma once

// What a worklet declares. See docs/arrays-and-worklets.md.
//
//   struct Scale {
//     static constexpr char const* label = "my::scale";
//     using Signature = void(bitkin::FieldIn, bitkin::FieldOut);
//     KOKKOS_FUNCTION void operator()(float x, float& y) const { y = 2 * x; }
//   };
//
// Each tag is a parameter of operator() and, except for InputIndex and Errors, an argument of the invocation.

#include <bitkin/core/detail/array_state.hpp>

namespace bitkin {
namespace detail {

enum class Role { unknown, field, whole, atomic, index, errors, team, reduction, scan };

template <Role role_of_tag, Use use_of_tag = Use::read>
struct Tag {
  static constexpr Role role = role_of_tag;
  static constexpr Use use = use_of_tag;
};

}  // namespace detail

/// One array value per call. The first FieldIn or FieldInOut sets the number of calls and the size of a FieldOut.
using FieldIn = detail::Tag<detail::Role::field>;
using FieldOut = detail::Tag<detail::Role::field, detail::Use::overwrite>;
using FieldInOut = detail::Tag<detail::Role::field, detail::Use::update>;

/// A whole array of any length: an ArrayHandle as a Span, a View as itself. WholeArrayOut uploads nothing.
using WholeArrayIn = detail::Tag<detail::Role::whole>;
using WholeArrayOut = detail::Tag<detail::Role::whole, detail::Use::overwrite>;
using WholeArrayInOut = detail::Tag<detail::Role::whole, detail::Use::update>;

/// A whole array as an AtomicSpan.
using AtomicArray = detail::Tag<detail::Role::atomic, detail::Use::update>;

/// The number of the call, as an Index.
using InputIndex = detail::Tag<detail::Role::index>;

/// Gives a RaiseError. The invocation then waits for the worklet, and throws what it raised.
using Errors = detail::Tag<detail::Role::errors>;

/// Takes Teams and gives the member of a TeamPolicy. Every thread of a team is called, with the same index and fields.
using Team = detail::Tag<detail::Role::team>;

/// Takes a Kokkos reducer, such as Kokkos::Sum<double>(total), and gives a reference to the partial result.
using Reduction = detail::Tag<detail::Role::reduction>;

/// Takes a pointer to the total and gives a Prefix.
using Scan = detail::Tag<detail::Role::scan>;

/// A scan may call the worklet several times for an index. Each call must add the same amount to `sum`, and may write
/// other outputs only if `is_final`. In that call, `sum` starts as the sum over all lower indices.
template <class T>
struct Prefix {
  T& sum;
  bool is_final;
};

struct Teams {
  Index count = 0;
  /// Per team, at team.team_scratch(0). It is fast, and every back end allows 32 KiB.
  Index scratch_bytes = 0;
  /// Per team, at team.team_scratch(1). It is slower and may be larger.
  Index large_scratch_bytes = 0;
  /// Threads per team, capped at the back end's maximum; 0 lets Kokkos choose.
  int size = 0;
  /// A power of two.
  int vector_length = 1;
};

template <class Body, class... Tags>
struct LambdaWorklet {
  using Signature = void(Tags...);
  char const* label;
  Body body;
};

/// Usage: make_worklet<FieldIn, FieldOut>("my::scale", KOKKOS_LAMBDA(float x, float& y) {...})
template <class... Tags, class Body>
LambdaWorklet<Body, Tags...> make_worklet(char const* label, Body const& body) {
  return {label, body};
}

}  // namespace bitkin
