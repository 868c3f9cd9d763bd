#pragma once

#include "app/batch/ranks.hpp"
#include "app/cli/failure.hpp"

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace bitkin::app {

/// One rank's progress, for a checkpoint.
struct Snapshot {
  std::string progress;
  /// Syncs everything that `progress` counts as written.
  std::function<void()> sync;
};

/// A thread beside each rank's worker thread, which no long kernel, slow write or failed rank can block. It alone calls
/// MPI. The ranks reduce their status many times a second, and so checkpoint, stop or fail together.
class Supervisor {
 public:
  /// These run on rank 0 only.
  struct Callbacks {
    /// Writes a checkpoint from the concatenated progress of all ranks.
    std::function<void(std::string const&)> save;
    /// Cleans up before an early exit, and returns the advice to print if the run was stopped.
    std::function<std::string()> abandon;
  };

  explicit Supervisor(Callbacks callbacks) : callbacks_(std::move(callbacks)) {}

  /// Installs the signal handlers. After this, a run must end by calling finish or fail.
  void start(bool may_use_mpi);
  Ranks const& ranks() const { return ranks_; }

  /// These four are collective.
  std::vector<std::string> gather(std::string own);
  std::string broadcast(std::string from_root);
  void sum(double* values, Index count);
  /// From now on signals are ignored.
  void finish();

  /// Ends all ranks with this status, and with one message.
  [[noreturn]] void fail(Failure failure);

  /// An interval of 0 disables checkpoints, and makes every signal end the run at once.
  void save_every(double seconds);
  /// Thread-safe. Nothing is saved before every rank has set a snapshot, or while no rank has set a new one.
  void set_snapshot(Snapshot snapshot, bool is_new);

  /// How long a checkpoint or a stop waits for the worker to answer wants_snapshot. With 0 it does not wait.
  void set_snapshot_timeout(double seconds);
  bool wants_snapshot();
  /// Call this after writing a checkpoint directly instead of setting a snapshot.
  void note_saved();

 private:
  using Clock = std::chrono::steady_clock;

  /// All ranks are in the same state. In any state, a failure or an interrupt ends the process.
  ///
  ///   running       -> checkpointing  when a checkpoint is due
  ///   checkpointing -> running        when it has been written
  ///   either        -> stopping       on a signal to stop; the process ends after a last checkpoint
  ///   any           -> finished       when every rank has called finish
  enum class State { running, checkpointing, stopping, finished };
  struct Status;

  void supervise();
  void step(Status const& all);
  Status reduce_status();
  State state();
  /// Enters a state in which the worker is asked for a snapshot.
  void request_snapshot(State next);
  /// Runs a collective operation on the supervisor thread once all ranks have requested one, and waits for it.
  void run_collective(std::function<void()> collective);
  void save();
  [[noreturn]] void end_in_failure();
  [[noreturn]] void end_by_signal(int signal, bool is_resumable);

  Callbacks callbacks_;
  Ranks ranks_;
  std::thread thread_;

  /// Guards all that follows.
  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_changed_ = false;
  State state_ = State::running;
  Failure failure_;
  std::function<void()> collective_;
  std::optional<Snapshot> snapshot_;
  bool snapshot_is_new_ = false;
  /// Set while a request for a snapshot is unanswered.
  std::optional<Clock::time_point> requested_at_;
  double snapshot_timeout_ = 0;
  double interval_ = 1e9;
  Clock::time_point saved_at_ = Clock::now();
};

}  // namespace bitkin::app
