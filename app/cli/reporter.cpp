#include "app/cli/reporter.hpp"

#include "app/batch/run_log.hpp"

#include <bitkin/core/errors.hpp>
#include <bitkin/version.hpp>

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <iostream>

namespace bitkin::app {

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::string duration_text(double seconds) {
  auto const whole = std::llround(seconds);
  if (whole >= 3600) return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
  if (whole >= 60) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 0);
}

Reporter::Reporter(CommonFlags const& flags)
    : silent_(flags.is_silent),
      quiet_(flags.quiet || silent_),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      log_(fmt::format("{}\nVersion: {}\nCommand: {}\n", log_banner, version, flags.command_line)) {}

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
  // Off a terminal the interval grows, so that a run of days writes only a few hundred lines.
  double const interval = on_terminal_ ? 0.2 : std::clamp(last_progress_ / 2, 5.0, 600.0);
  if (quiet_ || share <= 0 || elapsed < last_progress_ + interval) return;
  last_progress_ = elapsed;
  std::string const text =
      fmt::format("{}% done, {} left", static_cast<int>(100 * share), duration_text(elapsed * (1 - share) / share));
  if (!on_terminal_) {
    std::cerr << text + '\n';
    return;
  }
  constexpr std::size_t width = 30;
  std::string bar(static_cast<std::size_t>(share * width), '#');
  bar.resize(width, '.');
  std::cerr << fmt::format("\r[{}] {}\033[K", bar, text);
  bar_shown_ = true;
}

void Reporter::end_stage(char const* name) {
  log_ += fmt::format("Time {}: {:.3f} s\n", name, seconds_since(stage_start_));
  stage_start_ = Clock::now();
  last_progress_ = 0;
}

double Reporter::seconds_in_all() const { return seconds_since(start_); }

void Reporter::erase_bar() {
  if (bar_shown_) std::cerr << "\r\033[K";
  bar_shown_ = false;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw Error("cannot write to standard output: {}", std::strerror(errno));
}

}  // namespace bitkin::app
