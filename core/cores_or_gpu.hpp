#pragma once

#include <bitkin/core/any_space.hpp>
#include <bitkin/core/host_tiles.hpp>

namespace bitkin::detail {

/// Where a loop runs: on a GPU space, or on the host's cores even if Kokkos has only one.
struct CoresOrGpu {
  AnySpace space;
  /// 0: all.
  int threads = 0;

  /// Calls work(space) with the instance as its own type, if it is a GPU's. Compiles it for no other.
  template <class Work>
  void if_gpu(Work const& work) const {
    space.visit([&](auto const& instance) {
      if constexpr (is_gpu<std::decay_t<decltype(instance)>>) work(instance);
    });
  }

  /// Enqueues body(0) ... body(count - 1), which keep to for_each_tile's rules. A core takes `grain` at a time.
  template <class Body>
  void for_each(char const* label, Index count, Index grain, Body const& body) const {
    if_gpu([&](auto const& gpu) { Kokkos::parallel_for(label, range_policy(gpu, count), body); });
    if (!space.on_host()) return;
    space.fence(label);
    for_each_piece({0, count}, larger(grain, 1), threads, [&](Range piece) {
      for (Index i = piece.begin; i < piece.end; ++i) body(i);
    });
  }
};

}  // namespace bitkin::detail
