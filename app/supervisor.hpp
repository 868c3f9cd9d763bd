#pragma once

#include "failure.hpp"
#include "ranks.hpp"

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace bitkin::app {

/// How far a rank has come.
struct Mark {
  std::string progress;
  /// Sends all that `progress` counts as written to the disk.
  std::function<void()> sync;
};

/// A thread beside each rank's work, which no long kernel, slow write or failed rank can hold up. The threads of all
/// ranks compare notes many times a second, and so save a checkpoint, stop or fail together.
class Supervisor {
 public:
  /// What the first rank does for all.
  struct Duties {
    /// Gets the progress of every rank, joined.
    std::function<void(std::string const&)> save;
    /// Called when the process is about to end early. It returns what a stopped run tells the user.
    std::function<std::string()> abandon;
  };

  explicit Supervisor(Duties duties) : duties_(std::move(duties)) {}

  /// Takes over the signals. After it, a run must end in finish or fail.
  void start(bool may_share);
  Ranks const& ranks() const { return ranks_; }

  /// These wait for all ranks to make the same call.
  std::vector<std::string> gather(std::string own);
  std::string broadcast(std::string of_first);
  /// From now on signals are ignored.
  void finish();

  /// Ends all ranks with this status, and with one message.
  [[noreturn]] void fail(Failure failure);

  /// With 0, no signal is a reason to save.
  void save_every(double seconds);
  /// Thread-safe. Nothing is saved before every rank has set a mark, or while none has set a new one.
  void mark(Mark mark, bool is_new);
  /// For work that sets marks on request: how long a request waits. With 0, none is made.
  void set_patience(double seconds);
  bool wants_mark();
  /// In place of a mark, for work that has saved its state itself.
  void note_saved();

 private:
  using Clock = std::chrono::steady_clock;
  struct Notes;

  void meet(std::function<void()> business);
  void watch();
  Notes own_notes();
  void hold_meeting();
  void save();
  [[noreturn]] void end_in_failure();
  [[noreturn]] void end_by_signal(int signal, bool is_resumable);

  Duties duties_;
  Ranks ranks_;
  std::thread thread_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_changed_ = false;
  bool is_finished_ = false;
  Failure failure_;
  /// What the work waits for all ranks to do.
  std::function<void()> business_;
  std::optional<Mark> mark_;
  bool mark_is_new_ = false;
  double interval_ = 1e9;
  double patience_ = 0;
  Clock::time_point saved_at_ = Clock::now();
  std::optional<Clock::time_point> asked_at_;
  bool owes_mark_ = false;
};

}  // namespace bitkin::app
