#pragma once

// Runs worklets on arrays. See docs/arrays-and-worklets.md.

#include <bitkin/core/detail/invoker/checks.hpp>
#include <bitkin/core/detail/invoker/launch.hpp>

namespace bitkin {
namespace detail {

struct CopyWorklet {
  static constexpr char const* label = "bitkin::copy";
  using Signature = void(FieldIn, FieldOut);

  template <class From, class To>
  KOKKOS_FUNCTION void operator()(From const& from, To& to) const {
    to = static_cast<To>(from);
  }
};

template <bool inclusive, class... Fields>
struct ScanWorklet {
  static constexpr char const* label = inclusive ? "bitkin::inclusive_scan" : "bitkin::exclusive_scan";
  using Signature = void(Fields..., Scan);

  template <class In, class Sum>
  KOKKOS_FUNCTION void operator()(In const& in, Sum& out, Prefix<Sum> const& prefix) const {
    Sum const before = prefix.sum;
    prefix.sum += static_cast<Sum>(in);
    if (prefix.is_final) out = inclusive ? prefix.sum : before;
  }

  template <class Sum>
  KOKKOS_FUNCTION void operator()(Sum& value, Prefix<Sum> const& prefix) const {
    (*this)(value, value, prefix);
  }
};

}  // namespace detail

/// Sizes a worklet's outputs, transfers its inputs, and launches it under its label on one execution space instance.
///
/// `Invoker<>` takes an AnySpace and compiles each worklet for every back end. Made from a Kokkos execution space, it
/// compiles them for that one alone.
template <class Space = AnySpace>
class Invoker {
 public:
  Invoker() : Invoker(Space()) {}
  explicit Invoker(Space const& space) : space_(space) {}

  Space const& space() const {
    if constexpr (is_chosen_at_run_time) {
      return space_;
    } else {
      return *space_.template as<Space>();
    }
  }

  /// Waits only where the host needs a result: for Errors, a permutation array, a Scan, or a Reduction to a scalar.
  /// An InputError or AccessError leaves all arrays as they were; after a WorkletError the outputs are incomplete.
  template <class Worklet, class... Arguments>
  void operator()(Worklet const& worklet, Arguments const&... arguments) const {
    using Spaces = std::conditional_t<is_chosen_at_run_time, detail::SpaceVariant, std::variant<Space>>;
    constexpr detail::Finding finding = detail::find_fault<Spaces, Worklet, Arguments...>();
    if constexpr (finding.fault != detail::Fault::none) {
      detail::report<finding.fault, finding.argument>();
    } else {
      using Parameters = typename detail::Pairing<typename Worklet::Signature, Arguments...>::type;
      std::tuple<Arguments const&...> const all(arguments...);
      auto const launch = [&](auto const& instance) { detail::launch(instance, space_, worklet, all, Parameters{}); };
      if constexpr (is_chosen_at_run_time) {
        space_.visit(launch);
      } else {
        launch(space());
      }
    }
  }

  /// Copies between arrays of any kind, converting the values.
  template <class From, class To>
  void copy(From const& from, To const& to) const {
    (*this)(detail::CopyWorklet{}, from, to);
  }

  /// Sets sums[i] to the sum of the values before i, in the type of `sums`, and returns the sum of all.
  template <class Values, class Sums>
  auto exclusive_scan(Values const& values, Sums const& sums) const {
    return scan<false, FieldIn, FieldOut>(sums, values);
  }

  /// Like exclusive_scan, but sums[i] includes values[i].
  template <class Values, class Sums>
  auto inclusive_scan(Values const& values, Sums const& sums) const {
    return scan<true, FieldIn, FieldOut>(sums, values);
  }

  /// The overloads with one array scan in place.
  template <class Values>
  auto exclusive_scan(Values const& values) const {
    return scan<false, FieldInOut>(values);
  }

  template <class Values>
  auto inclusive_scan(Values const& values) const {
    return scan<true, FieldInOut>(values);
  }

 private:
  static constexpr bool is_chosen_at_run_time = std::is_same_v<Space, AnySpace>;

  template <bool inclusive, class... Fields, class Sums, class... Values>
  auto scan(Sums const& sums, Values const&... values) const {
    detail::ValueOf<detail::Claim<Sums, detail::Use::update>> total{};
    (*this)(detail::ScanWorklet<inclusive, Fields...>{}, values..., sums, &total);
    return total;
  }

  AnySpace space_;
};

}  // namespace bitkin
