#pragma once

#include <bitkin/io/part.hpp>

#include <optional>
#include <string>
#include <vector>

namespace bitkin::app {

/// An empty file that is locked, and removed at the end.
class LockFile {
 public:
  /// Throws an InputError if another process holds it.
  explicit LockFile(std::string path);
  ~LockFile();
  LockFile(LockFile const&) = delete;
  LockFile& operator=(LockFile const&) = delete;

  /// Empty, or why the file system has no locks.
  std::string const& why_unlocked() const { return why_unlocked_; }

 private:
  std::string path_;
  int descriptor_ = -1;
  std::string why_unlocked_;
};

/// One run's hold on an output: a lock that keeps other runs out, and the right to remove what killed ones have left.
class OutputClaim {
 public:
  OutputClaim(std::string const& stem, io::Part part);

  std::string const& why_unlocked() const { return lock_.why_unlocked(); }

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

  LockFile lock_;
  /// Part 1 writes the same file of IDs as a run that is not split.
  std::optional<LockFile> lock_of_whole_;
  /// With which every tag of this output begins.
  std::string scope_;
  /// With which the paths of its partial files begin.
  std::vector<std::string> stems_;
};

/// Throws an InputError if `output` is one of the inputs, under any name.
void protect_inputs(std::vector<std::string> const& inputs, std::string const& output);

}  // namespace bitkin::app
