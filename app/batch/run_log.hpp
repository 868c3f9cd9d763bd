#pragma once

// A log has an entry for each finished run. Later runs read it to learn which files are whose.

#include <bitkin/core/index.hpp>

#include <string>
#include <vector>

namespace bitkin::app {

inline constexpr char const* log_banner = "bitkin log, format 1";

struct LoggedFile {
  /// Without its folder, so that results may be moved together with their log.
  std::string name;
  Index bytes = 0;
  std::uint64_t checksum = 0;

  std::string line() const;
  /// Whether the file at `path` has this name and length, and whether it has these contents too.
  bool fits(std::string const& path) const;
  bool matches(std::string const& path) const;
};

struct LoggedRun {
  std::string command;
  std::string seed;
  /// A checksum of all that bears on the results; empty if the run was too short to compute it.
  std::string settings;
  std::vector<LoggedFile> files;

  bool wrote(std::string const& path) const;
};

/// The latest first. What other programs have written is passed over, and an absent log has no entries.
std::vector<LoggedRun> read_log(std::string const& path);

/// An entry at the end of a log, which is taken out again unless it is kept.
class LogEntry {
 public:
  LogEntry(std::string const& path, std::string text, bool durable);
  ~LogEntry();
  LogEntry(LogEntry const&) = delete;
  LogEntry& operator=(LogEntry const&) = delete;

  void keep() { is_kept_ = true; }

 private:
  void take_back() const;

  std::string target_;
  /// -1 if there was no log.
  Index earlier_bytes_ = -1;
  bool is_kept_ = false;
};

/// A setting's value for data that is too long to show.
std::string checksum_text(std::uint64_t checksum);

}  // namespace bitkin::app
