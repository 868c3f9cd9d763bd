#include <bitkin/core/errors.hpp>
#include <bitkin/io/write_queue.hpp>

#include <cstring>

namespace bitkin::io {

constexpr Index alignment = 64;

WriteQueue::WriteQueue(Index capacity)
    : capacity_(round_up(max(capacity, 1), alignment)), ring_(capacity_), writer_([this] { work(); }) {}

WriteQueue::~WriteQueue() {
  {
    std::lock_guard const lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  writer_.join();
}

void WriteQueue::submit(std::function<void()> job) {
  std::lock_guard const lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  jobs_.push_back({std::move(job), in_use_.end});
  changed_.notify_all();
}

void WriteQueue::append(OutputFile& file, std::string_view text) {
  for (; !text.empty(); text.remove_prefix(std::min<std::size_t>(text.size(), capacity_))) {
    std::size_t const length = std::min<std::size_t>(text.size(), capacity_);
    char* const copy = claim<char>(static_cast<Index>(length));
    std::memcpy(copy, text.data(), length);
    submit([&file, copy, length] { file.append({copy, length}); });
  }
}

void WriteQueue::finish() {
  std::unique_lock lock(mutex_);
  wait(lock, [&] { return jobs_.empty(); });
}

std::byte* WriteQueue::claim_bytes(Index bytes) {
  bytes = round_up(bytes, alignment);
  if (bytes > capacity_) throw Error("WriteQueue: {} bytes exceed its {}", bytes, capacity_);
  std::unique_lock lock(mutex_);
  Index begin = in_use_.end % capacity_ + bytes > capacity_ ? round_up(in_use_.end, capacity_) : in_use_.end;
  wait(lock, [&] { return jobs_.empty() || begin + bytes - in_use_.begin <= capacity_; });
  // While the disk keeps up, the rest of the ring stays untouched and takes no memory.
  if (jobs_.empty()) begin = in_use_.begin = 0;
  in_use_.end = begin + bytes;
  return ring_.data() + begin % capacity_;
}

void WriteQueue::wait(std::unique_lock<std::mutex>& lock, std::function<bool()> const& is_ready) {
  changed_.wait(lock, [&] { return failure_ || is_ready(); });
  if (failure_) std::rethrow_exception(failure_);
}

void WriteQueue::work() {
  std::unique_lock lock(mutex_);
  while (!failure_) {
    changed_.wait(lock, [&] { return closing_ || !jobs_.empty(); });
    if (closing_) return;
    Job const job = std::move(jobs_.front());
    std::exception_ptr failure;
    lock.unlock();
    try {
      job.run();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    in_use_.begin = job.buffer_end;
    jobs_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace bitkin::io
