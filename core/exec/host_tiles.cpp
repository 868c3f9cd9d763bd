#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/interrupt.hpp>

#include <Kokkos_Macros.hpp>
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>

namespace bitkin {
namespace {

std::atomic<bool> is_interrupted{false};

}  // namespace

void set_interrupted(bool interrupted) noexcept { is_interrupted = interrupted; }

void throw_if_interrupted() {
  if (is_interrupted.load(std::memory_order_relaxed)) throw Interrupted();
}

int host_threads(int threads) {
  return threads > 0 ? std::min(threads, omp_get_thread_limit()) : omp_get_max_threads();
}

void on_each_thread(int threads, std::function<void(int)> const& work) {
  int const workers = host_threads(threads);
#ifdef KOKKOS_ENABLE_OPENMP
  // With a smaller team OpenMP would end some threads, and Kokkos would lose their thread-local state.
  [[maybe_unused]] int const team = std::max(workers, omp_get_max_threads());
#else
  [[maybe_unused]] int const team = workers;
#endif
#pragma omp parallel num_threads(team)
  if (omp_get_thread_num() < workers) work(omp_get_thread_num());
}

void for_each_tile(Index count, int threads, std::function<void(Index)> const& body) {
  if (count <= 1 || threads == 1) {
    for (Index tile = 0; tile < count; ++tile) {
      throw_if_interrupted();
      body(tile);
    }
    return;
  }
  std::atomic<Index> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  on_each_thread(threads, [&](int /*thread*/) {
    try {
      // Every tile that is claimed also runs, since later tiles may wait for it.
      while (!failed) {
        throw_if_interrupted();
        Index const tile = next++;
        if (tile >= count) break;
        body(tile);
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace bitkin
