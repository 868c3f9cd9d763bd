#pragma once

// What a worklet declares. See docs/arrays-and-worklets.md.
//
//   struct Scale {
//     static constexpr char const* label = "my::scale";
//     using Signature = void(bitkin::FieldIn, bitkin::FieldOut);
//     KOKKOS_FUNCTION void operator()(float x, float& y) const { y = 2 * x; }
//   };
//
// Each tag is a parameter of operator() and, but for InputIndex and Errors, an argument of the invocation.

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

/// One value of an array a call. The first FieldIn or FieldInOut sets the number of calls, and FieldOut is sized to it.
using FieldIn = detail::Tag<detail::Role::field>;
using FieldOut = detail::Tag<detail::Role::field, detail::Use::overwrite>;
using FieldInOut = detail::Tag<detail::Role::field, detail::Use::update>;

/// All of an array, of any length: an ArrayHandle as a Span, a View as itself. WholeArrayOut uploads nothing.
using WholeArrayIn = detail::Tag<detail::Role::whole>;
using WholeArrayOut = detail::Tag<detail::Role::whole, detail::Use::overwrite>;
using WholeArrayInOut = detail::Tag<detail::Role::whole, detail::Use::update>;

/// All of an array as an AtomicSpan.
using AtomicArray = detail::Tag<detail::Role::atomic, detail::Use::update>;

/// The number of the call, as an Index.
using InputIndex = detail::Tag<detail::Role::index>;

/// A RaiseError. The invocation then waits for the worklet, and throws what it raised.
using Errors = detail::Tag<detail::Role::errors>;

/// Takes Teams and gives the member of a TeamPolicy. Every thread of a team is called, with the same index and fields.
using Team = detail::Tag<detail::Role::team>;

/// Takes a Kokkos reducer, such as Kokkos::Sum<double>(total), and gives a reference to the partial result.
using Reduction = detail::Tag<detail::Role::reduction>;

/// Takes a pointer to the total and gives a Prefix.
using Scan = detail::Tag<detail::Role::scan>;

/// A worklet may be called several times for an index: each time it adds the same to `sum`, and only when `is_final`
/// does it write anything else. `sum` then starts as the sum over all lower indices.
template <class T>
struct Prefix {
  T& sum;
  bool is_final;
};

struct Teams {
  Index count = 0;
  /// For each team, at team.team_scratch(0): fast, and up to 32 KiB on every back end.
  Index scratch_bytes = 0;
  /// For each team, at team.team_scratch(1): slower and larger.
  Index large_scratch_bytes = 0;
  /// Threads in a team, or as many as the back end allows if that is fewer; 0 lets Kokkos choose.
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

/// A worklet from a KOKKOS_LAMBDA: make_worklet<FieldIn, FieldOut>("my::scale", KOKKOS_LAMBDA(float x, float& y)
/// {...}).
template <class... Tags, class Body>
LambdaWorklet<Body, Tags...> make_worklet(char const* label, Body const& body) {
  return {label, body};
}

}  // namespace bitkin
