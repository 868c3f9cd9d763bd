#pragma once

#include <bitkin/core/bits.hpp>

#include <deque>
#include <string>
#include <string_view>

namespace bitkin::io {

/// A file being written under a temporary name beside its final one. Unless committed, it is removed. A symbolic link
/// is followed; a folder, pipe or device is refused.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(OutputFile const&) = delete;
  OutputFile& operator=(OutputFile const&) = delete;

  std::string const& path() const { return path_; }
  std::string const& temporary_path() const { return temporary_path_; }

  /// Claims the disk space now, so that a lack of it shows before the work is done.
  void reserve(Index bytes) const;
  /// Thread-safe.
  void write_at(Index offset, void const* data, Index bytes) const;
  void append(std::string_view text);

  /// For scratch space: removes the temporary name, so that nothing is left however the process ends.
  void make_nameless() const;
  void read_at(Index offset, void* data, Index bytes) const;

 private:
  friend class OutputFiles;

  [[noreturn]] void fail(int code) const;

  std::string path_;
  /// What the path's links lead to.
  std::string target_;
  std::string temporary_path_;
  int descriptor_ = -1;
  Index appended_ = 0;
};

/// Files that take their final names together, when all are complete, or not at all.
class OutputFiles {
 public:
  OutputFile& add(std::string path) { return files_.emplace_back(std::move(path)); }
  std::deque<OutputFile> const& all() const { return files_; }

  /// If it throws, earlier files of the same names are as they were.
  void commit();

 private:
  std::deque<OutputFile> files_;
};

}  // namespace bitkin::io
