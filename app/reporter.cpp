#include "reporter.hpp"

#include "run_log.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/version.hpp>

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>

namespace bitkin::app {
namespace {

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

std::string duration_text(double seconds) {
  auto const whole = std::llround(seconds);
  if (whole >= 3600) return concat(whole / 3600, " h ", whole / 60 % 60, " min");
  if (whole >= 60) return concat(whole / 60, " min ", whole % 60, " s");
  return concat(std::fixed, std::setprecision(seconds < 10 ? 2 : 0), seconds, " s");
}

Reporter::Reporter(CommonFlags const& flags)
    : silent_(flags.is_silent),
      quiet_(flags.quiet || silent_),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      log_(concat(log_banner, "\nVersion: ", version, "\nCommand: ", flags.command_line, '\n')) {}

Reporter::~Reporter() { erase_bar(); }

void Reporter::note(std::string const& text) {
  log_ += text + '\n';
  erase_bar();
  if (!quiet_) std::cerr << text + '\n';
}

void Reporter::warn(std::string const& text) {
  std::string const line = "Warning: " + text + '\n';
  log_ += line;
  erase_bar();
  if (!silent_) std::cerr << line;
}

void Reporter::progress(double share) {
  double const elapsed = seconds_since(stage_start_);
  // In a batch log the lines thin out, so that a run of days writes a few hundred.
  double const interval = on_terminal_ ? 0.2 : std::clamp(last_progress_ / 2, 5.0, 600.0);
  if (quiet_ || share <= 0 || elapsed < last_progress_ + interval) return;
  last_progress_ = elapsed;
  std::string const text =
      concat(static_cast<int>(100 * share), "% done, ", duration_text(elapsed * (1 - share) / share), " left");
  if (!on_terminal_) {
    std::cerr << text + '\n';
    return;
  }
  constexpr std::size_t width = 30;
  std::string bar(static_cast<std::size_t>(share * width), '#');
  bar.resize(width, '.');
  std::cerr << concat("\r[", bar, "] ", text, "\033[K");
  bar_shown_ = true;
}

void Reporter::end_stage(char const* name) {
  log_ += concat("Time ", name, ": ", std::fixed, std::setprecision(3), seconds_since(stage_start_), " s\n");
  stage_start_ = Clock::now();
  last_progress_ = 0;
}

double Reporter::seconds_in_all() const { return seconds_since(start_); }

void Reporter::erase_bar() {
  if (bar_shown_) std::cerr << "\r\033[K";
  bar_shown_ = false;
}

}  // namespace bitkin::app
