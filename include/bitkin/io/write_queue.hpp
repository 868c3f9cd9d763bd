#pragma once

#include <bitkin/core/detail/zeroed_array.hpp>
#include <bitkin/io/output_files.hpp>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace bitkin::io {

/// A ring of memory, and a thread that writes it to files while the caller goes on. One thread drives it. Any call may
/// throw the error of an earlier job, after which no job runs.
class WriteQueue {
 public:
  explicit WriteQueue(Index capacity);
  /// Drops the jobs that have not begun.
  ~WriteQueue();
  WriteQueue(WriteQueue const&) = delete;
  WriteQueue& operator=(WriteQueue const&) = delete;

  /// Waits for room for the next job's values.
  template <class Value>
  Value* claim(Index count) {
    return reinterpret_cast<Value*>(claim_bytes(count * Index{sizeof(Value)}));
  }
  /// Jobs run in order. Each has the room that was claimed since the one before, if any.
  void submit(std::function<void()> job);
  /// A job that appends a copy of the text.
  void append(OutputFile& file, std::string_view text);
  /// Waits for all jobs.
  void finish();

 private:
  struct Job {
    std::function<void()> run;
    Index room_end;
  };

  std::byte* claim_bytes(Index bytes);
  void wait(std::unique_lock<std::mutex>& lock, std::function<bool()> const& is_over);
  void work();

  Index capacity_;
  ZeroedArray<std::byte> ring_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// Places in the ring, which count on past its end.
  Range taken_;
  /// The first one is running.
  std::deque<Job> jobs_;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::thread writer_;
};

}  // namespace bitkin::io
