#pragma once

#include <bitkin/core/detail/kokkos_bridge.hpp>

#include <array>
#include <atomic>

namespace bitkin::detail {

/// Work stealing among host threads, over [0, count) in tasks of `length` items.
///
/// It replaces Kokkos's dynamic schedule, which begins with a barrier for a TeamPolicy, and in Kokkos 3 also for a
/// RangePolicy. Threads can sleep in that barrier for longer than a small kernel takes.
///
/// A kernel may refer to a local SharedTasks, since a launch on Serial, OpenMP or Threads returns only when it is done.
class SharedTasks {
 public:
  SharedTasks(Index count, Index length, Index threads)
      : count_(count), length_(length), num_queues_(min(threads, max_queues)) {
    Index const tasks = ceil_div(count, length);
    for (Index q = 0; q < num_queues_; ++q) {
      queues_[q].next.store(q * tasks / num_queues_, std::memory_order_relaxed);
      queues_[q].end = (q + 1) * tasks / num_queues_;
    }
  }

  /// Calls body(item) for the tasks of the thread's own queue, and then for those left in the others. So repeated
  /// launches give a thread mostly the same items, whose data is still in its cache.
  template <class Body>
  void work(Index thread, Body const& body) {
    for (Index q = thread; q < thread + num_queues_; ++q) {
      Queue& queue = queues_[q % num_queues_];
      while (queue.next.load(std::memory_order_relaxed) < queue.end) {
        if (Index const task = queue.next++; task < queue.end) run(piece_of({0, count_}, length_, task), body);
      }
    }
  }

 private:
  static constexpr Index max_queues = 128;

  struct alignas(64) Queue {
    std::atomic<Index> next;
    Index end;
  };

  /// It is not inlined and it copies the body, so that the compiler keeps the body's pointers in registers.
  template <class Body>
  [[gnu::noinline]] static void run(Range items, Body body) {
    for (Index item = items.begin; item < items.end; ++item) body(item);
  }

  Index count_;
  Index length_;
  Index num_queues_;
  std::array<Queue, max_queues> queues_;
};

}  // namespace bitkin::detail
