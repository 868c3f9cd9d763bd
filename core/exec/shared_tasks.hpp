#pragma once

#include <bitkin/core/detail/kokkos_bridge.hpp>

#include <array>
#include <atomic>

namespace bitkin::detail {

/// Work stealing among host threads. Kokkos's dynamic schedule does the same, but begins with a barrier in which
/// threads can sleep for longer than a small kernel takes. Serial, OpenMP and Threads return from a launch when it is
/// done, so this can live on the caller's stack.
class SharedTasks {
 public:
  SharedTasks(Index tasks, Index threads) : num_queues_(min(threads, max_queues)) {
    for (Index q = 0; q < num_queues_; ++q) {
      queues_[q].next.store(q * tasks / num_queues_, std::memory_order_relaxed);
      queues_[q].end = (q + 1) * tasks / num_queues_;
    }
  }

  /// Calls body(task) until none is left. A thread begins with the same tasks in each launch, whose data it has cached.
  template <class Body>
  void work(Index thread, Body const& body) {
    for (Index q = thread; q < thread + num_queues_; ++q) {
      Queue& queue = queues_[q % num_queues_];
      while (queue.next.load(std::memory_order_relaxed) < queue.end) {
        if (Index const task = queue.next++; task < queue.end) body(task);
      }
    }
  }

 private:
  static constexpr Index max_queues = 128;

  struct alignas(64) Queue {
    std::atomic<Index> next;
    Index end;
  };

  Index num_queues_;
  std::array<Queue, max_queues> queues_;
};

}  // namespace bitkin::detail
