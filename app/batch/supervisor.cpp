#include "app/batch/supervisor.hpp"

#include "app/batch/signals.hpp"
#include "app/cli/reporter.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <utility>

namespace bitkin::app {
namespace {

constexpr std::chrono::milliseconds poll_interval(25);

void erase_progress_bar() {
  if (isatty(STDERR_FILENO) != 0) std::cerr << "\r\033[K";
}

}  // namespace

/// After the reduction each member holds its maximum over all ranks, so that all ranks make the same decision.
struct Supervisor::Status {
  int failed;
  /// The signal that ends the run at once, and the signal that ends it after a checkpoint.
  int interrupt;
  int stop;
  /// The worker thread is not waiting for a collective operation.
  int is_working;
  int lacks_snapshot;
  int has_new_snapshot;
  int is_checkpoint_due;
  /// A request for a snapshot is unanswered and has not timed out.
  int awaits_snapshot;

  bool can_save() const { return lacks_snapshot == 0 && has_new_snapshot != 0; }
};

void Supervisor::start(bool may_use_mpi) {
  defer_signals();
  // MPI must be finalized on the thread that initialized it.
  std::promise<void> started;
  std::future<void> outcome = started.get_future();
  thread_ = std::thread([this, may_use_mpi, started = std::move(started)]() mutable {
    try {
      if (may_use_mpi) ranks_.start();
    } catch (std::exception const&) {
      Failure const failure = Failure::current();
      failure.print();
      _exit(failure.status);
    }
    started.set_value();
    supervise();
    ranks_.end();
  });
  outcome.wait();
}

std::vector<std::string> Supervisor::gather(std::string own) {
  std::vector<std::string> all;
  run_collective([&] { all = ranks_.gather(std::move(own)); });
  return all;
}

std::string Supervisor::broadcast(std::string from_root) {
  run_collective([&] { from_root = ranks_.broadcast(std::move(from_root)); });
  return from_root;
}

void Supervisor::sum(double* values, Index count) {
  run_collective([&] { ranks_.all_reduce_sum(values, count); });
}

void Supervisor::finish() {
  if (!thread_.joinable()) return;
  run_collective([this] {
    std::lock_guard const lock(mutex_);
    state_ = State::finished;
  });
  thread_.join();
}

void Supervisor::fail(Failure failure) {
  if (!thread_.joinable()) {
    callbacks_.abandon();
    failure.print();
    std::exit(failure.status);
  }
  {
    std::lock_guard const lock(mutex_);
    failure_ = std::move(failure);
    has_changed_ = true;
  }
  changed_.notify_all();
  // The supervisor thread ends the process.
  thread_.join();
  std::abort();
}

void Supervisor::save_every(double seconds) {
  std::lock_guard const lock(mutex_);
  interval_ = seconds;
}

void Supervisor::set_snapshot(Snapshot snapshot, bool is_new) {
  std::lock_guard const lock(mutex_);
  snapshot_ = std::move(snapshot);
  snapshot_is_new_ = snapshot_is_new_ || is_new;
  if (is_new) requested_at_.reset();
}

void Supervisor::set_snapshot_timeout(double seconds) {
  std::lock_guard const lock(mutex_);
  snapshot_timeout_ = seconds;
}

bool Supervisor::wants_snapshot() {
  std::lock_guard const lock(mutex_);
  return requested_at_.has_value();
}

void Supervisor::note_saved() {
  std::lock_guard const lock(mutex_);
  requested_at_.reset();
  saved_at_ = Clock::now();
  if (state_ == State::checkpointing) state_ = State::running;
}

void Supervisor::run_collective(std::function<void()> collective) {
  std::unique_lock lock(mutex_);
  collective_ = std::move(collective);
  has_changed_ = true;
  changed_.notify_all();
  changed_.wait(lock, [this] { return !collective_; });
}

void Supervisor::supervise() {
  while (state() != State::finished) {
    Status const all = reduce_status();
    if (all.failed != 0) end_in_failure();
    if (all.is_working == 0) {
      collective_();
      std::lock_guard const lock(mutex_);
      collective_ = nullptr;
      changed_.notify_all();
    } else if (all.interrupt != 0) {
      end_by_signal(all.interrupt, false);
    } else {
      step(all);
    }
  }
}

void Supervisor::step(Status const& all) {
  State const now = state();
  if (now != State::stopping && all.stop != 0) {
    // A launcher may kill the job before the next snapshot comes.
    if (all.can_save()) save();
    request_snapshot(State::stopping);
  } else if (now == State::running && all.is_checkpoint_due != 0) {
    request_snapshot(State::checkpointing);
  } else if (now == State::checkpointing && all.awaits_snapshot == 0 && all.can_save()) {
    save();
  } else if (now == State::stopping && all.awaits_snapshot == 0) {
    if (all.can_save()) save();
    // The save may have failed.
    Status const last = reduce_status();
    last.failed != 0 ? end_in_failure() : end_by_signal(std::max(last.stop, last.interrupt), last.interrupt == 0);
  }
}

Supervisor::Status Supervisor::reduce_status() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, poll_interval, [this] { return has_changed_; });
  has_changed_ = false;
  int const signal = deferred_signal();
  bool const interrupts = signal == SIGINT || signal == SIGHUP || interval_ == 0;
  auto const flag = [](bool is_set) { return is_set ? 1 : 0; };
  Status status{failure_.status,
                interrupts ? signal : 0,
                interrupts ? 0 : signal,
                flag(!collective_),
                flag(!snapshot_),
                flag(snapshot_is_new_),
                flag(ranks_.is_first() && interval_ > 0 && seconds_since(saved_at_) >= interval_),
                flag(requested_at_ && seconds_since(*requested_at_) < snapshot_timeout_)};
  lock.unlock();
  ranks_.all_reduce_max(&status.failed, sizeof status / sizeof(int));
  return status;
}

