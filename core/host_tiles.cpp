#include <bitkin/core/host_tiles.hpp>
#include <bitkin/core/kokkos_bridge.hpp>

#include <atomic>
#include <exception>

#if defined(KOKKOS_ENABLE_OPENMP) || defined(KOKKOS_ENABLE_THREADS)
#define BITKIN_KOKKOS_HAS_THREADS
#else
#include <omp.h>
#endif

namespace bitkin {
namespace {

#ifdef BITKIN_KOKKOS_HAS_THREADS
int default_threads() { return Kokkos::DefaultHostExecutionSpace().concurrency(); }
int most_threads() { return default_threads(); }

void run_workers(int workers, std::function<void()> const& work) {
  Kokkos::DefaultHostExecutionSpace const host;
  Kokkos::parallel_for("bitkin::host_tiles", range_policy(host, workers), [&](Index) { work(); });
  fence(host, "bitkin::host_tiles");
}
#else
int default_threads() { return omp_get_max_threads(); }
int most_threads() { return omp_get_thread_limit(); }

void run_workers(int workers, std::function<void()> const& work) {
#pragma omp parallel num_threads(workers)
  work();
}
#endif

}  // namespace

int host_threads(int threads) { return threads > 0 ? std::min(threads, most_threads()) : default_threads(); }

void for_each_tile(Index count, int threads, std::function<void(Index)> const& body) {
  if (count == 1) body(0);
  if (count <= 1) return;
  std::atomic<Index> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  // The team keeps its size whatever the count: OpenMP ends and restarts threads when it changes.
  run_workers(host_threads(threads), [&] {
    try {
      for (Index tile = next++; tile < count && !failed; tile = next++) body(tile);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace bitkin
