#pragma once

#include <bitkin/core/detail/zeroed_array.hpp>
#include <bitkin/io/output_files.hpp>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace bitkin::io {

/// A ring buffer with a background thread that writes it to files. Only one thread may submit jobs. Any call may
/// rethrow the error of an earlier job, after which no more jobs run.
class WriteQueue {
 public:
  explicit WriteQueue(Index capacity);
  /// Discards the jobs that have not started.
  ~WriteQueue();
  WriteQueue(WriteQueue const&) = delete;
  WriteQueue& operator=(WriteQueue const&) = delete;

  /// Allocates the next job's values in the ring, waiting for space if necessary.
  template <class Value>
  Value* claim(Index count) {
    return reinterpret_cast<Value*>(claim_bytes(count * Index{sizeof(Value)}));
  }
  /// Jobs run in order. Each owns the memory claimed since the previous submit.
  void submit(std::function<void()> job);
  /// Submits jobs that append a copy of the text.
  void append(OutputFile& file, std::string_view text);
  /// Waits for all jobs.
  void finish();

 private:
  struct Job {
    std::function<void()> run;
    Index buffer_end;
  };

  std::byte* claim_bytes(Index bytes);
  void wait(std::unique_lock<std::mutex>& lock, std::function<bool()> const& is_ready);
  void work();

  Index capacity_;
  ZeroedArray<std::byte> ring_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// The occupied part of the ring, as offsets that are not reduced modulo the capacity.
  Range in_use_;
  /// The front job is the one that is running.
  std::deque<Job> jobs_;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::thread writer_;
};

}  // namespace bitkin::io
