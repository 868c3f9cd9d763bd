#include <bitkin/core/host_tiles.hpp>
#include <bitkin/core/kokkos_bridge.hpp>

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#if defined(KOKKOS_ENABLE_OPENMP) || defined(KOKKOS_ENABLE_THREADS)
#define BITKIN_KOKKOS_HAS_THREADS
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

namespace bitkin {
namespace {

// The calling thread is always one of the workers of run_workers.
#ifdef BITKIN_KOKKOS_HAS_THREADS
int default_threads() { return Kokkos::DefaultHostExecutionSpace().concurrency(); }
int most_threads() { return default_threads(); }

void run_workers(int workers, std::function<void()> const& work) {
#ifdef KOKKOS_ENABLE_OPENMP
  // Within a kernel, a launch would wait for the lock which that kernel holds.
  if (omp_get_level() > 0) return work();
#endif
  Kokkos::DefaultHostExecutionSpace const host;
  std::thread::id const caller = std::this_thread::get_id();
  std::atomic<int> others{0};
  // An iteration for every thread, since the back end decides which one falls to the caller.
  Kokkos::parallel_for("bitkin::host_tiles", range_policy(host, most_threads()), [&](Index) {
    if (std::this_thread::get_id() == caller || ++others < workers) work();
  });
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

/// Spins while a wait is short. A long one, as for a GPU that has other work, should not keep the cores busy.
template <class Condition>
void wait_until(Condition const& is_over) {
  constexpr int spins = 20000;
  for (int round = 0; !is_over(); round = std::min(round + 1, spins)) {
    if (round == spins) std::this_thread::sleep_for(std::chrono::microseconds(50));
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

class Pipeline final : public TileGate {
 public:
  Pipeline(Index count, std::function<void(Index)> const& body) : body_(body), done_(count) {}

  void allow(Index tiles) override { allowed_ = larger(allowed_, smaller(tiles, count())); }

  void complete(Index tiles) override {
    tiles = smaller(tiles, count());
    allow(tiles);
    for (Index tile = next_; tile < tiles; tile = next_) {
      if (next_.compare_exchange_strong(tile, tile + 1)) run(tile);
    }
    for (; completed_ < tiles; ++completed_) wait_until([&] { return done_[completed_] || failed_; });
    rethrow();
  }

  void help() {
    for (Index tile = next_++; tile < count(); tile = next_++) {
      wait_until([&] { return tile < allowed_ || failed_; });
      if (failed_) return;
      run(tile);
    }
  }

  /// Runs `work`, and stops all threads if it throws.
  template <class Work>
  void guard(Work const& work) noexcept {
    try {
      work();
    } catch (...) {
      std::lock_guard const lock(failure_mutex_);
      if (!failure_) failure_ = std::current_exception();
      failed_ = true;
    }
  }

  void rethrow() const {
    if (failed_) std::rethrow_exception(failure_);
  }

 private:
  Index count() const { return static_cast<Index>(done_.size()); }

  void run(Index tile) {
    body_(tile);
    done_[tile] = true;
  }

  std::function<void(Index)> const& body_;
  std::vector<std::atomic<bool>> done_;
  Index completed_ = 0;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  alignas(64) std::atomic<Index> next_{0};
  alignas(64) std::atomic<Index> allowed_{0};
  std::atomic<bool> failed_{false};
};

}  // namespace

int host_threads(int threads) {
  return threads == 1 ? 1 : threads > 0 ? std::min(threads, most_threads()) : default_threads();
}

void for_each_tile(Index count, int threads, std::function<void(Index)> const& body) {
  if (count <= 1 || threads == 1) {
    for (Index tile = 0; tile < count; ++tile) body(tile);
    return;
  }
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

void lead_tiles(Index count, int threads, std::function<void(Index)> const& body,
                std::function<void(TileGate&)> const& lead) {
  Pipeline pipeline(count, body);
  if (count <= 1 || host_threads(threads) == 1) return lead(pipeline);
  std::thread::id const caller = std::this_thread::get_id();
  bool led = false;
  run_workers(host_threads(threads), [&] {
    pipeline.guard([&] {
      if (std::this_thread::get_id() != caller) return pipeline.help();
      if (!std::exchange(led, true)) lead(pipeline);
    });
  });
  pipeline.rethrow();
}

}  // namespace bitkin
