#pragma once

#include <bitkin/core/any_space.hpp>

#include <memory>

namespace bitkin {

/// Measures the time from start() to stop() on an execution space instance, idle time included. On CUDA both only
/// record an event on the instance's stream; elsewhere both fence the instance.
class Timer {
 public:
  /// Starts at once.
  explicit Timer(AnySpace const& space = {});
  Timer(Timer&&) noexcept;
  Timer& operator=(Timer&&) noexcept;
  ~Timer();

  /// Starts again from zero.
  void start();
  /// Does nothing if it has stopped already.
  void stop();
  /// Waits for the instance to reach stop(). If the timer is running, waits for all work enqueued so far.
  double seconds() const;

  class Clock;

 private:
  std::unique_ptr<Clock> clock_;
  bool running_ = false;
};

}  // namespace bitkin
