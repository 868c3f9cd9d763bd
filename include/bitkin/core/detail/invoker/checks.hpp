#pragma once

// Finds the first thing wrong with an invocation, so that the compiler reports that and nothing else.

#include <bitkin/core/detail/invoker/parameters.hpp>

namespace bitkin::detail {

enum class Fault {
  none,
  no_signature,
  no_label,
  wrong_number_of_arguments,
  clashing_tags,
  no_input,
  not_an_array,
  not_linear,
  not_writable,
  not_atomic,
  not_reachable,
  not_teams,
  not_a_reducer,
  not_a_total,
  not_callable,
  output_by_value,
};

struct Finding {
  Fault fault = Fault::none;
  /// Counted from 1; 0 if the fault does not concern a single argument.
  int argument = 0;
};

/// The compiler's instantiation trace shows `argument`.
template <Fault fault, int argument>
constexpr void report() {
  static_assert(fault != Fault::no_signature,
                "bitkin: a worklet needs `using Signature = void(tags...)`, with tags such as bitkin::FieldIn");
  static_assert(fault != Fault::no_label, "bitkin: a worklet needs a `label` that converts to std::string");
  static_assert(fault != Fault::wrong_number_of_arguments,
                "bitkin: pass one argument for each tag of the Signature other than InputIndex and Errors");
  static_assert(fault != Fault::clashing_tags,
                "bitkin: a Signature has at most one Team and one Reduction, and a Scan goes with neither");
  static_assert(fault != Fault::no_input,
                "bitkin: a FieldIn, FieldInOut or Team must set the number of calls; counting_array(n) is a FieldIn");
  static_assert(fault != Fault::not_an_array,
                "bitkin: this argument must be an ArrayHandle, a View or an implicit array of such (a permutation has "
                "integer indices, a transform a const operator()); make other values members of the worklet");
  static_assert(fault != Fault::not_linear, "bitkin: a View that is a field must have rank 1");
  static_assert(
      fault != Fault::not_writable,
      "bitkin: this argument is written, so it cannot be a constant, counting or transform array or a const View");
  static_assert(fault != Fault::not_atomic, "bitkin: an AtomicArray is an ArrayHandle or a contiguous View of rank 1");
  static_assert(fault != Fault::not_reachable,
                "bitkin: the execution space cannot reach this View's memory; ArrayHandle::wrap would move it");
  static_assert(fault != Fault::not_teams, "bitkin: the argument for a Team is a bitkin::Teams");
  static_assert(fault != Fault::not_a_reducer,
                "bitkin: the argument for a Reduction is a reducer, such as Kokkos::Sum<double>(total)");
  static_assert(fault != Fault::not_a_total, "bitkin: the argument for a Scan is a pointer to the total");
  static_assert(fault != Fault::not_callable,
                "bitkin: the worklet's operator() must be const and take one parameter for each tag, of the type that "
                "the argument gives: T const& or T& for a field, Span<T const> or Span<T> for a whole ArrayHandle");
  static_assert(fault != Fault::output_by_value,
                "bitkin: the worklet must take a FieldOut, FieldInOut or Reduction as T&, or what it writes is lost");
}

template <class Worklet, class = void>
inline constexpr bool has_signature = false;
template <class Worklet>
inline constexpr bool has_signature<Worklet, std::void_t<typename Worklet::Signature>> = true;

template <class Worklet, class = void>
inline constexpr bool has_label = false;
template <class Worklet>
inline constexpr bool has_label<Worklet, std::void_t<decltype(std::string(std::declval<Worklet const&>().label))>> =
    true;

template <class Parameter, class... Spaces>
constexpr Fault fault_of_argument() {
  using Argument = typename Parameter::Argument;
  using Array = typename Parameter::ClaimType;
  constexpr Role role = Parameter::role;
  constexpr bool accumulates = !std::is_same_v<typename PartialOf<Argument>::type, Nothing>;
  if (!Array::is_array) return Fault::not_an_array;
  if (role == Role::field && !Array::is_linear) return Fault::not_linear;
  if (Parameter::use != Use::read && !Array::is_writable) return Fault::not_writable;
  if (role == Role::atomic && !Array::is_contiguous) return Fault::not_atomic;
  if (!(Array::template is_reachable<Spaces> || ...)) return Fault::not_reachable;
  if (role == Role::team && !std::is_same_v<Argument, Teams>) return Fault::not_teams;
  if (role == Role::reduction && (!accumulates || std::is_pointer_v<Argument>)) return Fault::not_a_reducer;
  if (role == Role::scan && !std::is_pointer_v<Argument>) return Fault::not_a_total;
  return Fault::none;
}

constexpr Finding first_of(std::initializer_list<Finding> findings) {
  for (Finding const& finding : findings) {
    if (finding.fault != Fault::none) return finding;
  }
  return {};
}

template <class Body, class Space, class... Each>
struct CallCheck {
  using All = Parameters<Each...>;
  using Position = typename All::template Position<Space>;
  using Accumulator = typename All::template First<All::count(Role::scan) != 0 ? Role::scan : Role::reduction>;
  using ThisCall = Call<Position, typename PartialOf<typename Accumulator::Argument>::type>;

