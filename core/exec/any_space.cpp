#include <bitkin/core/any_space.hpp>
#include <bitkin/core/errors.hpp>

#include <strings.h>

namespace bitkin {

AnySpace AnySpace::named(std::string const& name) {
  auto const is = [&](char const* word) { return strcasecmp(name.c_str(), word) == 0; };
  if (is("auto") || (is("gpu") && !AnySpace().on_host())) return {};
  if (is("cpu")) return Kokkos::DefaultHostExecutionSpace();
#define BITKIN_MATCH_SPACE(Space) \
  if (is(Space::name())) return Space();
  BITKIN_FOR_EACH_SPACE(BITKIN_MATCH_SPACE)

  std::string choices = "auto, cpu";
  if (!AnySpace().on_host()) choices += ", gpu";
  for (std::string const& space : names()) choices += ", " + space;
  for (char const* known : {"gpu", "Serial", "OpenMP", "Threads", "Cuda", "HIP"}) {
    if (!is(known)) continue;
    throw DeviceError(
        "this build's Kokkos has no {} back end; build bitkin on a Kokkos that has one, or choose from {}", known,
        choices);
  }
  throw InputError("there is no execution space '{}'; choose from {}", name, choices);
}

std::vector<std::string> AnySpace::names() {
#define BITKIN_NAME_SPACE(Space) Space::name(),
  return {BITKIN_FOR_EACH_SPACE(BITKIN_NAME_SPACE)};
}

char const* AnySpace::name() const {
  return visit([](auto const& space) { return space.name(); });
}

bool AnySpace::on_host() const {
  return visit([](auto const& space) { return can_access<std::decay_t<decltype(space)>, Kokkos::HostSpace>; });
}

void AnySpace::fence(std::string const& label) const {
  visit([&](auto const& space) { bitkin::fence(space, label); });
}

bool AnySpace::operator==(AnySpace const& other) const {
  return visit([&](auto const& space) {
    auto const* const same_type = other.as<std::decay_t<decltype(space)>>();
    return same_type != nullptr && same_instance(space, *same_type);
  });
}

}  // namespace bitkin