Supervisor::State Supervisor::state() {
  std::lock_guard const lock(mutex_);
  return state_;
}

void Supervisor::request_snapshot(State next) {
  std::lock_guard const lock(mutex_);
  state_ = next;
  requested_at_ = Clock::now();
  has_changed_ = true;
}

void Supervisor::save() {
  std::unique_lock lock(mutex_);
  Snapshot const snapshot = snapshot_.value_or(Snapshot{});
  snapshot_is_new_ = false;
  requested_at_.reset();
  if (state_ == State::checkpointing) state_ = State::running;
  lock.unlock();

  Failure failure;
  auto const attempt = [&](auto const& step) {
    try {
      step();
    } catch (std::exception const&) {
      failure = Failure::current();
    }
  };
  if (snapshot.sync) attempt(snapshot.sync);
  int unsynced = failure.status;
  ranks_.all_reduce_max(&unsynced, 1);
  std::string progress;
  for (std::string const& from_rank : ranks_.gather(snapshot.progress)) progress += from_rank;
  if (ranks_.is_first() && unsynced == 0) attempt([&] { callbacks_.save(progress); });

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
  ranks_.all_reduce_max(&failure.status, 1);
  if (ranks_.is_first()) {
    callbacks_.abandon();
    auto const first = std::find_if(messages.begin(), messages.end(), [](auto const& text) { return !text.empty(); });
    if (first != messages.begin()) failure.message = fmt::format("rank {}: {}", first - messages.begin(), *first);
    erase_progress_bar();
    failure.print();
  }
  // A launcher kills all ranks when one exits with an error, so wait until rank 0 has printed the message.
  ranks_.all_reduce_max(&failure.status, 1);
  ranks_.end();
  _exit(failure.status);
}

void Supervisor::end_by_signal(int signal, bool is_resumable) {
  if (ranks_.is_first()) {
    std::string const advice = callbacks_.abandon();
    erase_progress_bar();
    if (is_resumable) std::cerr << fmt::format("Stopped by {}. {}\n", signal_name(signal), advice);
  }
  ranks_.all_reduce_max(&signal, 1);
  ranks_.end();
  if (!is_resumable) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  _exit(stopped_exit_status);
}

}  // namespace bitkin::app
