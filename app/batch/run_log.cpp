#include "app/batch/run_log.hpp"

#include "io/files/checksum.hpp"
#include "io/text/lines.hpp"

#include <bitkin/io/output_files.hpp>

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

namespace bitkin::app {

namespace fs = std::filesystem;

std::string checksum_text(std::uint64_t checksum) { return fmt::format("#{:x}", checksum); }

std::string LoggedFile::line() const { return fmt::format("Output: {} {} {}\n", bytes, checksum_text(checksum), name); }

bool LoggedFile::fits(std::string const& path) const {
  std::error_code absent;
  return fs::path(path).filename() == name && static_cast<Index>(fs::file_size(path, absent)) == bytes && !absent;
}

bool LoggedFile::matches(std::string const& path) const {
  if (!fits(path)) return false;
  std::ifstream file(path, std::ios::binary);
  return io::checksum_of(file, bytes) == checksum && file;
}

bool LoggedRun::wrote(std::string const& path) const {
  return std::any_of(files.begin(), files.end(), [&](LoggedFile const& file) { return file.matches(path); });
}

std::vector<LoggedRun> read_log(std::string const& path) {
  std::vector<LoggedRun> runs;
  if (std::error_code absent; !fs::is_regular_file(path, absent)) return runs;
  std::ifstream log(path);
  for (std::string line; std::getline(log, line);) {
    if (line == log_banner) runs.emplace_back();
    std::size_t const colon = line.find(": ");
    if (runs.empty() || colon == std::string::npos) continue;
    std::string const key = line.substr(0, colon);
    std::string const value = line.substr(colon + 2);
    if (key == "Command") runs.back().command = value;
    if (key == "Seed") runs.back().seed = value;
    if (key == "Settings") runs.back().settings = value;
    if (key != "Output") continue;
    std::istringstream fields(value);
    LoggedFile file;
    if (char hash = 0;
        fields >> file.bytes >> hash >> std::hex >> file.checksum && std::getline(fields.ignore(), file.name))
      runs.back().files.push_back(file);
  }
  std::reverse(runs.begin(), runs.end());
  return runs;
}

LogEntry::LogEntry(std::string const& path, std::string text, bool durable) : target_(io::target_of(path)) {
  std::error_code absent;
  earlier_bytes_ = static_cast<Index>(fs::file_size(target_, absent));
  if (earlier_bytes_ > 0) text.insert(0, "\n");
  std::FILE* const log = std::fopen(target_.c_str(), "a");
  bool const is_written = log != nullptr && std::fwrite(text.data(), 1, text.size(), log) == text.size() &&
                          std::fflush(log) == 0 && !(durable && io::failed_to_sync(fdatasync(fileno(log))));
  int const code = errno;
  if (log != nullptr && std::fclose(log) == 0 && is_written) return;
  roll_back();
  throw Error("cannot write {}: {}", path, std::strerror(is_written ? EIO : code));
}

LogEntry::~LogEntry() {
  if (!is_kept_) roll_back();
}

void LogEntry::roll_back() const {
  std::error_code ignored;
  earlier_bytes_ < 0 ? void(fs::remove(target_, ignored)) : fs::resize_file(target_, earlier_bytes_, ignored);
}

}  // namespace bitkin::app
