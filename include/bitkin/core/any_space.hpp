#pragma once

#include <bitkin/core/detail/kokkos_bridge.hpp>

#include <string>
#include <type_traits>
#include <variant>
#include <vector>

namespace bitkin {
namespace detail {

template <class First, class... Rest>
using VariantOfRest = std::variant<Rest...>;

#define BITKIN_AFTER_COMMA(Space) , Space
using SpaceVariant = VariantOfRest<void BITKIN_FOR_EACH_SPACE(BITKIN_AFTER_COMMA)>;
#undef BITKIN_AFTER_COMMA

}  // namespace detail

/// An instance of any execution space that Kokkos was built with, chosen at run time.
class AnySpace {
 public:
  AnySpace() : instance_(Kokkos::DefaultExecutionSpace()) {}

  template <class Space, class = std::enable_if_t<Kokkos::is_execution_space<Space>::value>>
  AnySpace(Space const& space) : instance_(space) {}

  /// The default instance of "auto", "cpu", "gpu" or one of names(), ignoring case. It never falls back: it throws
  /// DeviceError if this Kokkos lacks the back end, and InputError for an unknown name.
  static AnySpace named(std::string const& name);

  /// The execution spaces that are compiled in.
  static std::vector<std::string> names();

  char const* name() const;
  /// Whether its kernels work in host memory.
  bool on_host() const;
  void fence(std::string const& label = "bitkin::fence") const;

  /// Calls `visitor` with the instance as its concrete type.
  template <class Visitor>
  decltype(auto) visit(Visitor const& visitor) const {
    return std::visit(visitor, instance_);
  }

  /// Null unless the instance is a `Space`.
  template <class Space>
  Space const* as() const {
    return std::get_if<Space>(&instance_);
  }

  /// Whether both are the same instance, whose work runs in order.
  bool operator==(AnySpace const& other) const;
  bool operator!=(AnySpace const& other) const { return !(*this == other); }

 private:
  detail::SpaceVariant instance_;
};

}  // namespace bitkin
