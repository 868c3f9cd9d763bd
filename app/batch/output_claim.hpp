#pragma once

#include <bitkin/io/detail/part.hpp>

#include <optional>
#include <string>
#include <vector>

namespace bitkin::app {

/// A file that is locked, and removed at the end.
class LockFile {
 public:
  /// If another process holds it, this `waits` or else throws an InputError.
  explicit LockFile(std::string path, bool waits = false);
  ~LockFile();
  LockFile(LockFile const&) = delete;
  LockFile& operator=(LockFile const&) = delete;

  /// Empty, or why the file system has no locks.
  std::string const& why_unlocked() const { return why_unlocked_; }

  /// Leaves a line for other processes to read.
  void write_note(std::string const& note) const;
  /// Nothing if no process holds the lock. For a moment the caller does, so nobody may try to take it meanwhile.
  static std::optional<std::string> note_of_holder(std::string const& path);

 private:
  std::string path_;
  int descriptor_ = -1;
  /// A file of that name with anything else in it is another program's.
  bool is_ours_ = false;
  std::string why_unlocked_;
};

std::string lock_path_of(std::string const& stem, io::Part part);

/// The partial files of one output, which only the holder of its lock may remove.
class PartialFiles {
 public:
  PartialFiles(std::string const& stem, io::Part part);

  /// For this output's partial files.
  std::string new_tag() const;
  /// Partial files may also lie where this path's links lead.
  void look_beside(std::string const& path);
  /// Removes the partial files of this output that have none of these tags. Those that end in .old are earlier results
  /// which a killed run had moved aside.
  void tidy(std::vector<std::string> const& kept_tags, bool with_earlier_results = false) const {
    remove(scope_, kept_tags, with_earlier_results);
  }
  /// Removes only those with this tag.
  void discard(std::string const& tag) const { remove(tag, {}, false); }

 private:
  void remove(std::string const& tag, std::vector<std::string> const& kept_tags, bool with_earlier_results) const;

  /// With which every tag of this output begins.
  std::string scope_;
  /// With which the paths of its partial files begin.
  std::vector<std::string> stems_;
};

/// One run's hold on an output: locks that keep other runs out, and the right to remove what killed ones have left.
struct OutputClaim : PartialFiles {
  OutputClaim(std::string const& stem, io::Part part);

  LockFile lock;
  /// Part 1 writes the same file of IDs as a run that is not split.
  std::optional<LockFile> lock_of_whole;
};

/// Throws an InputError if `output` is one of the inputs, under any name.
void protect_inputs(std::vector<std::string> const& inputs, std::string const& output);

}  // namespace bitkin::app
