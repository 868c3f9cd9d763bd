#pragma once

// A log has an entry for each finished run. Later runs read it to learn which run wrote which files.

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
  /// `fits` compares the name and length of the file at `path`; `matches` also compares its checksum.
  bool fits(std::string const& path) const;
  bool matches(std::string const& path) const;
};

struct LoggedRun {
  std::string command;
  std::string seed;
  /// A checksum of everything that affects the results; empty if the run was too short to compute it.
  std::string settings;
  std::vector<LoggedFile> files;

  bool wrote(std::string const& path) const;
};

/// Returns the latest entry first. Text from other programs is ignored, and a missing log has no entries.
std::vector<LoggedRun> read_log(std::string const& path);

/// Appends an entry to a log, and removes it again on destruction unless keep was called.
class LogEntry {
 public:
  LogEntry(std::string const& path, std::string text, bool durable);
  ~LogEntry();
  LogEntry(LogEntry const&) = delete;
  LogEntry& operator=(LogEntry const&) = delete;

  void keep() { is_kept_ = true; }

 private:
  void roll_back() const;

  std::string target_;
  /// -1 if there was no log.
  Index earlier_bytes_ = -1;
  bool is_kept_ = false;
};

/// Formats a checksum, which stands in for a setting's value that is too long to show.
std::string checksum_text(std::uint64_t checksum);

}  // namespace bitkin::app