  template <class One>
  using Fetched = decltype(std::declval<One const&>().fetch(std::declval<ThisCall const&>()));
  template <class One, class Temporary>
  using FetchedAs = std::conditional_t<std::is_same_v<One, Temporary>, std::decay_t<Fetched<One>>, Fetched<One>>;

  /// A parameter that accepts a temporary cannot be a writable reference.
  template <class One>
  static constexpr Finding output() {
    if constexpr ((One::role == Role::field && One::use != Use::read) || One::role == Role::reduction) {
      if (std::is_invocable_v<Body const&, FetchedAs<Each, One>...>) return {Fault::output_by_value, One::number};
    }
    return {};
  }

  static constexpr Finding find() {
    if constexpr (!(Each::ClaimType::template is_reachable<Space> && ...)) {
      return {};
    } else if constexpr (!std::is_invocable_v<Body const&, Fetched<Each>...>) {
      return {Fault::not_callable};
    } else {
      return first_of({output<Each>()...});
    }
  }
};

template <class Body, class... Spaces, class... Each>
constexpr Finding find_among(std::variant<Spaces...> const* /*spaces*/, Parameters<Each...> /*parameters*/) {
  using All = Parameters<Each...>;
  constexpr int teams = All::count(Role::team);
  constexpr int reductions = All::count(Role::reduction);
  constexpr int scans = All::count(Role::scan);
  constexpr Finding in_arguments = first_of({Finding{fault_of_argument<Each, Spaces...>(), Each::number}...});
  if constexpr (teams + scans > 1 || reductions + scans > 1) {
    return {Fault::clashing_tags};
  } else if constexpr (teams == 0 && !((Each::role == Role::field && Each::use != Use::overwrite) || ...)) {
    return {Fault::no_input};
  } else if constexpr (in_arguments.fault != Fault::none) {
    return in_arguments;
  } else {
    return first_of({CallCheck<Body, Spaces, Each...>::find()...});
  }
}

/// `Spaces` is a variant of the execution spaces that the worklet is compiled for.
template <class Spaces, class Worklet, class... Arguments>
constexpr Finding find_fault() {
  if constexpr (!has_signature<Worklet>) {
    return {Fault::no_signature};
  } else {
    using Paired = Pairing<typename Worklet::Signature, Arguments...>;
    if constexpr (!Paired::is_signature) {
      return {Fault::no_signature};
    } else if constexpr (!has_label<Worklet>) {
      return {Fault::no_label};
    } else if constexpr (!Paired::counts_agree) {
      return {Fault::wrong_number_of_arguments};
    } else {
      return find_among<BodyOf<Worklet>>(static_cast<Spaces const*>(nullptr), typename Paired::type{});
    }
  }
}

}  // namespace bitkin::detail
