#include "app/batch/array_parts.hpp"

#include "app/batch/batch_job.hpp"
#include "io/text/lines.hpp"

#include <filesystem>
#include <map>

namespace bitkin::app {
namespace {

namespace fs = std::filesystem;

/// The command's words without the program's path, the part's number, and the flags that a resumed run adds.
std::vector<std::string> words_of_array(std::string const& command) {
  std::vector<std::string> words;
  std::istringstream text(command);
  std::string before;
  text >> before;
  for (std::string word; text >> word; before = word) {
    if (word != "--resume" && word != "--force" && before != "--parallel") words.push_back(word);
  }
  return words;
}

bool is_of_same_array(OwnPart const& own, std::vector<LoggedRun> const& log, std::string const& path) {
  for (LoggedRun const& run : log) {
    if (run.files.empty())
      return !own.resumed_command.empty() && words_of_array(run.command) == words_of_array(own.resumed_command);
    for (LoggedFile const& file : run.files) {
      if (file.name == fs::path(path).filename()) return run.settings == own.settings && file.fits(path);
    }
  }
  return false;
}

bool checkpoint_is_of_same_array(OwnPart const& own, std::string const& path) {
  try {
    return digest_of(io::CheckpointReader(path).head().settings) == own.settings;
  } catch (InputError const&) {
    // Its part may have finished meanwhile.
    std::error_code ignored;
    return !fs::exists(path, ignored);
  }
}

/// Maps each other part's number to its files that belong to a different array.
std::map<Index, std::vector<std::string>> stale_files(OwnPart const& own) {
  std::map<Index, std::vector<std::string>> stale;
  for (std::string const& whole : own.split_files) {
    Index last_part = own.part.count;
    for (Index const number : part_numbers_of(whole)) {
      io::Part const other{number, own.part.count};
      std::vector<LoggedRun> const log = read_log(log_path_of(own.stem, other));
      // A file with no log and no preceding part is something else, such as a dated backup.
      if (log.empty() && number > last_part + 1) continue;
      last_part = max(last_part, number);
      if (!is_of_same_array(own, log, whole + other.suffix())) stale[number].push_back(whole + other.suffix());
    }
  }
  for (Index const number : part_numbers_of(checkpoint_path_of(own.stem, {}))) {
    std::string const path = checkpoint_path_of(own.stem, {number, own.part.count});
    if (!checkpoint_is_of_same_array(own, path)) stale[number].push_back(path);
  }
  stale.erase(own.part.number);
  return stale;
}

}  // namespace

std::vector<Index> part_numbers_of(std::string const& path) {
  std::string const head = fs::path(path).filename().string() + '.';
  std::vector<Index> numbers;
  std::error_code ignored;
  for (fs::directory_iterator entry(io::folder_of(path), ignored); entry != fs::directory_iterator();
       entry.increment(ignored)) {
    std::string const name = entry->path().filename();
    std::string const number = io::starts_with(name, head) ? name.substr(head.size()) : "";
    if (io::is_digits(number) && number.front() != '0' && number.size() <= 10) numbers.push_back(std::stoll(number));
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

std::vector<Index> check_other_parts(OwnPart const& own, bool force) {
  for (Index const number : part_numbers_of(lock_path_of(own.stem, {}))) {
    std::string const lock = lock_path_of(own.stem, {number, own.part.count});
    std::string const settings = number == own.part.number ? "" : LockFile::note_of_holder(lock).value_or("");
    if (settings.empty() || settings == own.settings) continue;
    throw InputError(
        "part {} is running with other settings, other input or another K, and holds {}; choose another --out, or stop "
        "it and add --force",
        number, lock);
  }
  std::vector<Index> deleted;
  for (auto const& [number, paths] : stale_files(own)) {
    io::Part const other{number, own.part.count};
    if (!force) {
      throw InputError(
          "{} is from a run with other settings, other input or another K, or {} no longer lists it, so it must not be "
          "joined with this part; choose another --out, or add --force to delete such parts",
          paths.front(), log_path_of(own.stem, other));
    }
    std::string const checkpoint = checkpoint_path_of(own.stem, other);
    // A task of this array that has started may be reading its checkpoint, and will replace it itself.
    bool const has_begun = LockFile::note_of_holder(lock_path_of(own.stem, other)).has_value();
    for (std::string const& path : paths) {
      if (path == checkpoint && has_begun) continue;
      fs::remove(path);
      if (path == checkpoint) PartialFiles(own.stem, other).remove_stale({});
    }
    deleted.push_back(number);
  }
  return deleted;
}

}  // namespace bitkin::app
