// The part of device selection that needs Kokkos headers.

#include "worklets/genotype/device_choice.hpp"

#include <bitkin/core/any_space.hpp>

namespace bitkin {

genotype_detail::SpaceFacts genotype_detail::facts_of(AnySpace const& space) {
  SpaceFacts facts{space.name(), !space.on_host()};
  AnySpace const host = space.on_host() ? space : Kokkos::DefaultHostExecutionSpace();
  facts.host_concurrency = host.visit([](auto const& instance) { return static_cast<int>(instance.concurrency()); });
#ifdef KOKKOS_ENABLE_CUDA
  if (auto const* const gpu = space.as<Kokkos::Cuda>()) facts.gpu = gpu->cuda_device();
#endif
  return facts;
}

DeviceChoice choose_device(AnySpace const& space, DeviceOptions const& options) {
  return genotype_detail::choose_device({"device options"}, genotype_detail::facts_of(space), options, {});
}

}  // namespace bitkin
