#pragma once

#include <bitkin/core/errors.hpp>
#include <bitkin/core/index.hpp>

#include <atomic>
#include <deque>
#include <string>
#include <string_view>

namespace bitkin::io {

/// What has gone through one OutputFile.
struct Written {
  Index appended = 0;
  /// The sum of checksum_at over all writes.
  std::uint64_t checksum = 0;
};

/// How the temporary file is named and kept.
struct PartialFileOptions {
  /// Empty for a random name that is removed unless it is committed. Otherwise the name is TARGET.partial-TAG, several
  /// processes may open it, and it stays until someone removes it.
  std::string tag;
  /// Whether a tagged file must exist, and is not made or emptied.
  bool exists = false;
  /// Whether the data is to survive a loss of power.
  bool durable = true;
};

/// Where a file is really written: what the path's symbolic links lead to. Refuses a folder, pipe or device.
std::string target_of(std::string const& path);

/// "." for a bare name.
std::string folder_of(std::string const& path);

/// For the result of fsync and its like. Some file systems have nothing to sync, which is no failure.
bool failed_to_sync(int result);

/// For a file that cannot be made, by the value of errno.
InputError unwritable(std::string const& path, int code);

inline constexpr char const* partial_infix = ".partial-";

/// A file being written under a temporary name beside its target.
class OutputFile {
 public:
  explicit OutputFile(std::string path, PartialFileOptions const& partial_options = {});
  ~OutputFile();
  OutputFile(OutputFile const&) = delete;
  OutputFile& operator=(OutputFile const&) = delete;

  std::string const& path() const { return path_; }
  std::string const& temporary_path() const { return temporary_path_; }

  /// Claims the disk space now, so that a lack of it shows before the work is done.
  void reserve(Index bytes) const;
  /// Thread-safe. A durable file is sent to the disk as it grows, so that sync never has much to wait for.
  void write_at(Index offset, void const* data, Index bytes) const;
  void append(std::string_view text);
  /// Returns when all that is written is on the disk, if the file is durable. Thread-safe.
  void sync() const;

  Written written() const { return {appended_, checksum_}; }
  /// Goes on after what an earlier process wrote. If that appended, anything behind it is cut off.
  void continue_from(Written const& earlier, bool appends);

  /// For scratch space: removes the temporary name, so that nothing is left however the process ends.
  void make_nameless() const;
  void read_at(Index offset, void* data, Index bytes) const;

 private:
  friend class OutputFiles;

  [[noreturn]] void fail(int code) const;

  std::string path_;
  std::string target_;
  std::string temporary_path_;
  bool stays_;
  bool durable_;
  int descriptor_ = -1;
  Index appended_ = 0;
  mutable std::atomic<std::uint64_t> checksum_{0};
  mutable std::atomic<Index> unsent_{0};
};

/// Files that take their final names together, when all are complete, or not at all.
class OutputFiles {
 public:
  /// `partial_options` is that of the files which are added without one.
  explicit OutputFiles(PartialFileOptions partial_options = {}) : partial_options_(std::move(partial_options)) {}

  OutputFile& add(std::string path) { return add(std::move(path), partial_options_); }
  OutputFile& add(std::string path, PartialFileOptions const& partial_options) {
    return files_.emplace_back(std::move(path), partial_options);
  }
  std::deque<OutputFile> const& all() const { return files_; }

  void sync() const;
  /// If it throws, earlier files of the same names are as they were.
  void commit();

 private:
  PartialFileOptions partial_options_;
  std::deque<OutputFile> files_;
};

/// An output before it is made.
struct PlannedFile {
  enum Kind {
    in_place,  ///< Each value has its place, and `bytes` is exact.
    growing,   ///< Text, which is appended to. `bytes` is an estimate.
    scratch,   ///< As in_place, but no output itself.
  };

  std::string path;
  Kind kind = growing;
  double bytes = 0;
  /// What it begins with.
  std::string header;
};

}  // namespace bitkin::io
