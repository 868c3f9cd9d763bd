#pragma once

#include <bitkin/io/detail/part.hpp>

#include <optional>
#include <string>
#include <vector>

namespace bitkin::app {

/// A file that is locked for this object's lifetime and then removed.
class LockFile {
 public:
  /// If another process holds the lock, this blocks if `waits` is set, and otherwise throws an InputError.
  explicit LockFile(std::string path, bool waits = false);
  ~LockFile();
  LockFile(LockFile const&) = delete;
  LockFile& operator=(LockFile const&) = delete;

  /// Why the file system could not lock the file; empty if it is locked.
  std::string const& why_unlocked() const { return why_unlocked_; }

  /// Leaves a line for other processes to read.
  void write_note(std::string const& note) const;
  /// Returns nullopt if the lock is free. This takes it briefly, so no other process may be acquiring it.
  static std::optional<std::string> note_of_holder(std::string const& path);

 private:
  std::string path_;
  int descriptor_ = -1;
  /// False if the file has other contents, and so belongs to another program.
  bool is_ours_ = false;
  std::string why_unlocked_;
};

std::string lock_path_of(std::string const& stem, io::Part part);

/// The partial files of one output, which only the holder of its lock may remove.
class PartialFiles {
 public:
  PartialFiles(std::string const& stem, io::Part part);

  std::string new_tag() const;
  /// Also searches for partial files beside the target of this path's symbolic links.
  void follow_links(std::string const& path);
  /// Removes the partial files of this output that have none of these tags. Those that end in .old are earlier results
  /// which a killed run had moved aside.
  void remove_stale(std::vector<std::string> const& kept_tags, bool with_earlier_results = false) const {
    remove(scope_, kept_tags, with_earlier_results);
  }
  /// Removes only the partial files with this tag.
  void discard(std::string const& tag) const { remove(tag, {}, false); }

 private:
  void remove(std::string const& tag, std::vector<std::string> const& kept_tags, bool with_earlier_results) const;

  /// The prefix of every tag of this output.
  std::string scope_;
  /// The prefixes of the partial files' paths.
  std::vector<std::string> stems_;
};

/// The locks that keep other runs away from an output, and entitle this run to remove what killed runs have left.
struct OutputClaim : PartialFiles {
  OutputClaim(std::string const& stem, io::Part part);

  LockFile lock;
  /// Part 1 writes the same ID file as a run that is not split.
  std::optional<LockFile> unsplit_lock;
};

/// Throws an InputError if `output` is one of the inputs, under any name.
void protect_inputs(std::vector<std::string> const& inputs, std::string const& output);

}  // namespace bitkin::app
