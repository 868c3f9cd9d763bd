#pragma once

#include "app/cli/command.hpp"

#include <bitkin/io/checks.hpp>

#include <chrono>

namespace bitkin::app {

/// Tells the user on stderr what a run is doing, and keeps the text of its log.
class Reporter final : public io::Messages {
 public:
  explicit Reporter(CommonFlags const& flags);
  ~Reporter() override;
  Reporter(Reporter const&) = delete;
  Reporter& operator=(Reporter const&) = delete;

  using Messages::note;
  using Messages::warn;
  void note(std::string const& text) override;
  /// Shown even under --quiet.
  void warn(std::string const& text) override;

  /// Draws a bar on a terminal, or else prints an occasional line. `share` is the fraction of the stage that is done.
  void progress(double share);

  /// Logs how long the stage took, and starts the next.
  void end_stage(char const* name);
  double seconds_in_all() const;
  std::string const& log() const { return log_; }

 private:
  using Clock = std::chrono::steady_clock;

  void erase_bar();

  bool silent_;
  bool quiet_;
  bool on_terminal_;
  bool bar_shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point stage_start_ = start_;
  /// Seconds into the stage.
  double last_progress_ = 0;
  std::string log_;
};

double seconds_since(std::chrono::steady_clock::time_point start);

/// Formats a duration, such as "0.42 s", "3 min 5 s" or "2 h 10 min".
std::string duration_text(double seconds);

/// Writes data to standard output. Throws an Error if that fails.
void print(std::string_view text);

}  // namespace bitkin::app
