#pragma once

// A worklet's signature paired with the arguments of an invocation.

#include <bitkin/core/detail/invoker/claims.hpp>
#include <bitkin/core/detail/invoker/errors.hpp>
#include <bitkin/core/worklet.hpp>

#include <tuple>

namespace bitkin::detail {

/// Stands for an argument, a claim or a portal where a tag has none.
struct Nothing : ArrayTraits {
  using Portal = Nothing;

  Nothing() = default;
  template <class Argument>
  Nothing(Argument const& /*argument*/, Length /*size*/) {}
  Portal open(AnySpace const& /*space*/) const { return {}; }
};

template <class Type>
struct AsTag : Tag<Role::unknown> {};
template <Role role, Use use>
struct AsTag<Tag<role, use>> : Tag<role, use> {};

constexpr bool takes_argument(Role role) { return role != Role::index && role != Role::errors; }
constexpr bool takes_array(Role role) { return role == Role::field || role == Role::whole || role == Role::atomic; }

/// The context of one call of a worklet. `Position` is an Index or a team member.
template <class Position, class Partial>
struct Call {
  Index index;
  Position const& position;
  Partial& partial;
  RaiseError raise;
};

/// Parameter number `place` of the worklet, which takes argument number `slot`; both count from 0.
template <std::size_t place, class TagType, class ArgumentType, std::size_t slot>
struct Parameter {
  using Argument = ArgumentType;
  static constexpr Role role = TagType::role;
  static constexpr Use use = TagType::use;
  /// The argument's number in error messages.
  static constexpr int number = slot + 1;
  using ClaimType = std::conditional_t<takes_array(role), Claim<Argument, use>, Nothing>;
  static constexpr bool is_checked = role == Role::field && ClaimType::is_checked;

  template <class Arguments>
  static Argument const& argument(Arguments const& arguments) {
    if constexpr (takes_argument(role)) {
      return std::get<slot>(arguments);
    } else {
      static Nothing const nothing{};
      return nothing;
    }
  }

  typename ClaimType::Portal portal;

  template <class ThisCall>
  KOKKOS_FUNCTION decltype(auto) fetch(ThisCall const& call) const {
    if constexpr (role == Role::field) {
      return portal[call.index];
    } else if constexpr (role == Role::whole) {
      return (portal);
    } else if constexpr (role == Role::atomic) {
      return AtomicSpan(portal.data(), static_cast<Index>(portal.size()));
    } else if constexpr (role == Role::index) {
      return call.index;
    } else if constexpr (role == Role::errors) {
      return (call.raise);
    } else if constexpr (role == Role::team) {
      return call.position;
    } else {
      return call.partial;
    }
  }

  KOKKOS_FUNCTION bool can_fetch([[maybe_unused]] Index index) const {
    if constexpr (is_checked) {
      return in_bounds(portal, index);
    } else {
      return true;
    }
  }
};

template <class... Each>
struct Parameters {
  static constexpr int count([[maybe_unused]] Role role) { return (0 + ... + (Each::role == role)); }

  template <Role role>
  static constexpr std::size_t first = [] {
    std::size_t place = 0;
    for (Role const each : {Each::role..., role}) {
      if (each == role) break;
      ++place;
    }
    return place;
  }();

  template <class Space>
  using Position = std::conditional_t<count(Role::team) != 0, typename Kokkos::TeamPolicy<Space>::member_type, Index>;

  using None = Parameter<sizeof...(Each), InputIndex, Nothing, 0>;
  template <Role role>
  using First = std::tuple_element_t<first<role>, std::tuple<Each..., None>>;
};

/// The number of arguments that the tags before `place` take.
template <class... Tags>
constexpr std::size_t slot_of(std::size_t place) {
  constexpr bool takes[] = {takes_argument(AsTag<Tags>::role)..., false};
  std::size_t slot = 0;
  for (std::size_t earlier = 0; earlier < place; ++earlier) slot += takes[earlier];
  return slot;
}

template <class Signature, class... Arguments>
struct Pairing {
  static constexpr bool is_signature = false;
};

template <class... Tags, class... Arguments>
struct Pairing<void(Tags...), Arguments...> {
  static constexpr bool is_signature = ((AsTag<Tags>::role != Role::unknown) && ...);
  static constexpr bool counts_agree = slot_of<Tags...>(sizeof...(Tags)) == sizeof...(Arguments);

  template <std::size_t place, class TagType>
  struct At {
    static constexpr std::size_t slot = slot_of<Tags...>(place);
    static constexpr bool has_argument = takes_argument(TagType::role) && slot < sizeof...(Arguments);
    using Argument =
        std::tuple_element_t<has_argument ? slot : sizeof...(Arguments), std::tuple<Arguments..., Nothing>>;
    using type = Parameter<place, TagType, Argument, slot>;
  };

  template <std::size_t... place>
  static Parameters<typename At<place, AsTag<Tags>>::type...> pair(std::index_sequence<place...>);
  using type = decltype(pair(std::index_sequence_for<Tags...>()));
};

/// The functor that is called for each index.
template <class Worklet>
Worklet const& body_of(Worklet const& worklet) {
  return worklet;
}

template <class Body, class... Tags>
Body const& body_of(LambdaWorklet<Body, Tags...> const& worklet) {
  return worklet.body;
}

template <class Worklet>
using BodyOf = std::decay_t<decltype(body_of(std::declval<Worklet const&>()))>;

/// The type in which a worklet accumulates, given the argument of its Reduction or Scan.
template <class Argument, class = void>
struct PartialOf {
  using type = Nothing;
};
template <class Reducer>
struct PartialOf<Reducer, std::void_t<typename Reducer::reducer>> {
  using type = typename Reducer::value_type;
};
template <class Total>
struct PartialOf<Total*> {
  using type = Prefix<Total> const;
};

}  // namespace bitkin::detail
