#pragma once

#include <string>
#include <vector>

namespace bitkin::app {

/// One run's hold on an output: a lock that keeps other runs out, and the right to remove what killed ones have left.
class OutputClaim {
 public:
  /// Locks STEM.lockSUFFIX, or throws an InputError.
  OutputClaim(std::string stem, std::string const& suffix);
  ~OutputClaim();
  OutputClaim(OutputClaim const&) = delete;
  OutputClaim& operator=(OutputClaim const&) = delete;

  /// Empty, or why the file system has no locks.
  std::string const& why_unlocked() const { return why_unlocked_; }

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

  std::string lock_path_;
  /// With which every tag of this output begins.
  std::string scope_;
  std::vector<std::string> stems_;
  int descriptor_ = -1;
  std::string why_unlocked_;
};

}  // namespace bitkin::app
