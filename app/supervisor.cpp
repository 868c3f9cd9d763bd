#include "supervisor.hpp"

#include "signals.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <future>
#include <utility>

namespace bitkin::app {
namespace {

constexpr std::chrono::milliseconds between_rounds(25);

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void erase_progress_bar() {
  if (isatty(STDERR_FILENO) != 0) std::cerr << "\r\033[K";
}

}  // namespace

/// After a round each holds its highest value on any rank, so that all ranks decide alike.
struct Supervisor::Notes {
  int failed;
  /// The signal that ends the run at once, and the one that has it save first.
  int interrupt;
  int stop;
  /// Not at a meeting.
  int working;
  int unmarked;
  int has_new_mark;
  int due;
  /// A mark is owed, and there is still patience.
  int awaited;
};

void Supervisor::start(bool may_share) {
  defer_signals();
  // MPI must end on the thread that started it.
  std::promise<void> started;
  std::future<void> outcome = started.get_future();
  thread_ = std::thread([this, may_share, started = std::move(started)]() mutable {
    try {
      if (may_share) ranks_.start();
    } catch (std::exception const&) {
      Failure const failure = Failure::current();
      failure.print();
      _exit(failure.status);
    }
    started.set_value();
    watch();
    ranks_.end();
  });
  outcome.wait();
}

std::vector<std::string> Supervisor::gather(std::string own) {
  std::vector<std::string> all;
  meet([&] { all = ranks_.gather(std::move(own)); });
  return all;
}

std::string Supervisor::broadcast(std::string of_first) {
  meet([&] { of_first = ranks_.broadcast(std::move(of_first)); });
  return of_first;
}

void Supervisor::finish() {
  if (!thread_.joinable()) return;
  meet([this] { is_finished_ = true; });
  thread_.join();
}

void Supervisor::fail(Failure failure) {
  if (!thread_.joinable()) {
    duties_.abandon();
    failure.print();
    std::exit(failure.status);
  }
  {
    std::lock_guard const lock(mutex_);
    failure_ = std::move(failure);
    has_changed_ = true;
  }
  changed_.notify_all();
  // The thread ends the process.
  thread_.join();
  std::abort();
}

void Supervisor::save_every(double seconds) {
  std::lock_guard const lock(mutex_);
  interval_ = seconds;
}

void Supervisor::mark(Mark mark, bool is_new) {
  std::lock_guard const lock(mutex_);
  mark_ = std::move(mark);
  mark_is_new_ = mark_is_new_ || is_new;
  owes_mark_ = owes_mark_ && !is_new;
}

void Supervisor::set_patience(double seconds) {
  std::lock_guard const lock(mutex_);
  patience_ = seconds;
}

bool Supervisor::wants_mark() {
  std::lock_guard const lock(mutex_);
  return owes_mark_;
}

void Supervisor::note_saved() {
  std::lock_guard const lock(mutex_);
  owes_mark_ = false;
  saved_at_ = Clock::now();
  if (deferred_signal() == 0) asked_at_.reset();
}

void Supervisor::meet(std::function<void()> business) {
  std::unique_lock lock(mutex_);
  business_ = std::move(business);
  has_changed_ = true;
  changed_.notify_all();
  changed_.wait(lock, [this] { return !business_; });
}

void Supervisor::watch() {
  for (bool is_stopping = false; !is_finished_;) {
    Notes all = own_notes();
    ranks_.take_highest(&all.failed, sizeof all / sizeof(int));
    if (all.failed != 0) end_in_failure();
    if (all.working == 0) {
      hold_meeting();
      continue;
    }
    if (all.interrupt != 0) end_by_signal(all.interrupt, false);
    if (all.stop == 0 && all.due == 0) continue;

    bool const begins_to_stop = all.stop != 0 && !std::exchange(is_stopping, true);
    bool const can_save = all.unmarked == 0 && all.has_new_mark != 0;
    // A launcher may not wait for the next mark.
    if (begins_to_stop && can_save) save();
    std::unique_lock lock(mutex_);
    if (!asked_at_ || begins_to_stop) {
      asked_at_ = Clock::now();
      owes_mark_ = has_changed_ = true;
      continue;
    }
    lock.unlock();
    if (all.awaited != 0) continue;
    if (can_save) {
      save();
    } else if (all.stop == 0) {
      continue;
    }
    if (all.stop == 0) continue;
    // The save may have failed.
    all = own_notes();
    ranks_.take_highest(&all.failed, sizeof all / sizeof(int));
    all.failed != 0 ? end_in_failure() : end_by_signal(std::max(all.stop, all.interrupt), all.interrupt == 0);
  }
}

Supervisor::Notes Supervisor::own_notes() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, between_rounds, [this] { return has_changed_; });
  has_changed_ = false;
  int const signal = deferred_signal();
  bool const interrupts = signal == SIGINT || signal == SIGHUP || interval_ == 0;
  auto const flag = [](bool is_set) { return is_set ? 1 : 0; };
  return {failure_.status,
          interrupts ? signal : 0,
          interrupts ? 0 : signal,
          flag(!business_),
          flag(!mark_),
          flag(mark_is_new_),
          flag(ranks_.is_first() && interval_ > 0 && seconds_since(saved_at_) >= interval_),
          flag(owes_mark_ && asked_at_ && seconds_since(*asked_at_) < patience_)};
}

void Supervisor::hold_meeting() {
  business_();
  std::lock_guard const lock(mutex_);
  business_ = nullptr;
  changed_.notify_all();
}

void Supervisor::save() {
  std::unique_lock lock(mutex_);
  Mark const mark = mark_.value_or(Mark{});
  mark_is_new_ = owes_mark_ = false;
  asked_at_.reset();
  lock.unlock();

  Failure failure;
  auto const attempt = [&](auto const& step) {
    try {
      step();
    } catch (std::exception const&) {
      failure = Failure::current();
    }
  };
  if (mark.sync) attempt(mark.sync);
  int unsynced = failure.status;
  ranks_.take_highest(&unsynced, 1);
  std::string progress;
  for (std::string const& of_rank : ranks_.gather(mark.progress)) progress += of_rank;
  if (ranks_.is_first() && unsynced == 0) attempt([&] { duties_.save(progress); });

  lock.lock();
  saved_at_ = Clock::now();
  has_changed_ = failure.status != 0;
  if (failure_.status == 0) failure_ = failure;
}

void Supervisor::end_in_failure() {
  std::unique_lock lock(mutex_);
  Failure failure = failure_;
  lock.unlock();
  std::vector<std::string> const messages = ranks_.gather(failure.message);
  ranks_.take_highest(&failure.status, 1);
  if (ranks_.is_first()) {
    duties_.abandon();
    auto const first = std::find_if(messages.begin(), messages.end(), [](auto const& text) { return !text.empty(); });
    if (first != messages.begin()) failure.message = concat("rank ", first - messages.begin(), ": ", *first);
    erase_progress_bar();
    failure.print();
  }
  // A launcher kills all ranks when one ends with an error, so none ends before the first has spoken.
  ranks_.take_highest(&failure.status, 1);
  ranks_.end();
  _exit(failure.status);
}

void Supervisor::end_by_signal(int signal, bool is_resumable) {
  if (ranks_.is_first()) {
    std::string const advice = duties_.abandon();
    erase_progress_bar();
    if (is_resumable) std::cerr << concat("Stopped by SIG", sigabbrev_np(signal), ". ", advice, '\n');
  }
  ranks_.take_highest(&signal, 1);
  ranks_.end();
  if (!is_resumable) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  _exit(status_of_stop);
}

}  // namespace bitkin::app
