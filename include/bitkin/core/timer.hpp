#pragma once

#include <bitkin/core/any_space.hpp>

#include <memory>

namespace bitkin {

/// Measures the time in which an execution space instance gets from start() to stop(), idle time included. On CUDA
/// neither waits, and work on other instances is not waited for; elsewhere both fence the instance.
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
  /// Waits for the instance to reach stop(), or while running for all that is enqueued.
  double seconds() const;

  class Clock;

 private:
  std::unique_ptr<Clock> clock_;
  bool running_ = false;
};

}  // namespace bitkin
