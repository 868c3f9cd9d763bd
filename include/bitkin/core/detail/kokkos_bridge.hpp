#pragma once

// The one place that knows how Kokkos 3.4, 4 and 5 differ.

#include <bitkin/core/errors.hpp>
#include <bitkin/core/index.hpp>

#include <Kokkos_Core.hpp>
#if KOKKOS_VERSION >= 40600
#include <KokkosSparse_StaticCrsGraph.hpp>
#else
#include <Kokkos_StaticCrsGraph.hpp>
#endif

#include <string>

#ifdef KOKKOS_ENABLE_SERIAL
#define BITKIN_IF_SERIAL(apply) apply(Kokkos::Serial)
#else
#define BITKIN_IF_SERIAL(apply)
#endif
#ifdef KOKKOS_ENABLE_OPENMP
#define BITKIN_IF_OPENMP(apply) apply(Kokkos::OpenMP)
#else
#define BITKIN_IF_OPENMP(apply)
#endif
#ifdef KOKKOS_ENABLE_THREADS
#define BITKIN_IF_THREADS(apply) apply(Kokkos::Threads)
#else
#define BITKIN_IF_THREADS(apply)
#endif
#ifdef KOKKOS_ENABLE_CUDA
#define BITKIN_IF_CUDA(apply) apply(Kokkos::Cuda)
#else
#define BITKIN_IF_CUDA(apply)
#endif
#ifdef KOKKOS_ENABLE_HIP
#define BITKIN_IF_HIP(apply) apply(Kokkos::HIP)
#else
#define BITKIN_IF_HIP(apply)
#endif

/// Expands apply(Space) for each execution space that Kokkos has enabled and bitkin supports.
#define BITKIN_FOR_EACH_SPACE(apply) \
  BITKIN_IF_SERIAL(apply) BITKIN_IF_OPENMP(apply) BITKIN_IF_THREADS(apply) BITKIN_IF_CUDA(apply) BITKIN_IF_HIP(apply)

namespace bitkin {

inline std::string kokkos_version() {
  return fmt::format("{}.{}.{}", KOKKOS_VERSION / 10000, KOKKOS_VERSION / 100 % 100, KOKKOS_VERSION % 100);
}

/// Kokkos's command-line flags for its thread count and its GPU.
inline constexpr char const* kokkos_threads_flag =
    KOKKOS_VERSION >= 30700 ? "--kokkos-num-threads" : "--kokkos-threads";
inline constexpr char const* kokkos_device_flag = "--kokkos-device-id";

template <class Space>
void fence(Space const& space, [[maybe_unused]] std::string const& label) {
#if KOKKOS_VERSION >= 30600
  space.fence(label);
#else
  space.fence();
#endif
}

template <class Space>
bool same_instance([[maybe_unused]] Space const& a, [[maybe_unused]] Space const& b) {
#if KOKKOS_VERSION >= 40000
  return a == b;
#else
  return true;  // Its host spaces have one instance each.
#endif
}

template <class T>
KOKKOS_FUNCTION T atomic_read(T* value) {
#if KOKKOS_VERSION >= 40000
  return Kokkos::atomic_load(value);
#else
  return *static_cast<T volatile*>(value);
#endif
}

/// Host memory that the default execution space can reach.
#if KOKKOS_VERSION >= 40000
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif

/// The graph of Kokkos Kernels' CrsMatrix, which lived in Kokkos itself before 4.6.
#if KOKKOS_VERSION >= 40600
using KokkosSparse::StaticCrsGraph;
#else
using Kokkos::StaticCrsGraph;
#endif

/// A profiling region that an exception cannot leave open.
class ScopedRegion {
 public:
  explicit ScopedRegion(std::string const& label) { Kokkos::Profiling::pushRegion(label); }
  ~ScopedRegion() { Kokkos::Profiling::popRegion(); }
  ScopedRegion(ScopedRegion const&) = delete;
  ScopedRegion& operator=(ScopedRegion const&) = delete;
};

/// [0, count) on `space`, with 64-bit indices.
template <class Space>
auto range_policy(Space const& space, Index count) {
  return Kokkos::RangePolicy<Space, Kokkos::IndexType<Index>>(space, 0, count);
}

template <class Space, class MemorySpace>
inline constexpr bool can_access = Kokkos::SpaceAccessibility<Space, MemorySpace>::accessible;

template <class Space>
inline constexpr bool is_gpu = !can_access<Space, Kokkos::HostSpace>;

template <class MemorySpace>
inline constexpr bool host_can_access = can_access<Kokkos::DefaultHostExecutionSpace, MemorySpace>;

}  // namespace bitkin
