#include "core/cuda/tile_pipeline.hpp"

#include <bitkin/core/detail/host_tiles.hpp>

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace bitkin::cuda {
namespace {

/// Spins at first and then sleeps, so that a long wait, such as for a busy GPU, does not occupy the cores.
template <class Condition>
void wait_until(Condition const& is_over) {
  constexpr int spins = 20000;
  for (int round = 0; !is_over(); round = static_cast<int>(min(round + 1, spins))) {
    if (round == spins) std::this_thread::sleep_for(std::chrono::microseconds(50));
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

class Pipeline final : public TileGate {
 public:
  Pipeline(Index count, std::function<void(Index)> const& body) : body_(body), done_(count) {}

  void allow(Index tiles) override { allowed_ = max(allowed_.load(), min(tiles, count())); }

  void complete(Index tiles) override {
    tiles = min(tiles, count());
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

void run_tile_pipeline(Index count, int threads, std::function<void(Index)> const& body,
                       std::function<void(TileGate&)> const& lead) {
  Pipeline pipeline(count, body);
  if (count <= 1 || host_threads(threads) == 1) return lead(pipeline);
  on_each_thread(threads, [&](int thread) { pipeline.guard([&] { thread == 0 ? lead(pipeline) : pipeline.help(); }); });
  pipeline.rethrow();
}

}  // namespace bitkin::cuda
